"""Phrase books: a few takes of each phrase, and the matchers that read new ones by them."""
