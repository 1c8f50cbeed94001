// The dialog that prompts a person through takes, with a countdown before each.

import { ask, closing } from "./dialogs.js";
import { $, sentence, sleep } from "./dom.js";
import { Stage } from "./stage.js";

const TICK = 700; // milliseconds
const PATIENCE = 20_000; // milliseconds, for a clear view and then for a take
const BAD_TAKE = [400, 413]; // statuses that sending it again would not mend

const stage = new Stage($("recorder-stage"));
const [dialog, go, skip] = ["recorder", "recorder-go", "recorder-skip"].map($);

/** Has each prompt mouthed, and calls `keep(prompt, video)`. It ends when the dialog is closed. */
export async function record(prompts, keep) {
  const open = new AbortController();
  let index = 0;
  let run; // while it is going through the prompts
  let unsent; // a take of the current prompt, until it has been kept or refused
  let saving; // while that take is on its way

  function show(label) {
    const prompt = prompts[index];
    $("recorder-step").textContent = `${index + 1} of ${prompts.length}. Mouth this:`;
    Object.assign($("recorder-prompt"), { textContent: prompt.text, lang: prompt.language ?? "" });
    go.textContent = unsent && !saving ? "Save it again" : label;
    [skip.hidden, skip.disabled] = [index + 1 === prompts.length, Boolean(unsent)];
  }

  function halt(label, status = "", hasFailed = false) {
    run?.abort();
    run = undefined;
    stage.rest();
    tell(status, "", hasFailed);
    index < prompts.length ? show(label) : dialog.close();
  }

  async function save() {
    try {
      await keep(prompts[index], unsent);
      [index, unsent] = [index + 1, undefined];
    } catch (error) {
      if (BAD_TAKE.includes(error.status)) unsent = undefined;
      throw error;
    } finally {
      saving = undefined;
    }
  }

  async function proceed() {
    const { signal } = (run = new AbortController());
    try {
      while (index < prompts.length) {
        show("Pause");
        unsent ??= await film(signal);
        const prompt = prompts[index];
        const { text } = prompt;
        saving ??= save();
        show("Pause");
        tell("Saving…");
        await saving;
        if (signal.aborted) return run || open.signal.aborted || halt("Continue", "Saved");
        tell(prompt.text === text ? "Saved" : `Saved under its new name, “${prompt.text}”`, "✓");
        await sleep(TICK, signal);
      }
      dialog.close();
    } catch (error) {
      if (error.name !== "AbortError" && !open.signal.aborted) halt("Try again", error.message, true);
    }
  }

  /** Only a press starts it again, since someone else may be at the camera by then. */
  function interrupt() {
    if (run) halt("Continue", document.hidden ? "Paused, because the page was hidden." : "Paused, because the picture was lost.", true);
  }

  go.onclick = () => (run ? halt("Continue") : proceed());
  skip.onclick = () => {
    index += 1;
    halt("Continue");
  };
  stage.addEventListener("lost", interrupt, { signal: open.signal });
  document.addEventListener("visibilitychange", interrupt, { signal: open.signal });
  halt("Start", "Keep your lips at rest before and after.");
  dialog.showModal();
  stage.start({ read: false });
  await closing(dialog);
  open.abort();
  run?.abort();
  stage.stop();
  const failure = await saving?.catch((error) => error);
  if (unsent) await ask("A take was not saved", `It is of “${prompts[index].text}”.`, [["Save it now", () => unsent && save()]], "Discard it");
  else if (failure) throw new Error(`The last take was not kept. ${failure.message}`);
}

async function film(signal) {
  tell("Waiting for a clear view of the mouth…");
  for (const deadline = performance.now() + PATIENCE; !stage.isReadable; await sleep(100, signal)) {
    if (performance.now() > deadline) throw new Error("No mouth came into view.");
  }
  for (const number of ["3", "2", "1"]) {
    tell(number, number);
    await sleep(TICK, signal);
  }
  tell("Mouth it now", "Now");
  stage.listen();
  const { start, end } = await wholeUtterance(signal);
  stage.rest();
  return stage.camera.clip(start, end);
}

function wholeUtterance(signal) {
  const over = new AbortController();
  return new Promise((resolve, reject) => {
    const on = (type, handle) => stage.addEventListener(type, handle, { signal: over.signal });
    on("reading", ({ detail }) => {
      if (detail.final && detail.reason) tell(`${sentence(detail.reason)} Mouth it again.`, "Again");
      else if (detail.final) resolve(detail);
    });
    sleep(PATIENCE, signal).then(() => reject(new Error("No whole take was seen.")), reject);
  }).finally(() => over.abort());
}

function tell(status, cue = "", hasFailed = false) {
  Object.assign($("recorder-status"), { textContent: status, className: hasFailed ? "failed" : status === cue ? "cued" : "" });
  stage.cue.textContent = cue;
}
