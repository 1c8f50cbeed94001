"""A book's takes as its matchers describe them, held in memory between readings."""

from contextlib import suppress
from threading import Lock

from lipread.errors import BookError, StoreError
from lipread.phrases.dtw import DtwMatcher
from lipread.phrases.matching import Matcher
from lipread.phrases.reader import Methods, PhraseReader
from lipread.phrases.review import Doubt, review
from lipread.phrases.store import Entry, Store
from lipread.phrases.take import Take
from lipread.video.frame import Floats


class Memory:
    def __init__(self, store: Store, methods: Methods) -> None:
        self._store, self._methods, self._lock = store, methods, Lock()
        self._described: dict[type[Matcher], dict[str, Floats]] = {}
        self._ready: tuple[object, PhraseReader] | None = None

    def reader(self, method: str) -> tuple[list[Entry], PhraseReader]:
        """Set up anew whenever the book has changed, here or in another program."""
        with self._lock:
            entries = self._store.filled()
            matcher = self._methods.find(method, entries[0].kind.picture)
            if not self._ready or self._ready[0] != (entries, matcher):
                sound, descriptions = self._descriptions(matcher)
                if not sound:
                    self._store.filled()  # says so if they have just been erased
                    raise BookError("every take in the book is damaged: restore a copy")
                said = [entry.phrase for entry in sound]
                self._ready = (entries, matcher), PhraseReader(matcher, descriptions, said)
            return entries, self._ready[1]

    def doubts(self, takes: list[Entry]) -> list[Doubt]:
        if not takes or takes[0].kind.picture:
            return []
        with self._lock:
            entries, descriptions = self._descriptions(DtwMatcher)
        return review(entries, descriptions, {take.id for take in takes})

    def forget(self) -> None:
        with self._lock:
            self._described, self._ready = {}, None

    def _descriptions(self, matcher: type[Matcher]) -> tuple[list[Entry], list[Floats]]:
        """From memory, else from the file, else worked out again from any sound track."""
        recipe, known = matcher.recipe(), self._described.get(matcher, {})
        entries, stored = self._store.described(recipe, known)
        known = known | stored
        for entry in entries:
            if entry.sha256 not in known:
                try:
                    take = Take.from_bytes(self._store.track(entry))
                except StoreError:
                    raise
                except BookError:  # one damaged take must not silence the whole book
                    continue
                fresh = self._methods.describe_for_all(take)
                known[entry.sha256] = fresh[recipe]
                with suppress(StoreError):  # a read-only book still reads
                    self._store.redescribe(entry, fresh)
        entries = [entry for entry in entries if entry.sha256 in known]
        self._described[matcher] = {entry.sha256: known[entry.sha256] for entry in entries}
        return entries, [known[entry.sha256] for entry in entries]
