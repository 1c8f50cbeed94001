"""Read a camera as it films."""
