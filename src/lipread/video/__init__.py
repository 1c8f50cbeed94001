"""Files, frame folders and arrays to upright timed frames, and frames back to files."""
