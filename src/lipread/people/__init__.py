"""What is kept for each named person: a phrase book, and a model tuned to their face."""
