"""How well `lipread corpus speech` labels clips whose text is known, and how it takes a voice-over.

python benchmarks/speech_labels.py MANIFEST STEP [WHISPER...]

It labels every STEPth clip. A clip that gets no label counts apart from the error rates.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.recipes import speech
from lipread.corpus.scoring import error_rates, score
from lipread.corpus.sync import in_step
from lipread.errors import VideoError
from lipread.face.footage import Footage
from lipread.face.speaker import speech_of_one
from lipread.training.hardware import Hardware
from lipread.training.whisper import Whisper
from lipread.video.sound import SoundTrack


def labels(clips: list[Clip], name: str) -> None:
    listen, scores, refused = Whisper(name, "en", Hardware()), [], Counter[str]()
    started = time.process_time()
    for clip in clips:
        try:
            rows = speech.label(clip.video, listen).clips
            scores.append(score(" ".join(clip.words), " ".join(w for r in rows for w in r.words)))
        except VideoError as error:
            refused[str(error)] += 1
    wer, cer = error_rates(scores)
    seconds = (time.process_time() - started) / len(clips)
    print(f"{name}: {len(scores)} of {len(clips)} labelled, WER {wer:.1%}, CER {cer:.1%}")
    print(f"  {seconds:.1f} s of CPU time a clip, unless cached; not labelled: {dict(refused)}")


def voice_overs(clips: list[Clip]) -> None:
    passed = 0
    for clip, other in zip(clips, [*clips[1:], clips[0]], strict=True):
        track = speech_of_one(Footage(clip.video, exact_lips=True), 60, "").tracks[0]
        with SoundTrack(other.video, speech.RATE) as sound:
            passed += in_step(track, sound)
    print(f"With the next clip's sound, {passed} of {len(clips)} pass for in step")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    chosen = read_manifest(Path(sys.argv[1]))[:: int(sys.argv[2])]
    for whisper in sys.argv[3:]:
        labels(chosen, whisper)
    voice_overs(chosen)
