"""Synthetic takes test behaviour. Accuracy is tested on real ones, in test_phrase_accuracy.py."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import PHRASES, mouth_of, mouthed, write_video
from hypothesis import given
from hypothesis import strategies as st

from lipread import LipreadError, PhraseBook
from lipread.phrases.phrase import Phrase
from lipread.phrases.reader import AMBIGUOUS, NOT_IN_BOOK

THANKS = "place blue soon"


def still(count):
    grain = np.random.default_rng(0).integers(6, size=(count, 320, 320, 3), dtype=np.uint8)
    return mouthed(THANKS)[0].clip(0, 249) + grain


@pytest.mark.parametrize("method", ["dtw", "pca-rbf"])
def test_each_phrase_is_read_with_its_language_by_several_threads(book, method):
    with ThreadPoolExecutor(3) as pool:
        matches = list(pool.map(PhraseBook(book, method).read, map(mouthed, PHRASES.values())))
    assert [(match.text, match.language) for match in matches] == list(PHRASES)
    for match in matches:
        chances = [candidate.probability for candidate in match.candidates]
        assert (len(chances), chances) == (3, sorted(chances, reverse=True))
        assert match.probability == chances[0] <= match.language_probability <= sum(chances) <= 1


def test_a_new_take_counts_at_once_even_in_a_book_already_open(book):
    reading = PhraseBook(book)
    before = reading.read(mouthed("set red by m"))
    assert (before.text, before.language, before.reason) == ("", "", NOT_IN_BOOK)
    assert len(before.candidates) == 3
    PhraseBook(book).add(mouthed("set red by m", 1), "👍")
    assert reading.read(mouthed("set red by m")).text == "👍"
    PhraseBook(book).remove_phrase("👍")
    assert reading.read(mouthed("set red by m")).text == ""


def test_stillness_and_a_twitch_around_a_take_are_ignored(book):
    said, twitch = mouthed(THANKS), mouthed("bin")[[0, 21, 0]]
    plain = PhraseBook(book).read(said)
    padded = PhraseBook(book).read(np.concatenate([still(22), twitch, still(75), said, still(50)]))
    assert padded.text == plain.text != ""
    assert (padded.start, padded.end) == pytest.approx((plain.start + 4, plain.end + 4), abs=0.09)


def test_a_still_face_is_neither_read_nor_enrolled(book):
    swaying = [np.roll(frame, round(3 * np.sin(i / 2)), 1) for i, frame in enumerate(still(40))]
    match = PhraseBook(book).read(swaying)
    assert (match.text, match.reason, match.candidates) == ("", "the lips do not move", [])
    with pytest.raises(LipreadError, match="do not move"):
        PhraseBook(book).add(swaying, "nothing")


def test_a_face_lost_in_mid_phrase_and_endless_speech_are_refused(book):
    frames = mouthed("place blue soon five white again").copy()
    frames[40:50] = 0
    with pytest.raises(LipreadError, match=r"no face in view at 1\.6 s"):
        PhraseBook(book).add(frames, "broken")
    frames[40:] = 0
    with pytest.raises(LipreadError, match="in mid-phrase"):
        PhraseBook(book).read(frames)
    assert PhraseBook(book).read([*frames[-9:], *mouthed(THANKS), *frames[-9:]]).text
    with pytest.raises(LipreadError, match="over 15 s"):
        PhraseBook(book).read(frame for _ in iter(int, 1) for frame in mouthed(THANKS))


def test_a_take_unlike_its_siblings_is_kept_with_a_warning(book):
    added = PhraseBook(book).add(mouthed("set red by m"), "palihug")
    assert [(take.id, take.phrase) for take in added.takes] == [(7, ("Palihug", "ceb"))]
    assert ['take 7 is unlike the rest of "Palihug"' in w for w in added.warnings] == [True]


def test_phrases_that_look_the_same_are_warned_of_and_declined_but_keep_their_language(book):
    for seed in (1, 2):  # the same takes but for one frame, so that neither phrase is ahead
        added = PhraseBook(book).add(mouthed(THANKS, seed)[:-8], "Salamat", "ceb")
    assert any('and "Salamat" (ceb) look the same' in warning for warning in added.warnings)
    match = PhraseBook(book).read(mouthed(THANKS))
    assert (match.text, match.reason, match.language) == ("", AMBIGUOUS, "ceb")


def test_the_same_take_is_not_stored_twice(book):
    again = PhraseBook(book).add(mouthed(THANKS, 1), "DAGHANG  salamat")
    assert (again.takes, [take.id for take in again.known]) == ([], [1])
    with pytest.raises(LipreadError, match="already take 1"):
        PhraseBook(book).add(mouthed(THANKS, 1), "Palihug")


def test_faces_and_mouth_crops_do_not_mix(book, tmp_path):
    crops = PhraseBook(tmp_path / "crops.lipbook")
    for (text, _), words in PHRASES.items():
        crops.add(mouth_of(mouthed(words, 1)), text, mouth=True)
    assert crops.read(mouth_of(mouthed(THANKS)), mouth=True).text == "Daghang salamat"
    for wrong, mouth, held in [
        (crops, False, "mouth crops"),
        (PhraseBook(book), True, "whole faces"),
    ]:
        with pytest.raises(LipreadError, match=held):
            wrong.add(mouthed(THANKS), "x", mouth=mouth)
        with pytest.raises(LipreadError, match=held):
            wrong.read(mouthed(THANKS), mouth=mouth)


@pytest.mark.parametrize("mouth", [False, True])
def test_pca_rbf_reads_single_pictures_and_stays_the_books_method(tmp_path, mouth):
    def picture(letter, seed):
        frames = mouthed(letter, seed)
        change = np.abs(mouth_of(frames) - mouth_of(frames[0]).astype(float)).sum((1, 2, 3))
        return (mouth_of(frames) if mouth else frames)[[change.argmax()]]

    path = tmp_path / "letters.lipbook"
    with pytest.raises(LipreadError, match="pca-rbf"):
        PhraseBook(path).add(picture("i", 1), "i", mouth=mouth)
    for letter in "iuc":
        for seed in (1, 2):
            PhraseBook(path, "pca-rbf").add(picture(letter, seed), letter, mouth=mouth)
    assert [PhraseBook(path).read(picture(x, 3), mouth=mouth).text for x in "iuc"] == list("iuc")
    assert len(PhraseBook(tmp_path / "copy.lipbook").import_takes(path).takes) == 6
    with pytest.raises(LipreadError, match="single pictures"):
        PhraseBook(path).read(mouth_of(mouthed("i")) if mouth else mouthed("i"), mouth=mouth)


def test_one_text_in_two_languages_is_two_phrases(book):
    opened = PhraseBook(book)
    opened.add(mouthed("set red by m"), "Palihug", "HIL")
    with pytest.raises(LipreadError, match="in ceb and hil"):
        opened.remove_phrase("Palihug")
    assert [take.id for take in opened.remove_phrase("palihug", "ceb")] == [3, 4]
    assert opened.takes()[-1].phrase == ("Palihug", "hil")


@given(st.text(max_size=30))
def test_any_text_is_refused_or_becomes_one_stable_line(text):
    try:
        phrase = Phrase.of(text)
    except LipreadError:
        return
    assert phrase == Phrase.of(*phrase) == Phrase.of(f" {text}\n").among([phrase])
    assert len(phrase.text.splitlines()) == 1


def test_a_book_needs_no_torch(book, tmp_path):
    video = write_video(tmp_path / "take.mp4", mouthed(THANKS))
    program = (
        "import sys, lipread; book = lipread.PhraseBook(sys.argv[1]);"
        "book.add(sys.argv[2], 'Daghang salamat'); print(book.read(sys.argv[2]).text);"
        "print('torch' in sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-c", program, book, video], text=True)
    assert out == "Daghang salamat\nFalse\n"


def test_importing_a_book_brings_the_voices_that_are_missing(book, tmp_path):
    old, new = PhraseBook(book), PhraseBook(tmp_path / "new.lipbook")
    first, second, _ = old.phrases()
    for phrase in first, second:
        old.listing.set_voice(phrase, b"old")
    new.listing.add([second])
    new.listing.set_voice(second, b"own")
    assert not new.import_takes(book).failures
    assert [new.listing.voice(phrase) for phrase in (first, second)] == [b"old", b"own"]
