"""A small network reads back the clips that it learned. That tests the parts, not accuracy."""

import json
import shutil
import subprocess
import sys
import time
from threading import Event

import alterations
import cv2
import numpy as np
import pytest
import torch
from helpers import PHRASES, mouth_of, mouthed, outputs, rgb_frames, write_manifest
from serving import amid_stillness

import lipread
from lipread.corpus.alignment import read_word_times
from lipread.errors import BookError, ModelError
from lipread.face.crop import CropSpec, crop_utterances
from lipread.face.footage import Footage
from lipread.face.utterances import MouthTrack
from lipread.live.aside import read_aside
from lipread.live.events import Reading
from lipread.live.listeners import SentenceListener
from lipread.live.watch import Watch
from lipread.reading.avsr import Avsr, Prefixes
from lipread.reading.graph import Seen
from lipread.training.avsr.checkpoint import read_checkpoint
from lipread.video.source import read_frames


@pytest.fixture(scope="module")
def avsr(small_avsr):
    return lipread.load_model(small_avsr)


@pytest.fixture
def shown(monkeypatch):
    """How many frames the network is given each time."""
    lengths, look = [], Avsr.look
    monkeypatch.setattr(Avsr, "look", lambda self, c: lengths.append(len(c)) or look(self, c))
    return lengths


@pytest.mark.parametrize("decoder", ["beam", "greedy"])
def test_clips_are_read_back_with_their_times(small_avsr, learned, decoder):
    reader = lipread.load_model(small_avsr, decoder=decoder)
    for clip in learned:
        transcript = reader.transcribe(clip.video)
        assert (transcript.text, transcript.language) == (clip.text, "en")
        true = read_word_times(clip.alignment, clip.words)
        for word, (start, end) in zip(transcript.words, true, strict=True):
            assert start - 0.15 < (word.start + word.end) / 2 < end + 0.15


def test_the_cached_beam_equals_reading_each_prefix_afresh(avsr, small_avsr):
    network, random = read_checkpoint(small_avsr.with_suffix(".pth")), np.random.default_rng(0)
    for frames in 1, 2, 17, 600:
        looks = random.normal(size=(frames, network.proj_encoder.in_features)).astype(np.float32)
        _, _, *memory = avsr.model.network.encode(looks)
        encoded = network.encode(torch.from_numpy(looks)[None])[1]
        follow, prefixes = Prefixes(avsr.model.network.decoder, memory), np.zeros((1, 0), int)
        for width in 1, 5, 7, 1, 3:
            parents, tokens = (random.integers(top, size=width) for top in (len(prefixes), 5049))
            prefixes = np.column_stack([prefixes[parents], tokens])
            true = network.decoder.read_through(torch.from_numpy(prefixes), encoded)[:, -1]
            np.testing.assert_allclose(follow(parents, tokens), true, atol=1e-3)


def test_no_input_is_empty_since_core_ml_refuses_one(avsr, learned, monkeypatch):
    decoder = avsr.model.network.decoder
    works, sizes = decoder.run, []

    def noted(outputs, inputs):
        sizes.extend(each.size for each in inputs.values())
        return works(outputs, inputs)

    monkeypatch.setattr(decoder, "run", noted)
    assert avsr.transcribe(learned[0].video).text == learned[0].text
    assert min(sizes) > 0


def test_the_command_writes_subtitles_without_torch(small_avsr, learned):
    program = "import sys; sys.modules['torch'] = None; from lipread.cli import main; main()"
    options = ["--model", small_avsr, "--output-format", "srt"]
    command = [sys.executable, "-c", program, "transcribe", learned[0].video, *options]
    number, times, text, _ = subprocess.check_output(command, text=True).splitlines()
    assert (number, times[:8], text) == ("1", "00:00:00", learned[0].text)


def test_evaluate_and_a_grammar(small_avsr, learned, reader, run, tmp_path):
    rows = [{"video": str(clip.video), "text": clip.text, "speaker": "s1"} for clip in learned]
    manifest = write_manifest(tmp_path / "clips.jsonl", rows)
    for options in (
        ["--report", tmp_path / "report.html"],
        ["--grammar", reader.model.folder / "grammar.txt"],
    ):
        code, out, _ = run("evaluate", manifest, "--model", small_avsr, "--json", *options)
        assert (code, json.loads(out)["wer"], json.loads(out)["unseen"]) == (0, 0, None)


def test_long_video_is_read_sentence_by_sentence(avsr, learned):
    clips = [amid_stillness(rgb_frames(clip.video), 0.4, 1) for clip in learned[:3]]
    segments = avsr.transcribe(frame for frames in clips for frame in frames).segments
    assert [segment.text for segment in segments] == [clip.text for clip in learned[:3]]
    starts = [avsr.transcribe(clip.video).segments[0].start for clip in learned[:3]]
    expected = np.add(starts, [0.4, 4.8, 9.2])
    assert [segment.start for segment in segments] == pytest.approx(expected, abs=0.15)


