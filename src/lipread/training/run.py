"""From manifests to a finished model folder."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from lipread.corpus.evaluation import Evaluation, read_clips
from lipread.corpus.scoring import error_rates
from lipread.errors import TrainingError
from lipread.files import refuse_overwrite
from lipread.parallel import Progress, quietly
from lipread.reading.config import CONFIG_FILE, MODEL_FILES, ModelConfig
from lipread.reading.reader import load_model
from lipread.training import checkpoints
from lipread.training.augment import plain_view
from lipread.training.card import write_card
from lipread.training.checkpoints import Checkpoints
from lipread.training.clips import frames_in
from lipread.training.course import Course
from lipread.training.fit import Trainer
from lipread.training.folder import model_files, write_model
from lipread.training.hardware import Hardware, keep_freed_memory
from lipread.training.journal import CURVES_FILE, LOG_FILE, Epoch, Journal, plot_curves
from lipread.training.settings import Settings
from lipread.training.validation import mean_loss

_SAMPLES = 3


@dataclass(frozen=True)
class Outcome:
    words: int
    clips: int
    left_out: int
    test: Evaluation | None


def train(
    settings: Settings,
    out: Path,
    hardware: Hardware,
    progress: Progress = quietly,
    tell: Callable[[str], None] = print,
) -> Outcome | None:
    """The same settings resume a run that was stopped. Of several processes, one gets a result."""
    saved = Checkpoints(out)
    if (out / CONFIG_FILE).exists() or not saved.last.exists():  # else these are this run's own
        for name in (*MODEL_FILES, LOG_FILE, CURVES_FILE):
            refuse_overwrite(out / name, settings.force)
    if not hardware.leads:
        progress, tell = quietly, lambda message: None
    keep_freed_memory()
    with _workroom(saved.folder, hardware) as frames:
        course = Course(settings, frames, hardware, progress, tell)
        history, best = _fit(course, saved, out, progress, tell)
        weights = checkpoints.load(saved.best(best.epoch)) if hardware.leads else {}
        course.network.load_state_dict(hardware.fabric.broadcast(weights), strict=False)
        config, outcome = course.config(), None
        if hardware.leads:
            outcome = _finish(course, config, history, best, frames, out, progress)
            saved.remove()
        hardware.fabric.barrier()
    return outcome


def _fit(
    course: Course, saved: Checkpoints, out: Path, progress: Progress, tell: Callable[[str], None]
) -> tuple[list[Epoch], Epoch]:
    """Every epoch, and the best."""
    hardware, schedule, identity = course.hardware, course.schedule, course.identity()
    if any(other != identity for other in hardware.gather(identity)):
        raise TrainingError("the processes do not all have the same clips and settings")
    trainer = Trainer(course.network, course.lesson, schedule, hardware, course.settings.seed)
    history: list[Epoch] = []
    state = saved.resume(identity) if hardware.leads and not course.settings.restart else None
    if state := hardware.fabric.broadcast(state):  # other machines may not see the folder
        trainer.restore(state)
        history = msgspec.json.decode(state["history"], type=list[Epoch])
        tell(f"resuming after epoch {len(history)}")
    journal = None
    try:
        while len(history) < schedule.epochs:
            history.append(_epoch(course, trainer, history, progress))
            if hardware.leads:
                best = course.best_of(history)
                run = {"settings": identity, "best": best.epoch}
                run["history"] = msgspec.json.encode(history).decode()
                weights = course.network.trained_state() if best is history[-1] else None
                saved.save(trainer.state() | run, best.epoch, weights)
                journal = journal or Journal(out, history[:-1])
                journal.add(history[-1])
                tell(str(history[-1]))
        if hardware.leads:
            journal = journal or Journal(out, history)
    finally:
        if journal:
            journal.close()
    return history, course.best_of(history)


def _epoch(course: Course, trainer: Trainer, history: list[Epoch], progress: Progress) -> Epoch:
    started, number = time.perf_counter(), len(history)
    losses = [each.dev_loss if course.dev and each.dev_loss else each.loss for each in history]
    loss = trainer.train_epoch(number, losses, progress)
    readings = course.validate()
    picks = np.linspace(0, len(readings) - 1, min(_SAMPLES, len(readings))).astype(int)
    return Epoch(
        number + 1,
        time.perf_counter() - started,
        course.schedule.rate_at(number + 0.5, losses),
        loss,
        mean_loss(readings),
        *error_rates(reading.score for reading in readings),
        [(readings[index].said, readings[index].read) for index in picks],
    )


def _finish(
    course: Course,
    config: ModelConfig,
    history: list[Epoch],
    best: Epoch,
    scratch: Path,
    out: Path,
    progress: Progress,
) -> Outcome:
    """The model reaches `out` last of all, so that until then the run can resume."""
    network, test = course.network.cpu().eval(), None
    samples = [plain_view(frames_in(clip.stored), network.crop) for clip in course.train[:2]]
    files = model_files(network, config, course.grammar, samples)
    if course.test:
        write_model(scratch, files, "")
        results = read_clips(load_model(scratch), course.test, course.hardware.machine_threads)
        test = Evaluation.of(list(progress(results, len(course.test), "Testing")), config)
    plot_curves(out, history, best.epoch, course.scored_on)
    write_model(out, files, write_card(course, config, history, best, test))
    return Outcome(len(config.words), len(course.train), course.left_out, test)


@contextmanager
def _workroom(unfinished: Path, hardware: Hardware) -> Iterator[Path]:
    """A private folder for each machine, for one run at a time. None of it outlasts the run."""
    folder = unfinished / f"frames-{hardware.fabric.node_rank}"
    if not hardware.leads_machine:
        hardware.fabric.barrier()
        yield folder
        return
    made = [] if unfinished.parent.exists() else [unfinished.parent]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise TrainingError(f"{unfinished.parent}: another run is training into it now") from None
    try:
        with lock:
            hardware.fabric.barrier()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        for path in (unfinished, *made):
            with suppress(OSError):
                path.rmdir()
