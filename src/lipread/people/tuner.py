"""The process that tunes a model. It prints its outcome as JSON, and dies with its parent.

It is apart from the server, since torch would hold up reading and never give its memory back.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Thread

import msgspec

from lipread.corpus.manifest import read_manifest
from lipread.errors import LipreadError, cause_of
from lipread.parallel import usable_cores
from lipread.reading.reader import load_model


class Outcome(msgspec.Struct):
    """Word error rates, on sentences that were held out. With a `refusal`, no model was kept."""

    refusal: str | None = None
    before: float | None = None
    after: float | None = None
    held_out: int = 0
    left_out: list[str] = []


def start(manifest: Path, base: Path, target: Path) -> subprocess.Popen[bytes]:
    """Nothing is sent to its standard input, which ends only when this process does."""
    command = [sys.executable, "-m", __name__, str(manifest), str(base), str(target)]
    # In a session of its own, Ctrl-C reaches only the server, which then stops it.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    )


def outcome_of(process: subprocess.Popen[bytes]) -> Outcome:
    """Wait for the process to end."""
    with process:
        printed = process.stdout.read() if process.stdout else b""
    try:
        return msgspec.json.decode(printed, type=Outcome)
    except msgspec.DecodeError:
        return Outcome("tuning stopped early, perhaps for lack of memory")


def _tune(manifest: Path, base: Path, target: Path) -> Outcome:
    from lipread.training.adapt import Adaptation

    tempfile.tempdir = str(target.parent)  # which the server removes, even if it kills this
    clips, left_out = read_manifest(manifest), list[str]()
    try:
        adaptation = Adaptation(load_model(base), clips, threads=max(usable_cores() - 1, 1))
        for reason in map(str, adaptation.unusable):
            for clip in clips:
                reason = reason.replace(str(clip.video), f'"{clip.text}"')
            left_out.append(reason)
        tuned = adaptation.run(target)
    except (LipreadError, OSError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else str(error)
        return Outcome(cause, left_out=left_out)
    return Outcome(tuned.refusal, tuned.before.wer, tuned.after.wer, tuned.held_out, left_out)


def main() -> None:
    # On Windows, a read that waits on standard input itself would block imports.
    lifeline, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    Thread(target=lambda: os.read(lifeline, 1) or os._exit(1), daemon=True).start()
    sys.stdout.buffer.write(msgspec.json.encode(_tune(*map(Path, sys.argv[1:]))))
    sys.stdout.flush()


if __name__ == "__main__":
    main()
