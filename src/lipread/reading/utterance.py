"""Read one face's utterance."""

from collections.abc import Iterator
from dataclasses import replace

from lipread.face.crop import cut_crops
from lipread.face.utterances import MAX_UTTERANCE, MouthTrack
from lipread.reading.covers import split_at_covers
from lipread.reading.decoding import Decoder
from lipread.reading.model import Model
from lipread.reading.transcript import MOUTH_COVERED, UNSURE, Part, Segment, Unread


def read_utterance(track: MouthTrack, model: Model, decoder: Decoder) -> list[Part]:
    parts: list[Part] = []
    for stretch, fault in model.config.limits.split(track):
        said = [] if fault else list(_read_clear(stretch, model, decoder))
        if not said and (fault or stretch.is_lively):
            said = [Unread.between(stretch.times[0], stretch.times[-1], fault or UNSURE)]
        parts += [replace(p, face=track.face) if isinstance(p, Segment) else p for p in said]
    return parts


def hold_back_last_sentence(said: list[Part], track: MouthTrack) -> tuple[list[Part], MouthTrack]:
    """A track that was cut for its length may end in mid-sentence. The next gets to read that."""
    end = track.times[-1]
    whole = [p for p in said if isinstance(p, Segment)][:-1]
    cut = whole[-1].end if whole and whole[-1].end > end - MAX_UTTERANCE / 2 else end
    return [part for part in said if part.start < cut], track[track.times.searchsorted(cut) :]


def _read_clear(track: MouthTrack, model: Model, decoder: Decoder) -> Iterator[Part]:
    """What lies either side of a covered stretch is read anew, since the cover skews it."""
    (times, frames), fps = cut_crops(track, model.config.crop), model.config.crop.fps
    log_probs = model.log_probs(frames)
    for covered, start, end in split_at_covers(log_probs, fps):
        time = float(times[start])
        if covered:
            yield Unread.between(time, time + (end - start) / fps, MOUTH_COVERED)
        elif end - start == len(frames):
            yield from decoder(log_probs, time)
        else:
            yield from decoder(model.log_probs(frames[start:end]), time)
