"""Temporary folders that do not outlast a kill: whoever next works beside one removes it.

lipread-unfinished-XXXX/
    lock    held by the process that works here, and released by the system if that dies
    work/   made only once the lock is held
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

PREFIX = "lipread-unfinished-"


@contextmanager
def temporary_folder(within: Path | None = None) -> Iterator[Path]:
    """An empty private folder under `within`, or else under the system's temporary folder."""
    within = (within or Path(tempfile.gettempdir())).absolute()
    _remove_abandoned_once(within)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=within))
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(OSError, NotImplementedError):  # some network drives have no locks
            cleanup.enter_context(locked(folder / "lock"))
        cleanup.callback(shutil.rmtree, work := folder / "work", ignore_errors=True)
        work.mkdir()
        yield work


def remove_abandoned(within: Path) -> None:
    """Remove the temporary folders there whose processes have died."""
    for folder in within.glob(f"{PREFIX}*"):
        with suppress(OSError, NotImplementedError):  # a lock that is held raises TimeoutError
            if not folder.is_symlink() and {"lock", "work"} <= set(os.listdir(folder)):
                with locked(folder / "lock"):
                    shutil.rmtree(folder / "work")
                shutil.rmtree(folder)


# Listing a folder before each of many files is written there would take quadratic time.
_remove_abandoned_once = lru_cache(maxsize=64)(remove_abandoned)


def locked(path: Path) -> AbstractContextManager[object]:
    """Return a lock on a file. Entering it raises TimeoutError at once if it is held."""
    from filelock import FileLock  # slow to import, and most commands write no file

    return FileLock(path, blocking=False, thread_local=False)
