"""Collect a person's prompted sentences, and have a model tuned on them."""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from threading import Lock, RLock, Thread
from typing import BinaryIO

import msgspec

from lipread.corpus.cache import MAX_CLIP_SECONDS
from lipread.errors import (
    HOW_TO_GET_TRAINING,
    NoPersonError,
    NotFoundError,
    StillLipsError,
    TuningError,
    VideoError,
)
from lipread.face.footage import Footage
from lipread.face.speaker import speech_of_one
from lipread.files import written_whole
from lipread.people import tuner
from lipread.people.erasure import Erasure
from lipread.people.tuner import Outcome
from lipread.reading.config import CONFIG_FILE
from lipread.reading.fragments import is_fragment
from lipread.reading.model import Model
from lipread.reading.prompts import propose_prompts
from lipread.scratch import temporary_folder

ADVISED, ENOUGH, MOST = 20, 10, 60  # sentences

_EXTRA = ("lightning", "onnx", "onnxscript", "safetensors", "tensorboardX", "torch")
_INTERRUPTED = Outcome("lipread was stopped before tuning had finished, so start it again")
_one_at_a_time = Lock()


def can_tune() -> bool:
    return all(map(find_spec, _EXTRA))


class Tuning:
    def __init__(self, folder: Path) -> None:
        self._folder, self._recordings = folder, folder / "recordings"
        self._outcome_file = folder / "tuning.json"
        self._lock = RLock()  # held for every change to the files and the process
        self._process: subprocess.Popen[bytes] | None = None
        self._waiter: Thread | None = None
        self._last_outcome: Outcome | None = None  # from before the run that is under way

    @property
    def model(self) -> Path | None:
        """Each tuning writes a new folder, so that the last is whole until the next one is."""
        configs = self._folder.glob(f"model-*/{CONFIG_FILE}")
        return max((config.parent for config in configs), default=None)

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def outcome(self) -> Outcome | None:
        with self._lock, suppress(FileNotFoundError, msgspec.DecodeError):
            if self.is_running:
                return self._last_outcome
            return msgspec.json.decode(self._outcome_file.read_bytes(), type=Outcome)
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
        speech = speech_of_one(footage, MAX_CLIP_SECONDS, "give one sentence alone")
        if footage.picture:
            raise StillLipsError
        if footage.lost_end:
            raise VideoError(footage.lost_end.reason)
        if is_fragment(speech, text.split(), base):
            raise VideoError("that does not look like the whole sentence: mouth all of its words")
        with self._lock:
            self._refuse_if_running()
            if not self._folder.exists():
                raise NoPersonError
            self._recordings.mkdir(0o700, exist_ok=True)
            with written_whole(self._recording(text)) as scratch, scratch.open("wb") as copy:
                video.seek(0)
                shutil.copyfileobj(video, copy)

    def start(self, base: Model) -> None:
        with self._lock, ExitStack() as run:
            self._refuse_if_running()
            rows = [{"video": str(self._recording(t)), "text": t} for t in self._recorded(base)]
            if not _one_at_a_time.acquire(blocking=False):
                raise TuningError("a model is being tuned for someone else: wait until it is done")
            run.callback(_one_at_a_time.release)
            scratch = run.enter_context(temporary_folder(self._folder.parent))
            (manifest := scratch / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
            self._last_outcome = self.outcome
            self._save(_INTERRUPTED)  # what the next start finds, if nothing replaces it
            self._process = tuner.start(manifest, base.folder.absolute(), scratch / "model")
            arguments = self._process, scratch / "model", run.pop_all()
            self._waiter = Thread(target=self._finish, args=arguments, daemon=True)
            self._waiter.start()

    def stop(self) -> None:
        """As if the run had never been started."""
        with self.halted():
            pass

    def interrupt(self) -> None:
        """Stop, and leave word of it for the next time that the app runs."""
        with self.halted() as was_running:
            if was_running:
                self._save(_INTERRUPTED)

    @contextmanager
    def halted(self) -> Iterator[bool]:
        """Stop any run, and let nothing change in the block. Yields whether there was a run."""
        with self._lock:
            process, waiter, self._process = self._process, self._waiter, None
            if process:
                process.kill()
                process.wait()
                self._save(self._last_outcome)
            yield bool(process)
        if waiter:
            waiter.join()

    def erase(self) -> Erasure:
        """The recordings, the model and its outcome."""
        with self.halted():
            return Erasure(self._files())

    def unerase(self, erasure: Erasure) -> None:
        with self._lock:
            if any(path.exists() for path in self._files()):
                raise TuningError("new sentences have been recorded, so that cannot be undone")
            erasure.undo()

    def _recorded(self, base: Model) -> list[str]:
        """The sentences to tune on. Raises TuningError if tuning cannot be done."""
        if not can_tune():
            raise TuningError(f"tuning needs the train extra: {HOW_TO_GET_TRAINING}")
        prompts = self.prompts(base)
        texts = [text for text, is_recorded in prompts.items() if is_recorded]
        if len(texts) < min(ENOUGH, len(prompts)):
            raise TuningError(f"tuning needs {ENOUGH} sentences, and {len(texts)} are recorded")
        return texts

    def _finish(self, process: subprocess.Popen[bytes], tuned: Path, run: ExitStack) -> None:
        outcome = tuner.outcome_of(process)
        with self._lock, run:
            if self._process is process:
                try:
                    self._keep(outcome, tuned)
                finally:
                    self._process = None

    def _keep(self, outcome: Outcome, tuned: Path) -> None:
        if not outcome.refusal:
            old = sorted(self._folder.glob("model-*"))
            numbers = [int(n) for path in old if (n := path.name.removeprefix("model-")).isdigit()]
            tuned.rename(self._folder / f"model-{max(numbers, default=0) + 1:04}")
            Erasure([self._recordings, *old]).finish()
        self._save(outcome)

    def _save(self, outcome: Outcome | None) -> None:
        if outcome:
            with written_whole(self._outcome_file) as scratch:
                scratch.write_bytes(msgspec.json.encode(outcome))
        else:
            self._outcome_file.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return [self._recordings, *self._folder.glob("model-*"), self._outcome_file]

    def _recording(self, text: str) -> Path:
        return self._recordings / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.video"

    def _refuse_if_running(self) -> None:
        if self.is_running:
            raise TuningError("the model is being tuned: wait until it is done")
