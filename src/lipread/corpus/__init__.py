"""Labelled clips: manifests, the crop cache, scoring and reports."""
