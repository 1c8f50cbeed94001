"""Open the page in a browser, signed in, without showing the token to other accounts."""

import html
import os
import sys
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread, Timer

from lipread.scratch import temporary_folder

_STARTUP = 120  # seconds that a browser may take to start


@contextmanager
def page_opened(url: str) -> Iterator[None]:
    """Every account can read a browser's arguments, so it gets a private file that leads to `url`.

    The file is in the user's home, since a confined browser, such as a snap, sees nothing else.
    """
    with ExitStack() as cleanup:
        if _has_a_screen():
            start = url.partition("?")[0]  # the page then asks for the token
            with suppress(OSError):
                path = cleanup.enter_context(temporary_folder(Path.home())) / "lipread.html"
                path.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">')
                start = path.as_uri()
            Thread(target=webbrowser.open, args=[start], daemon=True).start()
            (timer := Timer(_STARTUP, cleanup.close)).start()
            cleanup.callback(timer.cancel)
        yield


def _has_a_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
