"""Add takes to a book, correct them, and erase them."""

from typing import TYPE_CHECKING, Annotated

import typer

from lipread.cli import options
from lipread.cli.terminal import complain, with_progress

if TYPE_CHECKING:
    from lipread.phrases.book import Added
    from lipread.phrases.store import Entry

_MAX_WARNINGS = 10


def add(
    book: options.Book,
    videos: options.Takes,
    text: Annotated[str, typer.Option(metavar="PHRASE", help="What is said, in any script.")],
    language: options.Language = "",
    mouth: options.Mouth = False,
    face: options.Face = None,
    fps: options.Fps = 25.0,
    method: options.Method = None,
    encoder: options.Encoder = None,
    threads: options.Threads = None,
) -> None:
    """Add takes of one phrase. The first creates the book."""
    from lipread.face.footage import Footage
    from lipread.phrases.book import PhraseBook
    from lipread.phrases.phrase import Phrase
    from lipread.phrases.sources import offer_footage

    phrase = Phrase.of(text, language)
    offers = [offer_footage(Footage(video, mouth, fps, face), *phrase) for video in videos]
    opened = PhraseBook(book, method, encoder=options.open_encoder(encoder, threads, len(videos)))
    _report(opened.add_all(offers, threads, with_progress))


def import_takes(
    book: options.Book,
    source: options.TakeSource,
    language: options.Language = "",
    mouth: options.Mouth = False,
    method: options.Method = None,
    encoder: options.Encoder = None,
    threads: options.Threads = None,
) -> None:
    """Add the takes of many phrases."""
    from lipread.phrases.book import PhraseBook

    opened = PhraseBook(book, method, encoder=options.open_encoder(encoder, threads))
    _report(
        opened.import_takes(source, language, mouth=mouth, threads=threads, progress=with_progress)
    )


def rename(
    book: options.Book,
    text: Annotated[str, typer.Option(metavar="PHRASE", help="The phrase as it is.")],
    language: options.Language = "",
    to: Annotated[str | None, typer.Option(metavar="PHRASE", help="Its new text.")] = None,
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="Its new language.")
    ] = None,
) -> None:
    """Correct a phrase's text or language."""
    if to is None and tag is None:
        raise typer.BadParameter("give --to, --tag or both")
    from lipread.phrases.book import PhraseBook

    renamed = PhraseBook(book).rename(text, language, to=to, tag=tag)
    print(renamed.note or f"It is now {renamed}")


def remove(
    book: options.Book,
    takes: Annotated[
        list[int] | None, typer.Option("--take", metavar="N", help="A take's number. Repeatable.")
    ] = None,
    text: Annotated[
        str | None, typer.Option(metavar="PHRASE", help="Erase every take of this phrase.")
    ] = None,
    language: options.Language = "",
) -> None:
    """Erase takes for good."""
    if bool(takes) == (text is not None):
        raise typer.BadParameter("give either --take or --text")
    from lipread.phrases.book import PhraseBook

    opened = PhraseBook(book)
    removed = opened.remove(*takes) if takes else opened.remove_phrase(text or "", language)
    _summarise("Erased", removed)


def _report(added: Added) -> None:
    _summarise("Added", added.takes)
    _summarise("Already had", added.known)
    for warning in added.warnings[:_MAX_WARNINGS]:
        complain(f"warning: {warning}")
    if added.warnings[_MAX_WARNINGS:]:
        complain(f"for all {len(added.warnings)} warnings, use 'lipread phrases list --check'")
    for failure in added.failures:
        complain(failure)
    if added.failures:
        raise typer.Exit(1)


def _summarise(verb: str, entries: list[Entry]) -> None:
    for phrase in dict.fromkeys(entry.phrase for entry in entries):
        numbers = [str(entry.id) for entry in entries if entry.phrase == phrase]
        print(f"{verb} take{'s' * (len(numbers) > 1)} {', '.join(numbers)} of {phrase}")
