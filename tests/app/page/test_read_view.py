import json
import re

import pytest
from helpers import SENTENCE, rgb_frames, write_video
from hosting import eventually
from playwright.sync_api import expect
from pressing import alert, button, downloaded, flaws, settled, tab_to

from lipread.app.routes import page as routes
from lipread.reading.formats import render
from lipread.synthesis.talker import DEMO_SENTENCE


def drop(page, name, content):
    script = """([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    expect(page.locator("#read-scope")).to_contain_text("Only these 51 English words")
    page.evaluate(script, [name, list(content)])


def test_a_dropped_video_plays_beside_its_words_and_its_crop(page, clip, reader):
    page.goto("")
    drop(page, "<b>my</b> clip.mp4", clip.read_bytes())
    expect(page.locator("#transcript")).to_contain_text(SENTENCE)
    expect(page.locator("#file-name")).to_have_text("<b>my</b> clip.mp4")
    transcript, crops = reader.transcribe(clip), set()
    for word in transcript.words[1::2]:
        seek = "(video, time) => { video.pause(); video.currentTime = time }"
        page.locator("#player").evaluate(seek, (word.start + word.end) / 2)
        expect(page.locator("#transcript .now")).to_have_text(word.word)
        crops.add(eventually(lambda: {page.evaluate("crop.toDataURL()")} - crops).pop())
    assert len(crops) == 3
    for name, kind in {
        "Text": "txt",
        "Subtitles (SRT)": "srt",
        "Subtitles (WebVTT)": "vtt",
    }.items():
        file = downloaded(page, button(page, f"Download {name}"))
        assert file.suggested_filename.endswith(f"clip.{kind}")
        assert file.path().read_text() == render(transcript, kind)
    assert not flaws(page)


def test_the_demo_works_by_keyboard_on_a_dark_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto("")
    tab_to(page, button(page, "Try the demo clip"))
    settled(page)
    page.keyboard.press("Enter")
    expect(page.locator("#transcript")).to_contain_text(DEMO_SENTENCE)
    expect(page.locator("#transcript-title")).to_be_focused()
    assert not flaws(page)


def test_a_format_that_browsers_lack_still_plays(page, grid):
    page.goto("")
    page.locator("#file").set_input_files(grid / "original" / "bbaf2n.mpg")
    expect(page.locator("#transcript")).to_contain_text(SENTENCE)
    expect(page.locator("#player")).to_have_js_property("videoWidth", 360)


def test_unsure_words_and_unread_stretches_are_marked(page, reader, rows, tmp_path):
    hard = (rgb_frames(row["video"])[::3].repeat(3, 0) for row in rows("dev"))
    unsure = next(f for f in hard if any(w.probability < 0.6 for w in reader.transcribe(f).words))
    video = write_video(tmp_path / "a.mp4", [*unsure, *unsure[:25] * 0])
    page.goto("")
    page.locator("#file").set_input_files(video)
    expect(page.locator("#transcript .unread")).to_have_text("Not read: no face in view.")
    marked = [f"{w.word} (unsure)" for w in reader.transcribe(video).words if w.probability < 0.6]
    assert marked
    expect(page.locator("#transcript .unsure")).to_have_text(marked)


def test_among_several_faces_an_unread_stretch_names_its_own(page):
    parts = [{"start": 0, "reason": "too dark", "face": face} for face in (0, None)]
    line = json.dumps({"result": {"parts": parts, "several": True}}) + "\n"
    page.route("**/page/reading", lambda route: route.fulfill(body=line))
    page.goto("")
    drop(page, "two.mp4", b"video")
    unread = ["Face 0 Not read: too dark.", "Not read: too dark."]
    expect(page.locator("#transcript p")).to_have_text(unread)


@pytest.mark.parametrize("cause", ["not a video", "too large", "connection to lipread was lost"])
def test_a_failure_is_named_and_the_next_video_is_read(page, host, clip, monkeypatch, cause):
    page.goto("")
    expect(page.locator("#read-scope")).not_to_be_empty()
    with monkeypatch.context() as patch:
        if cause == "too large":
            patch.setattr(routes, "MAX_UPLOAD", 3)
        elif "lost" in cause:
            host.stop()
        drop(page, "notes.mp4", b"words")
        expect(alert(page)).to_have_text(re.compile(cause))
    host.start()
    page.locator("#file").set_input_files(clip)
    expect(page.locator("#transcript")).to_contain_text(SENTENCE)
    expect(alert(page)).to_have_count(0)


def test_an_imported_model_reads_any_sentence(page, host, small_avsr, learned):
    host.start(models=[small_avsr])
    page.goto("")
    expect(page.locator("#read-scope")).to_contain_text("Any English sentence")
    page.locator("#file").set_input_files(learned[0].video)
    expect(page.locator("#transcript")).to_contain_text(learned[0].text)
