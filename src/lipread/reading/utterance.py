"""Read each face's utterances in turn, and carry over what was cut for its length."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from lipread.face.utterances import MAX_UTTERANCE, MouthTrack
from lipread.reading import seams
from lipread.reading.decoding import Decoder
from lipread.reading.model import Model
from lipread.reading.stretch import read_stretch
from lipread.reading.transcript import CUT_OFF, Part, Segment, Unread


class _Held(NamedTuple):
    """What a face's next track is to be read with."""

    track: MouthTrack
    seam: float = -math.inf  # up to which its words have been given


class UtteranceReader:
    """For one video."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self.model, self.decoder = model, decoder
        self._read = partial(read_stretch, model=model, decoder=decoder)
        self._held: dict[int, _Held] = {}

    @property
    def unread_from(self) -> float:
        starts = (seen.time for held in self._held.values() for seen in held.track.sightings[:1])
        return min(starts, default=math.inf)

    def __call__(self, track: MouthTrack) -> list[Part]:
        if self.decoder.phrases:
            return self._whole_phrase(track)
        held = self._held.get(track.face, _Held(track[:0]))
        track, config = held.track + track, self.model.config
        if config.ctc and config.attention and not self.decoder.grammar:
            said, held = _in_overlapping_windows(track, held.seam, config.ctc.longest, self._read)
        elif track.goes_on:
            said, held = _hold_back_last_sentence(self._read(track), track)
        else:
            said = self._read(track)
        if track.goes_on:
            self._held[track.face] = held
        elif not track.is_early:
            self._held.pop(track.face, None)
        return said

    def _whole_phrase(self, track: MouthTrack) -> list[Part]:
        """Or none of it, since a part of one could pass for another."""
        faults = (fault for _, fault in self.model.config.limits.split(track) if fault)
        if fault := next(faults, CUT_OFF if track.is_broken or track.goes_on else None):
            return [Unread.between(track.times[0], track.times[-1], fault, track.face)]
        return self._read(track)


def _in_overlapping_windows(
    track: MouthTrack, seam: float, longest: float, read: Callable[[MouthTrack], list[Part]]
) -> tuple[list[Part], _Held]:
    """Free speech has no sentences to cut between. Words before `seam` have been given."""
    said, rest, is_last = list[Part](), track, False
    while not is_last:
        window = next(rest.pieces(longest))
        parts, is_last = read(window), len(window.sightings) == len(rest.sightings)
        if is_last and not track.goes_on:
            return said + seams.between(parts, seam), _Held(rest)
        last_seam, seam = seam, max(seams.find_seam(parts, window.times[-1]), seam)
        said += seams.between(parts, last_seam, seam)
        rest = rest[max(rest.times.searchsorted(seam - seams.CONTEXT), 1) :]
    return said, _Held(rest, seam)


def _hold_back_last_sentence(said: list[Part], track: MouthTrack) -> tuple[list[Part], _Held]:
    """A track that was cut for its length may end in mid-sentence. The next gets to read that."""
    end = track.times[-1]
    whole = [p for p in said if isinstance(p, Segment)][:-1]
    cut = whole[-1].end if whole and whole[-1].end > end - MAX_UTTERANCE / 2 else end
    rest = track[track.times.searchsorted(cut) :]
    return [part for part in said if part.start < cut], _Held(rest)
