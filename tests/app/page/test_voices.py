import pytest
from playwright.sync_api import expect
from pressing import alert, button, flaws, notice, press, question, set_hidden

# Chromium's own microphone beeps too briefly to pass for a voice, so its sound becomes a tone.
MICROPHONE = """
window.volume = 0.3;
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wanted) => {
  (await open(wanted)).getTracks().forEach((track) => track.stop());
  const audio = new AudioContext();
  const [tone, sink] = [new OscillatorNode(audio), audio.createMediaStreamDestination()];
  tone.connect(new GainNode(audio, { gain: volume })).connect(sink);
  tone.start();
  await audio.resume();
  return sink.stream;
};
"""


@pytest.fixture(autouse=True)
def microphone(page):
    page.add_init_script(MICROPHONE)


def status(page):
    return question(page).get_by_role("status")


def record(page):
    """Long enough to be a voice, and still going."""
    press(page, "Start recording")
    page.wait_for_function("() => document.querySelector('.ask progress').value > 1.2")


def test_a_recording_outlasts_its_dialog_and_says_the_phrase(page, api, ben):
    page.goto("#phrases")
    press(page, "Voice: Daghang salamat")
    record(page)
    press(page, "Close")
    expect(page.locator("#phrase-list")).to_contain_text("new voice not saved yet")
    page.route("**/voice?*", lambda route: route.abort(), times=1)
    press(page, "Voice: Daghang salamat", "Listen", "Save")
    expect(alert(page)).to_contain_text("connection to lipread was lost")
    assert not flaws(page)
    press(page, "Save")
    expect(page.locator("#phrase-list")).to_contain_text("recorded voice")
    press(page, "Voice: Daghang salamat")
    with page.expect_response("**/voice?*") as voice:
        press(page, "Listen")
    assert (voice.value.headers["content-type"], page.evaluate("spoken")) == ("audio/wav", [])
    expect(alert(page)).to_have_count(0)
    press(page, "Close", "Edit: Daghang salamat")
    page.get_by_label("Text", exact=True).fill("Dili")
    question(page).get_by_label("Language").fill("English")
    press(page, "Save", "Delete it")
    expect(page.locator("#phrase-list")).to_contain_text("DiliEnglish · 1 take")
    expect(page.locator("#phrase-list")).not_to_contain_text("recorded voice")


def test_a_replaced_or_deleted_voice_comes_back(page, give_voice):
    voice = give_voice("I am cold")
    good = voice()
    page.goto("#phrases")
    press(page, "Voice: I am cold", "Delete the voice…", "Delete it")
    expect(notice(page)).to_have_text("The voice for “I am cold” was deleted.")
    expect(page.locator("#phrase-list")).not_to_contain_text("recorded voice")
    expect(notice(page)).to_be_focused()
    press(page, "Voice: I am cold", "Undo")  # the open dialog knows of no voice, but must still ask
    expect(page.locator("#phrase-list")).to_contain_text("recorded voice")
    record(page)
    press(page, "Stop", "Save", "Replace it")
    expect(notice(page)).to_have_text("The voice for “I am cold” was replaced.")
    assert voice() != good
    press(page, "Undo")
    expect(page.locator("#phrase-list")).to_contain_text("recorded voice · new voice not saved yet")
    assert voice() == good


def test_a_muted_recording_leaves_the_voice_as_it_was(page, give_voice):
    voice = give_voice("I am cold")
    good = voice()
    page.goto("#phrases")
    page.evaluate("volume = 0")
    press(page, "Voice: I am cold")
    record(page)
    press(page, "Stop", "Save", "Replace it")
    expect(alert(page)).to_contain_text("The recording is silent")
    expect(notice(page)).to_be_hidden()
    assert voice() == good


def test_a_recording_of_a_phrase_that_cannot_be_traced_is_given_to_another(page, api, ben):
    api.post(f"{ben}/phrases", data={"text": "watr"})
    page.goto("#phrases")
    press(page, "Voice: watr")
    record(page)
    api.patch(f"{ben}/phrases", params={"text": "watr"}, data={"to": "water"})
    set_hidden(page, True)
    expect(status(page)).to_have_text("This recording is not saved yet.")
    set_hidden(page, False)
    press(page, "Save", "water")
    expect(page.locator("#phrase-list")).to_contain_text("water0 takes · recorded voice")


def test_the_microphone_announces_its_limit(page, ben):
    page.clock.install()
    page.goto("#phrases")
    press(page, "Voice: I am cold")
    record(page)
    expect(status(page)).to_have_text("Recording. It stops by itself after 25 seconds.")
    page.clock.fast_forward(25_000)
    expect(status(page)).to_contain_text("The microphone stopped at the limit of 25 seconds.")
    press(page, "Discard…", "Discard it")
    expect(button(page, "Start recording")).to_be_focused()
