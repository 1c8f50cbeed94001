"""Read a stretch of one face's speech, with a network that labels frames or one trained by CTC."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lipread.face.crop import cut_crops
from lipread.face.deformation import is_still
from lipread.face.utterances import TOO_DARK, MouthTrack
from lipread.reading.covers import crops_to_find_covers, is_covered, split_at_covers
from lipread.reading.decoding import Decoder
from lipread.reading.model import Model
from lipread.reading.transcript import (
    MOUTH_COVERED,
    OUTSIDE_GRAMMAR,
    UNSURE,
    Part,
    Unread,
)
from lipread.video.frame import Floats, Pixels

# In seconds.
_ONE_SENTENCE = 3.2  # a longer utterance may hold several, or other motion
_SHORTEST_SENTENCE = 0.8  # that says enough of the talker for the network to see it alone
_WINDOW, _CONTEXT = 4.0, 0.4


def read_stretch(track: MouthTrack, model: Model, decoder: Decoder) -> list[Part]:
    """What is too poor a picture, or gives no words though the lips move, is unread."""
    parts: list[Part] = []
    read_clear = _read_by_ctc if model.config.ctc else _read_by_frames
    for stretch, fault in model.config.limits.split(track):
        said = [] if fault else list(read_clear(stretch, model, decoder))
        if not said and (fault or stretch.is_lively):
            said = [Unread.between(stretch.times[0], stretch.times[-1], fault or UNSURE)]
        parts += [replace(part, face=track.face) for part in said]
    return parts


def read_rest(track: MouthTrack, model: Model) -> list[Part]:
    """Lips that are covered, or in the dark, look still too. A few frames tell."""
    middle = len(track.sightings) // 2
    sample = track[max(middle - 1, 0) : middle + 2]
    if any(fault == TOO_DARK for _, fault in model.config.limits.split(sample)):
        return [Unread.between(track.times[0], track.times[-1], TOO_DARK, track.face)]
    if is_covered(sample, model):
        return [Unread.between(track.times[0], track.times[-1], MOUTH_COVERED, track.face)]
    return []


def _read_by_frames(track: MouthTrack, model: Model, decoder: Decoder) -> Iterator[Part]:
    """What lies either side of a covered stretch is read anew, since the cover skews it."""
    (times, frames), fps = cut_crops(track, model.config.crop), model.config.crop.fps
    whole = _in_windows(frames, model)
    for covered, start, end in split_at_covers(whole, fps):
        time, clear = float(times[start]), frames[start:end]
        if covered:
            yield Unread.between(time, time + (end - start) / fps, MOUTH_COVERED)
            continue
        log_probs = whole if len(clear) == len(frames) else _in_windows(clear, model)
        if len(clear) > _ONE_SENTENCE * fps:
            log_probs = _sentence_by_sentence(clear, log_probs, model, decoder)
        yield from decoder(log_probs, time)


def _read_by_ctc(track: MouthTrack, model: Model, decoder: Decoder) -> Iterator[Part]:
    """CTC may put a symbol anywhere in what it sees, so each piece is read and decoded alone.

    These networks learn from speech alone, and could find words on a still face. None is shown one.
    """
    assert model.config.ctc
    finder, longest = model.cover_finder, model.config.ctc.longest
    (times, frames), fps = crops_to_find_covers(track, model), finder.config.crop.fps
    stretches = list(split_at_covers(_in_windows(frames, finder), fps))
    if decoder.phrases and (stretches[1:] or np.ptp(times) > longest):
        reason = MOUTH_COVERED if any(covered for covered, _, _ in stretches) else OUTSIDE_GRAMMAR
        yield Unread.between(times[0], times[-1], reason)
        return
    for covered, start, end in stretches:
        edges = times[0] + np.array([start, end]) / fps
        if covered:
            yield Unread.between(edges[0], edges[1], MOUTH_COVERED)
        elif (clear := track[slice(*track.times.searchsorted(edges - 0.5 / fps))]).sightings:
            for piece in clear.pieces(longest):
                if is_still(piece, model.config.framing):
                    continue
                seen = model.see(cut_crops(piece, model.config.crop).frames)
                yield from decoder(seen.log_probs, float(piece.times[0]), seen.search)


def _in_windows(frames: Pixels, model: Model) -> Floats:
    """The network's memory grows with the frames that it is given at once."""
    width, context = (round(seconds * model.config.crop.fps) for seconds in (_WINDOW, _CONTEXT))
    edges = np.linspace(0, len(frames), math.ceil(len(frames) / width) + 1).astype(int)
    pieces = []
    for start, end in pairwise(edges):
        lead = min(start, context)
        pieces.append(model.log_probs(frames[start - lead : end + context])[lead:][: end - start])
    return np.concatenate(pieces)


def _sentence_by_sentence(frames: Pixels, rough: Floats, model: Model, decoder: Decoder) -> Floats:
    """The outputs again, with each sentence seen alone amid stillness, as training shows it."""
    fps, log_probs = model.config.crop.fps, rough.copy()
    spans = [(each.words[0].start, each.words[-1].end) for each in decoder.candidates(rough)]
    middles = [(end + start) // 2 for (_, end), (start, _) in pairwise(spans)]
    margin = round(_CONTEXT * fps)
    for (start, end), (low, high) in zip(spans, pairwise([0, *middles, len(frames)]), strict=False):
        if end - start >= _SHORTEST_SENTENCE * fps:
            first, last = max(low, start - margin), min(high, end + margin)
            # Not where the frames themselves end, since that may be in mid-word.
            before = first - start + margin if low else 0
            after = end + margin - last if high < len(frames) else 0
            alone = np.pad(frames[first:last], ((before, after), (0, 0), (0, 0)), "edge")
            log_probs[first:last] = _in_windows(alone, model)[before:][: last - first]
    return log_probs
