"""Changes that their client may still take back, each under a key that the client chose."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import RLock, Timer

from lipread.errors import NotFoundError

UNDO_SECONDS = 600
MAX_HELD = 100

Action = Callable[[], object]


@dataclass(eq=False)
class _Held:
    key: str
    undo: Action
    finish: Action
    timer: Timer | None = None


class UndoLog:
    def __init__(self) -> None:
        self._held: list[_Held] = []
        self._lock = RLock()

    def hold(self, key: str | None, undo: Action, finish: Action = lambda: None) -> None:
        """`finish` makes the change final: when its time is up, or at once if it has no key."""
        if not key:
            finish()
            return
        change = _Held(key, undo, finish)
        change.timer = Timer(UNDO_SECONDS, self._finish, [change])
        change.timer.daemon = True
        with self._lock:
            self._held.append(change)
            change.timer.start()
            surplus = self._held[:-MAX_HELD]
        for oldest in surplus:
            self._finish(oldest)

    def undo(self, key: str) -> None:
        """Take back the key's changes, newest first. One that fails can be tried again."""
        with self._lock:
            changes = [change for change in self._held if change.key == key]
        if not changes:
            raise NotFoundError(f"only the last {UNDO_SECONDS // 60} minutes can be undone")
        for change in reversed(changes):
            if self._claim(change):
                try:
                    change.undo()
                except BaseException:
                    self.hold(key, change.undo, change.finish)
                    raise

    def close(self) -> None:
        for change in list(self._held):
            self._finish(change)

    def _finish(self, change: _Held) -> None:
        if self._claim(change):
            change.finish()

    def _claim(self, change: _Held) -> bool:
        """Whether the change was still held, which it then no longer is."""
        with self._lock:
            if change not in self._held:
                return False
            self._held.remove(change)
        if change.timer:
            change.timer.cancel()
        return True
