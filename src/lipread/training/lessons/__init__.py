"""The two ways to teach a network: a label for each frame, or CTC."""
