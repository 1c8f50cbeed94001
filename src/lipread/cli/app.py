from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain


def app(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="With 0, any that is free.")
    ] = 8417,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other devices in, by token and TLS."),
    ] = "127.0.0.1",
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="Offer this model folder too. Repeatable."),
    ] = None,
    encoder: options.Encoder = None,
    home: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where people's data is kept. [default: your data folder]"
        ),
    ] = None,
    tls: Annotated[
        bool | None,
        typer.Option(
            "--tls/--no-tls", help="Encrypt. [default: on, but for loopback]", show_default=False
        ),
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option("--cert", metavar="FILE", help="A PEM certificate. [default: self-signed]"),
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its key, if that is in another file.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    device: options.Device = "cpu",
) -> None:
    """Open the app in a browser, and serve the HTTP API."""
    if (key and not certificate) or (certificate and tls is False):
        raise typer.BadParameter("--key needs --cert, and --cert needs TLS")
    options.keep_numpy_to_one_thread()
    from lipread.app.browser import page_opened
    from lipread.app.server import Server
    from lipread.app.services import Services
    from lipread.people.home import Home
    from lipread.people.models import Models
    from lipread.reading.reader import load_model

    readers = {name: load_model(name, device=device) for name in models or []}
    if encoder is None:
        people = Home(home)
    else:  # one that is also on offer is opened once
        people = Home(home, (readers.get(encoder) or load_model(encoder, device=device)).model)
    services = Services(people, Models([*readers.values()], people, device))
    server = Server(services, host, port, tls, certificate, key)
    print(*server.urls, sep="\n", flush=True)
    complain(f"open that address in a browser. Data is kept in {people.folder}. Ctrl-C stops it")
    if server.fingerprint:
        complain(
            "browsers will warn of the self-signed certificate once. "
            f"Its SHA-256 fingerprint is {server.fingerprint}"
        )
    if server.is_exposed:
        complain("warning: without TLS, video and the token cross the network unencrypted")
    with suppress(KeyboardInterrupt), page_opened(server.urls[0]) if browser else nullcontext():
        server.run()
