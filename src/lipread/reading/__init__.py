"""Mouth tracks to text: model folders, grammars, search, transcripts and output formats."""
