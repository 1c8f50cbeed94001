// The dialog in which a phrase's voice is recorded, heard, saved and deleted.

import { call, pathOf } from "../parts/api.js";
import { askWhichItIs, followingRename, isSame, quoted, sharesTake } from "../parts/book.js";
import { ask, closeAround } from "../parts/dialogs.js";
import { button, el, fill } from "../parts/dom.js";
import { state } from "../parts/state.js";
import { GRACE, undoable } from "../parts/undo.js";
import { LONGEST_VOICE, hush, playSound, recordVoice, say } from "../parts/voice.js";

const drafts = new Set(); // recordings that are not saved, each with its `person`, `phrase` and `sound`

export const draftOf = (phrase, person = state.person) =>
  [...drafts].find((draft) => draft.person.id === person.id && (isSame(draft.phrase, phrase) || sharesTake(draft.phrase, phrase)));

export async function editVoice(phrase) {
  const { person } = state;
  const [status, row] = [el("p", { role: "status" }), el("div", { className: "row" })];
  const meter = el("progress", { max: LONGEST_VOICE, hidden: true, "aria-label": "Time used" });
  let microphone, recording; // while it records: what stops it, and what ends once the draft is kept

  function show(news = "") {
    const draft = draftOf(phrase, person);
    const main = (text, action) => button(text, action, { className: "primary", "data-key": "main" });
    meter.hidden = !microphone;
    if (microphone) {
      status.textContent = `Recording. It stops by itself after ${LONGEST_VOICE} seconds.`;
      fill(row, main("Stop", () => microphone.abort()));
    } else if (draft) {
      status.textContent = `${news} This recording is not saved yet.`.trim();
      fill(row,
        phrase.voice ? main("Save…", () => confirmReplacing(draft)) : main("Save", () => save(draft, call).then(close)),
        button("Listen", () => playSound(draft.sound)),
        button("Discard…", () => confirmDiscarding(draft), { className: "danger" }));
    } else {
      status.textContent = `A recording can last up to ${LONGEST_VOICE} seconds.`;
      fill(row,
        main("Start recording", () => (recording = record())),
        button("Listen", () => say(phrase, person)),
        phrase.voice && button("Delete the voice…", confirmDeleting, { className: "danger" }));
    }
  }

  async function record() {
    hush();
    microphone = new AbortController();
    try {
      const { sound, hasHitLimit } = await recordVoice(microphone.signal, show, (seconds) => (meter.value = seconds));
      if (sound.size) drafts.add({ person, phrase, sound });
      microphone = undefined;
      show(hasHitLimit ? `The microphone stopped at the limit of ${LONGEST_VOICE} seconds.` : "");
    } finally {
      microphone = undefined;
    }
  }

  async function save(draft, send) {
    const put = (current) => send("PUT", pathOf(person, "voice", current), { file: draft.sound });
    await followingRename(person, phrase, put, askWhichItIs(phrase));
    drafts.delete(draft);
  }

  async function confirmReplacing(draft) {
    const replace = (send) => save(draft, send).then(() => `The voice for ${quoted(phrase)} was replaced.`);
    const action = () => undoable(replace, { onUndone: () => drafts.add(draft) });
    if (await ask("Replace the recorded voice?", GRACE, [["Replace it", action, "danger"]])) close();
  }

  async function confirmDiscarding(draft) {
    if (!(await ask("Discard the new recording?", "It has not been saved.", [["Discard it", () => drafts.delete(draft), "danger"]]))) return;
    show();
    row.firstChild.focus();
  }

  async function confirmDeleting() {
    if (await ask("Delete the recorded voice?", GRACE, [["Delete it", () => deleteVoice(phrase), "danger"]])) close();
  }

  const close = () => closeAround(row);
  const about = "A carer, friend or relative can record the phrase. Without that, it is said by this device’s own offline voice, if it has one for the language.";
  show();
  await ask(`The voice for ${quoted(phrase)}`, [el("p", { className: "hint" }, about), status, meter, row], [], "Close");
  hush();
  microphone?.abort();
  await recording?.catch(() => {}); // its button reports the failure
}

export const deleteVoice = (phrase) =>
  undoable((send) => send("DELETE", pathOf(state.person, "voice", phrase)).then(() => `The voice for ${quoted(phrase)} was deleted.`));
