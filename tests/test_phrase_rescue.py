"""All that is sound in a damaged book is saved, and the rest is named."""

import shutil

import numpy as np
import pytest
from helpers import change, mouthed

from lipread import LipreadError, PhraseBook
from lipread.errors import StoreError
from lipread.phrases.listing import Listing
from lipread.phrases.phrase import Phrase
from lipread.phrases.rescue import sound_part

PAGE, B_TREE_PAGES = 4096, (2, 5, 10, 13)  # the first byte of each kind
FOURTH = 'take 2 of "Palihug" (ceb) is damaged (number 4 in the whole book)'


@pytest.fixture
def furnished(book):
    """The book with a name, a listed phrase and a voice."""
    listing = PhraseBook(book).listing
    listing.person = "Ana"
    listing.add([Phrase("Later", "en")])
    listing.set_voice(listing.find("Palihug"), b"voice" * 3000)
    return book


def lose_a_page_of(book, take):
    [[track]] = change(book, f"SELECT npz FROM tracks WHERE take = {take}")
    data = bytearray(book.read_bytes())
    page = next(p for p in range(0, len(data), PAGE) if data[p + 4 : p + PAGE] in track)
    data[page : page + PAGE] = bytes(PAGE)
    book.write_bytes(data)


@pytest.mark.parametrize("name", ["end-missing", "bit-flipped"])
def test_every_take_is_rescued_from_a_real_damaged_book(run, data, tmp_path, name):
    damaged = shutil.copy(data / "faults" / f"{name}.lipbook", tmp_path / "old.lipbook")
    before = damaged.read_bytes()
    new = tmp_path / "new.lipbook"
    assert run("phrases", "import", new, damaged)[0] == 0
    said = [entry.phrase for entry in PhraseBook(new).takes()]
    assert (len(said), len({said.count(phrase) for phrase in said})) == (30, 1)
    assert (damaged.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)


@pytest.mark.parametrize("command", ["import", "export"])
def test_all_but_a_lost_take_is_saved(run, furnished, tmp_path, command):
    lose_a_page_of(furnished, 4)
    with pytest.raises(LipreadError, match="phrases import NEW"):
        PhraseBook(furnished)
    new = tmp_path / "new.lipbook"
    paths = {"import": [new, furnished], "export": [furnished, "--out", new]}[command]
    code, _, err = run("phrases", command, *paths)
    assert (code, FOURTH in err, err.count("\n")) == (1, True, 1)
    saved = PhraseBook(new)
    assert {entry.kind for entry in saved.takes()} == {(False, False)}
    assert (len(saved.takes()), saved.listing.person) == (5, "Ana")
    assert Phrase("Later", "en") in saved.phrases()
    assert saved.listing.voice(saved.listing.find("Palihug")) == b"voice" * 3000
    assert saved.read(mouthed("place blue soon")).text == "Daghang salamat"


def test_a_damaged_track_is_named_and_replaces_no_good_copy(book, tmp_path):
    PhraseBook(book).export(copy := tmp_path / "copy.lipbook")
    change(book, "UPDATE tracks SET npz = zeroblob(99) WHERE take = 4")
    change(book, "DELETE FROM descriptions")
    assert PhraseBook(book).check() == [FOURTH]
    assert PhraseBook(book).read(mouthed("place blue soon")).text == "Daghang salamat"
    with pytest.raises(LipreadError, match="export to a new name"):
        PhraseBook(book).export(copy, force=True)
    assert len(PhraseBook(copy).takes()) == 6
    with pytest.raises(LipreadError, match="written without"):
        PhraseBook(book).export(folder := tmp_path / "videos")
    assert len(list(folder.glob("*.mp4"))) == 5


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: content[:100] + bytes(PAGE),
        lambda content: content.replace(b"CREATE TABLE takes", b"CREATE T\xc1BLE takes"),
    ],
)
def test_a_book_with_nothing_left_does_not_advise_an_import(run, book, tmp_path, spoil):
    book.write_bytes(spoil(book.read_bytes()))
    code, _, err = run("phrases", "import", tmp_path / "new.lipbook", book)
    assert (code, err.endswith("nothing in the book can be read: restore a copy\n")) == (1, True)


def test_no_damage_mislabels_a_take_or_loses_one_without_a_word(furnished, tmp_path):
    """Every page that is no part of a long value is zeroed, cut off and given flipped bits."""
    whole, random = furnished.read_bytes(), np.random.default_rng(0)
    truth = {entry.sha256: entry.phrase for entry in PhraseBook(furnished).takes()}
    pages = [start for start in range(PAGE, len(whole), PAGE) if whole[start] in B_TREE_PAGES]
    rescued = 0
    for start in pages:
        used = start + np.flatnonzero(np.frombuffer(whole, np.uint8, PAGE, start))
        spoiled = [whole[:start], whole[:start] + bytes(PAGE) + whole[start + PAGE :]]
        for place in random.choice(used, 4):
            spoiled.append(flipped := bytearray(whole))
            flipped[place] ^= 1 << random.integers(8)
        for content in spoiled:
            furnished.write_bytes(content)
            try:
                with sound_part(furnished, tmp_path / "new") as (store, damage):
                    saved = {entry.sha256: entry.phrase for entry in store.entries()}
                    rest = len(Listing(store).voiced()), bool(Listing(store).person)
            except StoreError as error:
                assert "nothing in the book" in error.cause  # noqa: PT017
                continue
            assert saved.items() <= truth.items()
            assert damage or (saved, rest) == (truth, (1, True))
            rescued += len(saved)
    assert rescued > 0.8 * len(pages) * len(spoiled) * len(truth)
