import subprocess

import pytest
from helpers import mouthed, write_video
from hosting import refusal
from playwright.sync_api import expect
from pressing import button, flaws, notice, press

from lipread.people import tuning


@pytest.fixture
def prompts(api, ben):
    return [prompt["text"] for prompt in api.get(f"{ben}/tuning").json()["prompts"]]


@pytest.fixture
def few_epochs(monkeypatch):
    start = subprocess.Popen
    program = """
from lipread.people import tuner
from lipread.training import adapt
adapt._SCHEDULE = adapt.Schedule(epochs=3, rate=1e-3, batch_size=8)
tuner.main()"""

    def shortened(command, **options):
        assert command[1:3] == ["-m", "lipread.people.tuner"]
        return start([command[0], "-c", program, *command[3:]], **options)

    monkeypatch.setattr(subprocess, "Popen", shortened)


@pytest.mark.usefixtures("browser", "few_epochs")
def test_sentences_are_recorded_tuned_on_and_used(
    page, host, api, ben, prompts, camera, changes, tmp_path
):
    """The synthetic face mouths them, since no real clip says the prompts."""
    for text in prompts[1:10]:
        video = write_video(tmp_path / "a.mp4", mouthed(text)).read_bytes()
        api.post(f"{ben}/tuning/recordings", data={"text": text}, files={"file": video})
    assert "9 are recorded" in api.post(f"{ben}/tuning").text
    camera(mouthed(prompts[0]), before=3)
    page.goto("#tune")
    expect(button(page, "Tune the model")).to_be_disabled()
    button(page, f"Record: {prompts[0]}").click()
    button(page, "Start").click()
    expect(page.locator("#tune-count")).to_have_text("10 of 20 recorded")
    button(page, "Tune the model").dblclick()
    expect(page.locator("#tune-busy")).to_be_visible()
    assert sum(sent.url.endswith("/tuning") for sent in changes) == 1
    button(page, "Stop").click()
    button(page, "Tune the model").click()
    expect(page.locator("#tune-busy")).to_be_visible()
    page.reload()
    expect(page.locator("#tune-outcome")).to_contain_text("model is ready", timeout=400_000)
    expect(page.locator(".figures strong")).to_have_count(2)
    page.set_viewport_size({"width": 360, "height": 700})
    assert not flaws(page)
    assert not list(host.folder.rglob("*.video"))
    camera(mouthed(prompts[15]))
    host.start()
    page.get_by_role("link", name="Use it live").click()
    expect(page.locator("#live-source option:checked")).to_have_text("Tuned to Ben")
    expect(page.locator("#answer-text")).to_contain_text(" ".join(prompts[15].split()[:2]))
    page.get_by_role("link", name="Tune to my face").click()
    press(page, "Erase tuning", "Erase")
    expect(page.locator("#tune-outcome")).to_have_text("The result appears here.")
    assert [model["id"] for model in api.get("v1/models").json()["data"]] == ["grid"]
    expect(notice(page)).to_have_text("The tuning was erased.")
    press(page, "Undo")
    expect(page.locator("#tune-outcome")).to_contain_text("model is ready")


def test_a_tuning_that_fails_says_why_and_keeps_the_recordings(
    page, api, ben, prompts, clip, monkeypatch
):
    monkeypatch.setattr(tuning, "is_fragment", lambda *_: False)
    for text in prompts[:10]:
        api.post(f"{ben}/tuning/recordings", data={"text": text}, files={"file": clip.read_bytes()})
    page.goto("#tune")
    button(page, "Tune the model").click()
    outcome = page.locator("#tune-outcome")
    expect(outcome).to_contain_text("No new model was kept", timeout=120_000)
    expect(outcome).to_contain_text(f'"{prompts[1]}"')
    expect(page.locator("#tune-count")).to_have_text("10 of 20 recorded")


def test_without_the_extra_it_says_how_to_get_it(page, api, ben, monkeypatch):
    monkeypatch.setattr(tuning, "find_spec", lambda name: None)
    page.goto("#tune")
    expect(page.get_by_text('pip install ".[train]"')).to_be_visible()
    expect(button(page, "Start recording")).to_be_hidden()
    assert refusal(response := api.post(f"{ben}/tuning")) == (409, "cannot_tune")
    assert "pip install" in response.text
