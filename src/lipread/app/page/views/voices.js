// The dialog in which a phrase's voice is recorded, heard, saved and deleted.

import { call, pathOf } from "../parts/api.js";
import { askWhichItIs, followingRename, isSame, phrasesOf, quoted, sharesTake } from "../parts/book.js";
import { ask, closeAround } from "../parts/dialogs.js";
import { button, el, fill } from "../parts/dom.js";
import { state } from "../parts/state.js";
import { GRACE, undoable } from "../parts/undo.js";
import { LONGEST_VOICE, hush, playSound, recordVoice, say } from "../parts/voice.js";

const drafts = new Set(); // recordings that are not saved, each with its `person`, `phrase` and `sound`

export const draftOf = (phrase, person = state.person) =>
  [...drafts].findLast((draft) => draft.person.id === person.id && (isSame(draft.phrase, phrase) || sharesTake(draft.phrase, phrase)));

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
        main("Save", () => save(draft)),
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

  async function save(draft) {
    if (!(await followingRename(person, phrase, (current) => putVoice(current, draft), askWhichItIs(phrase)))) return;
    drafts.delete(draft);
    close();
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

/** Gives whether it was stored. It looks for an old voice anew, since Undo or another tab may have added one. */
async function putVoice(phrase, draft) {
  const put = (send) => send("PUT", pathOf(draft.person, "voice", phrase), { file: draft.sound });
  const hasVoice = (await phrasesOf(draft.person)).some((each) => isSame(each, phrase) && each.voice);
  if (!hasVoice) return put(call).then(() => true);
  const replace = (send) => put(send).then(() => `The voice for ${quoted(phrase)} was replaced.`);
  return ask("Replace the recorded voice?", GRACE, [["Replace it", () => undoable(replace, { onUndone: () => drafts.add(draft) }), "danger"]]);
}

export const deleteVoice = (phrase) =>
  undoable((send) => send("DELETE", pathOf(state.person, "voice", phrase)).then(() => `The voice for ${quoted(phrase)} was deleted.`));