def test_unbroken_speech_loses_no_word_between_its_windows(small_avsr, learned):
    """The stand-in knows where it is by a mark in each frame, and cannot read a word in part."""
    reader, windows = lipread.load_model(small_avsr, decoder="greedy"), []
    pieces = reader.model.outputs
    said = [at for at, name in enumerate(pieces.names) if name[1:].isalpha() and name[0] == " "]
    speech = mouth_of(mouthed("bin blue at f two now"))[15:45, ..., 1]
    frames = np.resize(np.concatenate([speech, speech[::-1]]), (1200, 80, 80))
    for at, frame in enumerate(frames):
        frame[:6, :40], frame[:6, 40:] = divmod(at, 200)

    def network(crops):
        places = 200 * crops[:, 1, 9].astype(int) + crops[:, 1, -9]
        windows.append(len(places))
        whole = (places % 8 == 4) & (places - 4 >= places[0]) & (places + 3 <= places[-1])
        return Seen(outputs(pieces, np.where(whole, np.take(said, places // 8), 0), sure=0.99))

    reader.model.network = network
    transcript = reader.transcribe(frames, mouth=True)
    assert transcript.text.split() == [pieces.names[unit].strip() for unit in said[:150]]
    assert len(windows) > 2
    assert max(windows) <= 20 * 25 + 1


@pytest.mark.parametrize("name", ["bbaf1p", "sgiizs"])
def test_faint_speech_in_wide_mouth_crops_seems_neither_still_nor_covered(avsr, grid, shown, name):
    wide = CropSpec(96, 96, fps=25, span=1.77, drop=0)
    (crops,) = crop_utterances(Footage(grid / "s4" / f"{name}.mp4"), wide, threshold=0)
    avsr.transcribe(crops.frames, mouth=True)
    assert len(shown) == 1
    assert shown[0] > 50


def test_a_still_face_gives_no_words_even_if_it_sways(small_avsr, learned, shown):
    guesser = lipread.load_model(small_avsr, decline=False)
    take = alterations.Take(learned[0])
    still = alterations.still(take).frames
    assert guesser.transcribe(still).parts == []
    turns = (cv2.getRotationMatrix2D((180, 280), 3 * np.sin(at / 4), 1) for at in range(75))
    swaying = [cv2.warpAffine(f, turn, (360, 288)) for f, turn in zip(still, turns, strict=True)]
    flickering = [cv2.convertScaleAbs(f, beta=25 * (at % 6 < 3)) for at, f in enumerate(still)]
    assert [guesser.transcribe(video).text for video in (swaying, flickering)] == ["", ""]
    assert guesser.transcribe(alterations.covered(take).frames).text == ""
    assert not shown


def test_live_reading_is_greedy(small_avsr, learned, monkeypatch):
    monkeypatch.delattr(Avsr, "search")
    reader, told = lipread.load_model(small_avsr).for_live_use(), []
    frames = amid_stillness(rgb_frames(learned[1].video), 1, 1.5)
    Watch(SentenceListener(reader)).run(read_frames(frames, 25), told.append)
    assert [e.text for e in told if isinstance(e, Reading) and e.final] == [learned[1].text]


def test_a_slow_reader_skips_only_stale_early_tracks():
    started, all_sent, read = Event(), Event(), []
    tracks = [MouthTrack([], [at], is_early=at in (0, 1, 2, 4)) for at in range(6)]

    def source():
        yield tracks[0]
        started.wait(5)
        yield from tracks[1:]
        all_sent.set()

    def slowly(track):
        started.set()
        assert all_sent.wait(5)
        read.extend(track.activity)

    read_aside(source(), slowly)
    assert read == [0, 3, 5]


def test_a_failed_reading_is_raised_while_the_face_rests():
    def source():
        yield MouthTrack([], [])
        for _ in range(500):
            time.sleep(0.01)
            yield MouthTrack([], [], at_rest=True)
        pytest.fail("the failure went unnoticed")

    with pytest.raises(ZeroDivisionError):
        read_aside(source(), lambda track: 1 / 0)


def test_as_a_phrase_books_encoder(small_avsr, book, shown):
    (text, _), words = next(iter(PHRASES.items()))
    usual = lipread.PhraseBook(book).read(mouthed(words, 3))
    encoded = lipread.PhraseBook(book, encoder=small_avsr)
    match = encoded.read(mouthed(words, 3))
    assert match.text == usual.text == text
    assert match.candidates[0].closeness != usual.candidates[0].closeness
    assert encoded.read(mouthed("set green with nine", 3)).text == ""
    assert len(shown) == len(encoded.takes()) + 2
    lipread.PhraseBook(book, encoder=small_avsr).prepare()  # from what the book has stored
    assert len(shown) == len(encoded.takes()) + 2
    assert lipread.PhraseBook(book).read(mouthed(words, 3)) == usual
    with pytest.raises(BookError, match="uses no encoder"):
        lipread.PhraseBook(book, "pca-rbf", encoder=small_avsr)


@pytest.mark.parametrize("name", ["front-end.onnx", "model.onnx", "decoder.onnx"])
def test_a_damaged_file_is_named(small_avsr, learned, tmp_path, name):
    copy = shutil.copytree(small_avsr, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-1])
    with pytest.raises(ModelError, match=f"{name}: damaged"):
        lipread.load_model(copy).transcribe(learned[0].video)


def test_it_is_not_trained_further(small_avsr, grid, run, tmp_path):
    for command in (
        ["adapt", "--prompts", 3, "--model", small_avsr],
        ["adapt", grid / "dev.jsonl", "--out", tmp_path / "a", "--model", small_avsr],
        ["train", grid / "dev.jsonl", "--out", tmp_path / "b", "--from", small_avsr],
    ):
        code, _, err = run(*command)
        assert (code, "cannot train or tune an imported model" in err) == (1, True)
