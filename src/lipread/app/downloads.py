"""Answer with a file that is made for the purpose, and is gone once it has been read."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from fastapi.responses import Response

from lipread.scratch import temporary_folder


def download(write: Callable[[Path], object], suffix: str, kind: str, name: str = "") -> Response:
    with temporary_folder() as folder:
        write(path := folder / f"download{suffix}")
        response = Response(path.read_bytes(), media_type=kind)
    if name:
        disposition = f"attachment; filename*=utf-8''{quote(name + suffix, safe='')}"
        response.headers["Content-Disposition"] = disposition
    return response
