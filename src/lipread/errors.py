"""The errors that a user can cause and fix. Each message is one line that names the cause."""

HOW_TO_GET_TRAINING = 'in lipread\'s source folder, run pip install ".[train]"'
NOT_TRAINABLE = "lipread cannot train or tune an imported model"


class LipreadError(Exception):
    """Base of every error that lipread raises for bad input."""


class VideoError(LipreadError):
    """The input is missing, is not video, or shows no face."""


class CutShortError(VideoError):
    """The frames stop before the video's end, which its header may give in seconds."""

    def __init__(self, declared_end: float = 0.0) -> None:
        super().__init__("the file is cut short or damaged")
        self.declared_end = declared_end


class NoPicturesError(VideoError):
    """The file opens as video, but not one frame of it can be decoded."""


class TooLargeError(VideoError):
    """The frames are larger than the limit."""


class MidPhraseError(VideoError):
    def __init__(self, reason: str, time: float) -> None:
        super().__init__(f"{reason} at {time:.1f} s, in mid-phrase")
        self.reason = reason


class CameraError(VideoError):
    """A camera cannot be opened, or sends nothing."""


class StillLipsError(VideoError):
    def __init__(self) -> None:
        super().__init__("the lips do not move")


class ModelError(LipreadError):
    """A model folder is missing, damaged or from a newer release."""


class DeviceError(LipreadError):
    """The device asked for cannot run a network."""


class GrammarError(LipreadError):
    """A grammar is malformed, or asks for a word that the model cannot produce."""


class CorpusError(LipreadError):
    """A manifest, alignment or crop cache cannot be used."""


class BookError(LipreadError):
    """A phrase book lacks what is asked of it, or refuses a take or a phrase."""


class StoreError(BookError):
    """A phrase book's file cannot be opened or written."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


class BusyError(StoreError):
    """Another program has a phrase book locked."""


class DamagedError(StoreError):
    """SQLite finds a phrase book's pages corrupt."""


class NotFoundError(LipreadError):
    """Nothing has the name or number that was given."""


class NoPersonError(NotFoundError):
    def __init__(self) -> None:
        super().__init__("there is no such person; they may have been erased")


class MissingBookError(StoreError):
    """There is no phrase book at a path."""


class PersonNameError(BookError):
    """A person has no name, or one that someone else has."""


class NotInBookError(BookError, NotFoundError):
    """A phrase book has no such phrase, take or voice."""


class EmptyBookError(StoreError):
    """A phrase book has no takes to read by."""


class TrainingError(LipreadError):
    """A run cannot start, resume or go on."""


class TuningError(LipreadError):
    """Tuning to a person cannot start now."""


def cause_of(error: OSError) -> str:
    """The system's words for a failure, without the error number or the path."""
    return str(error.strerror).lower()
