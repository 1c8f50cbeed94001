"""Read every clip of a manifest as a user would, and score the results."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from statistics import fmean

from lipread.corpus.confusions import Confusions
from lipread.corpus.manifest import Clip
from lipread.corpus.reliability import Reliability
from lipread.corpus.scoring import Rates, Score, pool, score
from lipread.errors import VideoError
from lipread.parallel import attempt_each
from lipread.reading.config import ModelConfig
from lipread.reading.reader import Reader

NO_SPEAKER = "(not named)"
NOTHING = "(nothing)"


@dataclass(frozen=True)
class Result:
    """A clip that was declined, or could not be opened, has all its words counted as missed."""

    clip: Clip
    read: str
    score: Score
    probabilities: list[float]  # of the words read
    declined: str | None = None
    error: str | None = None
    language: str | None = None  # of what was read


def read_clips(reader: Reader, clips: list[Clip], threads: int | None = None) -> Iterator[Result]:
    for result in attempt_each(partial(_read_clip, reader), clips, threads):
        if isinstance(result, Exception):
            raise result
        yield result


def _read_clip(reader: Reader, clip: Clip) -> Result:
    said = " ".join(clip.words)
    try:
        transcript = reader.read(clip.footage())
    except VideoError as error:
        return Result(clip, "", score(said, ""), [], error=str(error))
    return Result(
        clip,
        transcript.text,
        score(said, " ".join(word.word for word in transcript.words)),
        [word.probability for word in transcript.words],
        transcript.failure,
        language=transcript.language if transcript.segments else None,
    )


@dataclass(frozen=True)
class Evaluation:
    results: list[Result]
    trained_talkers: set[str] | None  # None for a model that does not say
    of_phrases: bool = False  # the model reads each clip as one of a list

    @classmethod
    def of(cls, results: list[Result], config: ModelConfig) -> Evaluation:
        return cls(results, config.talkers if config.trained_on else None, bool(config.phrases))

    @cached_property
    def pooled(self) -> Rates:
        return pool(result.score for result in self.results)

    @cached_property
    def talkers(self) -> dict[str, Rates]:
        names = {result.clip.speaker for result in self.results}
        in_order = sorted(names, key=lambda name: (len(name), name))
        return {name or NO_SPEAKER: self._rates_of({name}) for name in in_order}

    @cached_property
    def groups(self) -> dict[str, Rates]:
        """Talkers that the model trained on, apart from the others. Unnamed ones are in neither."""
        named = {result.clip.speaker for result in self.results} - {""}
        if self.trained_talkers is None:
            return {}
        groups = {"seen": named & self.trained_talkers, "unseen": named - self.trained_talkers}
        return {group: self._rates_of(names) for group, names in groups.items() if names}

    @cached_property
    def reliability(self) -> Reliability | None:
        """None if no word was read."""
        probabilities = [p for result in self.results for p in result.probabilities]
        right = [right for result in self.results for right in result.score.right]
        return Reliability.of(probabilities, right) if right else None

    @cached_property
    def matrices(self) -> dict[str, Confusions]:
        """Of phrases, and of the languages of the clips that give one."""
        pairs = {
            "phrases": [(" ".join(r.clip.words), r.read or NOTHING) for r in self.results],
            "languages": [
                (r.clip.language, r.language or NOTHING) for r in self.results if r.clip.language
            ],
        }
        return {n: Confusions.of(Counter(p)) for n, p in pairs.items() if p and self.of_phrases}

    @property
    def model_labelled(self) -> int:
        return sum(bool(result.clip.labelled_by) for result in self.results)

    @property
    def mean_talker_wer(self) -> float:
        return fmean(rates.wer for rates in self.talkers.values())

    @property
    def declined(self) -> int:
        return sum(result.declined is not None for result in self.results)

    @property
    def failed(self) -> int:
        return sum(result.error is not None for result in self.results)

    def rows(self) -> list[tuple[str, Rates]]:
        """The lines of a results table."""
        rows = [("all", self.pooled)]
        rows += [(f"{group} talkers", rates) for group, rates in self.groups.items()]
        return rows + [
            (f"{name} (seen)" if self._has_seen(name) else name, rates)
            for name, rates in self.talkers.items()
        ]

    def as_dict(self) -> dict[str, object]:
        groups = {group: asdict(rates) for group, rates in self.groups.items()}
        return {
            **asdict(self.pooled),
            "declined": self.declined,
            "failed": self.failed,
            "model_labelled": self.model_labelled,
            "calibration_error": self.reliability and self.reliability.error,
            "seen": groups.get("seen"),
            "unseen": groups.get("unseen"),
            "mean_talker_wer": self.mean_talker_wer,
            "talkers": {
                name: {**asdict(rates), "seen": self._has_seen(name)}
                for name, rates in self.talkers.items()
            },
            **{
                name: {"accuracy": matrix.accuracy, **matrix.as_json()}
                for name, matrix in self.matrices.items()
            },
        }

    def _has_seen(self, talker: str) -> bool | None:
        return None if self.trained_talkers is None else talker in self.trained_talkers

    def _rates_of(self, names: set[str]) -> Rates:
        return pool(result.score for result in self.results if result.clip.speaker in names)
