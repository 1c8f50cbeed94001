"""The ways in which papers split GRID."""

import re
from collections import defaultdict
from itertools import chain, zip_longest
from random import Random
from typing import NamedTuple

from lipread.corpus.manifest import Clip
from lipread.corpus.recipes.grid import NAME
from lipread.errors import CorpusError

UNSEEN_TALKERS = ["s1", "s2", "s20", "s22"]

_OVERLAPPED = 0.255  # of each talker's clips: 255 of 1,000
_LIPSYNCLITE = 3600, 900, 500
_DEV_SHARE, _MAX_DEV = 0.05, 500


class Split(NamedTuple):
    train: list[Clip]
    dev: list[Clip]
    test: list[Clip]


def by_talkers(clips: list[Clip], talkers: list[str], seed: int) -> Split:
    return _around(clips, {clip for clip in clips if clip.speaker in talkers}, seed)


def by_names(clips: list[Clip], names: set[str], seed: int) -> Split:
    return _around(clips, {clip for clip in clips if clip.video.stem.lower() in names}, seed)


def overlapped(clips: list[Clip], seed: int) -> Split:
    drawn = (own[: round(_OVERLAPPED * len(own))] for own in _shuffled_by_talker(clips, seed))
    return _around(clips, set(chain.from_iterable(drawn)), seed)


def lipsynclite(clips: list[Clip], seed: int) -> Split:
    """5,000 clips, as evenly over the talkers as can be. Fewer are split in the same shares."""
    in_turns = chain.from_iterable(zip_longest(*_shuffled_by_talker(clips, seed)))
    drawn = [clip for clip in in_turns if clip][: sum(_LIPSYNCLITE)]
    Random(seed).shuffle(drawn)
    _, dev, test = (round(count * len(drawn) / sum(_LIPSYNCLITE)) for count in _LIPSYNCLITE)
    return _checked(clips, drawn[dev + test :], drawn[test : dev + test], drawn[:test])


def names_in(test_list: str) -> set[str]:
    """Published lists differ in all but the clips' names."""
    return set(re.findall(rf"(?<![a-z\d]){NAME}(?![a-z\d])", test_list.lower()))


def talkers_in(names: str) -> list[str]:
    return [f"s{name}" if name.isdigit() else name for name in re.findall(r"\w+", names.lower())]


def _around(clips: list[Clip], test: set[Clip], seed: int) -> Split:
    rest = [clip for clip in clips if clip not in test]
    Random(seed).shuffle(rest)
    dev = min(max(round(_DEV_SHARE * len(rest)), 1), _MAX_DEV)
    return _checked(clips, rest[dev:], rest[:dev], list(test))


def _checked(clips: list[Clip], *parts: list[Clip]) -> Split:
    for name, part in reversed(list(zip(Split._fields, parts, strict=True))):
        if not part:
            talkers = ", ".join(dict.fromkeys(clip.speaker for clip in clips)) or "none"
            raise CorpusError(f"this split leaves no {name} clips: the talkers here are {talkers}")
    return Split(*([clip for clip in clips if clip in part] for part in map(set, parts)))


def _shuffled_by_talker(clips: list[Clip], seed: int) -> list[list[Clip]]:
    """A talker's order does not depend on which others were downloaded."""
    talkers = defaultdict[str, list[Clip]](list)
    for clip in clips:
        talkers[clip.speaker].append(clip)
    for talker, own in talkers.items():
        Random(f"{seed} {talker}").shuffle(own)
    return list(talkers.values())
