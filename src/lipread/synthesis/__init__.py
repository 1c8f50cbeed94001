"""Lip motion from text, on a face that is no real person's."""
