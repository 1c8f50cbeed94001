"""Start the installed app, and fetch each file of the checkout's page from it."""

import http.client
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

PAGE = Path(__file__).parents[1] / "src" / "lipread" / "app" / "page"

command = [sys.executable, "-m", "lipread", "app", "--no-browser", "--port=0", "--home=home"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
    try:
        server = http.client.HTTPConnection(urlsplit(app.stdout.readline().strip()).netloc)
        for file in PAGE.rglob("*.*"):
            server.request("GET", f"/static/{file.relative_to(PAGE).as_posix()}")
            if (response := server.getresponse()).status != 200 or not response.read():
                sys.exit(f"the installed app lacks {file.name}")
    finally:
        app.terminate()
