"""Frames to mouth tracks: detect, track, align, find the utterances, crop."""
