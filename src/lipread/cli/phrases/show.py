"""Show what a book holds, or might hold, and get it out."""

import csv
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import Omissions, complain


def starters(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A list's name.")] = None,
    takes: Annotated[
        int | None,
        typer.Option(
            min=1, max=100, metavar="N", help="Print a manifest of N takes to film of each."
        ),
    ] = None,
) -> None:
    """Print a list of phrases to record, or the lists' names."""
    from lipread.phrases.starters import starter_lists

    lists = starter_lists()
    if name is None and not takes:
        for title, phrases in lists.items():
            print(f"{title:9} {phrases[0].language:4} {len(phrases)} phrases")
    elif (name := (name or "").lower()) not in lists:
        raise typer.BadParameter(f"the lists are {', '.join(lists)}", param_hint="NAME")
    elif takes:
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow(["video", "text", "language"])
        for number, phrase in enumerate(lists[name], 1):
            table.writerows([f"{name}-{number:02}-{n + 1}.mp4", *phrase] for n in range(takes))
    else:
        print(*(phrase.text for phrase in lists[name]), sep="\n")


def list_takes(
    book: options.Book,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each take.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Warn of odd takes, and phrases that look the same.")
    ] = False,
) -> None:
    """List a book's phrases and their takes."""
    from lipread.phrases.book import PhraseBook

    opened = PhraseBook(book, create=False)
    entries = opened.takes()
    if as_json:
        for entry in entries:
            record = {"take": entry.id, **entry.phrase._asdict(), "name": entry.name}
            print(json.dumps(record | entry.kind._asdict(), ensure_ascii=False))
    else:
        print(f"{len(entries)} take{'s' * (len(entries) != 1)}, read by {opened.method}")
        for phrase in dict.fromkeys(entry.phrase for entry in entries):
            print(phrase)
            print(*(f"{e.id:6}  {e.name}" for e in entries if e.phrase == phrase), sep="\n")
    for warning in opened.check() if check else []:
        complain(f"warning: {warning}")


def export(
    book: options.Book,
    out: Annotated[
        Path,
        typer.Option(
            metavar="PATH", help="A .lipbook for a copy, or a folder for videos of the mouth."
        ),
    ],
    force: options.Force = False,
) -> None:
    """Back a book up, or write its takes as videos with a manifest."""
    from lipread.phrases.export import export_book

    exported, omissions = export_book(book, out, force), Omissions()
    print(f"{out}: {exported.takes} takes")
    if exported.old_manifest:
        complain(
            f"the manifest that was there is now {exported.old_manifest}. "
            "Any video that lipread cannot tell that it wrote is kept"
        )
    for note in exported.left_out:
        omissions.add(f"what cannot be read: {note}")
    omissions.exit_if_any()
