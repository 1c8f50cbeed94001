"""The errors that a user can cause and fix. Each message is one line that names the cause."""


class LipreadError(Exception):
    """Base of every error that lipread raises for bad input."""


class VideoError(LipreadError):
    """The input is missing, is not video, or shows no face."""


class ModelError(LipreadError):
    """A model folder is missing, damaged or from a newer release."""


class GrammarError(LipreadError):
    """A grammar is malformed, or asks for a word that the model cannot produce."""


class CorpusError(LipreadError):
    """A manifest, alignment or crop cache cannot be used."""
