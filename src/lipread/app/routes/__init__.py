"""One router for each part of the API, which docs/api.md describes."""
