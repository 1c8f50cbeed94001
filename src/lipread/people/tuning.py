"""Collect a person's prompted sentences, and tune a model on them in another process."""

import hashlib
import json
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from threading import Lock, Thread
from typing import BinaryIO

import msgspec

from lipread.corpus.cache import MAX_CLIP_SECONDS
from lipread.errors import (
    HOW_TO_GET_TRAINING,
    NotFoundError,
    StillLipsError,
    TuningError,
    VideoError,
)
from lipread.face.footage import Footage
from lipread.face.speaker import speech_of_one
from lipread.files import written_whole
from lipread.parallel import usable_cores
from lipread.reading.config import CONFIG_FILE
from lipread.reading.model import Model
from lipread.reading.prompts import propose_prompts

ADVISED, ENOUGH, MOST = 20, 10, 60  # sentences

_EXTRA = ("lightning", "onnx", "onnxscript", "safetensors", "tensorboardX", "torch")
_one_at_a_time = Lock()


class Outcome(msgspec.Struct):
    """Word error rates, on sentences that were held out. With a `refusal`, no model was kept."""

    refusal: str | None = None
    before: float | None = None
    after: float | None = None
    held_out: int = 0
    left_out: list[str] = []


def can_tune() -> bool:
    return all(map(find_spec, _EXTRA))


class Tuning:
    def __init__(self, folder: Path) -> None:
        self._folder, self._recordings = folder, folder / "recordings"
        self._process: subprocess.Popen[str] | None = None
        self._waiter: Thread | None = None

    @property
    def model(self) -> Path | None:
        """Each tuning writes a new folder, so that the last is whole until the next one is."""
        configs = self._folder.glob(f"model-*/{CONFIG_FILE}")
        return max((config.parent for config in configs), default=None)

    @property
    def is_running(self) -> bool:
        return bool(self._waiter and self._waiter.is_alive())

    @property
    def outcome(self) -> Outcome | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode((self._folder / "tuning.json").read_bytes(), type=Outcome)
        return None

    def prompts(self, base: Model) -> dict[str, bool]:
        """Sentences, and whether each is recorded. More are offered once all of them are."""
        proposed = islice(propose_prompts(base.grammar, list(base.config.words)), MOST)
        prompts = {text: self._recording(text).exists() for text in proposed}
        count = max(ADVISED, sum(prompts.values()) // ENOUGH * ENOUGH + ENOUGH)
        return dict(islice(prompts.items(), count))

    def record(self, base: Model, text: str, video: BinaryIO) -> None:
        if text not in self.prompts(base):
            raise NotFoundError("that sentence is not one of the prompts")
        self._refuse_if_running()
        footage = Footage(video)
        speech_of_one(footage, MAX_CLIP_SECONDS, "give one sentence alone")
        if footage.picture:
            raise StillLipsError
        if footage.lost_end:
            raise VideoError(footage.lost_end.reason)
        self._recordings.mkdir(0o700, exist_ok=True)
        with written_whole(self._recording(text)) as scratch, scratch.open("wb") as copy:
            video.seek(0)
            shutil.copyfileobj(video, copy)

    def start(self, base: Model) -> None:
        self._refuse_if_running()
        if not can_tune():
            raise TuningError(f"tuning needs the train extra: {HOW_TO_GET_TRAINING}")
        prompts = self.prompts(base)
        texts = [text for text, is_recorded in prompts.items() if is_recorded]
        if len(texts) < min(ENOUGH, len(prompts)):
            raise TuningError(f"tuning needs {ENOUGH} sentences, and {len(texts)} are recorded")
        rows = [json.dumps({"video": self._recording(text).name, "text": text}) for text in texts]
        (self._recordings / "clips.jsonl").write_text("\n".join(rows))
        number = int(self.model.name.removeprefix("model-")) + 1 if self.model else 1
        target = self._folder / f"model-{number:04}"
        if not _one_at_a_time.acquire(blocking=False):
            raise TuningError("a model is being tuned for someone else: wait until it is done")
        try:
            self._process = _adapt(self._recordings, base.folder.absolute(), target)
        except BaseException:
            _one_at_a_time.release()
            raise
        self._waiter = Thread(target=self._finish, args=[self._process, texts], daemon=True)
        self._waiter.start()

    def stop(self) -> None:
        if self._process and self._waiter:
            process, self._process = self._process, None
            process.kill()
            self._waiter.join()

    def erase(self) -> None:
        """The recordings and the model."""
        self.stop()
        self._tidy(keep=None)
        (self._folder / "tuning.json").unlink(missing_ok=True)

    def _finish(self, process: "subprocess.Popen[str]", texts: list[str]) -> None:
        try:
            printed, complaints = process.communicate()
        finally:
            _one_at_a_time.release()
        if not self._process:
            return
        for text in texts:
            complaints = complaints.replace(self._recording(text).name, f'"{text}"')
        outcome = _outcome(printed, complaints)
        with written_whole(self._folder / "tuning.json") as scratch:
            scratch.write_bytes(msgspec.json.encode(outcome))
        if not outcome.refusal:
            self._tidy(keep=self.model)

    def _tidy(self, keep: Path | None) -> None:
        for folder in (self._recordings, *self._folder.glob("model-*")):
            if folder != keep:
                shutil.rmtree(folder, ignore_errors=True)

    def _recording(self, text: str) -> Path:
        return self._recordings / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.video"

    def _refuse_if_running(self) -> None:
        if self.is_running:
            raise TuningError("the model is being tuned: wait until it is done")


def _adapt(recordings: Path, base: Path, target: Path) -> "subprocess.Popen[str]":
    """Apart, and with a core to spare, since torch would hold up reading and never free memory."""
    options = {"--model": base, "--out": target, "--threads": max(usable_cores() - 1, 1)}
    command = [sys.executable, "-m", "lipread", "adapt", "clips.jsonl", "--json", "--force"]
    return subprocess.Popen(
        command + [f"{option}={value}" for option, value in options.items()],
        cwd=recordings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )


def _outcome(printed: str, complaints: str) -> Outcome:
    lines = [line.partition("lipread: ")[2] for line in complaints.splitlines()]
    left_out = [line.removeprefix("left out ") for line in lines if line.startswith("left out ")]
    try:
        figures = json.loads(printed)
    except ValueError:
        cause = lines[-1] if lines and not lines[-1].startswith("left out ") else ""
        return Outcome(
            cause or "tuning stopped early, perhaps for lack of memory", left_out=left_out
        )
    before, after = (figures[check]["wer"] for check in ("before", "after"))
    return Outcome(figures["refusal"], before, after, figures["held_out"], left_out)
