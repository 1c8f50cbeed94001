// The dialog that prompts a person through takes, with a countdown before each.

import { $, sentence, sleep } from "./dom.js";
import { Stage } from "./stage.js";

const TICK = 700; // milliseconds
const PATIENCE = 20_000;

const stage = new Stage($("recorder-stage"));
const [dialog, go, skip] = ["recorder", "recorder-go", "recorder-skip"].map($);

/** Has each prompt mouthed, and calls `keep(prompt, video)`. It ends when the dialog is closed. */
export async function record(prompts, keep) {
  let index = 0;
  let run; // while it is going through the prompts
  let unsent; // a take that the server could not be given
  let saving; // until its outcome has been shown

  function show(label) {
    const prompt = prompts[index];
    $("recorder-step").textContent = `${index + 1} of ${prompts.length}. Mouth this:`;
    Object.assign($("recorder-prompt"), { textContent: prompt.text, lang: prompt.language ?? "" });
    [go.textContent, skip.hidden] = [label, index + 1 === prompts.length];
  }

  function halt(label, status = "", hasFailed = false) {
    run?.abort();
    run = undefined;
    stage.rest();
    tell(status, "", hasFailed);
    index < prompts.length ? show(label) : dialog.close();
  }

  async function proceed() {
    const { signal } = (run = new AbortController());
    try {
      await saving?.catch(() => {});
      while (index < prompts.length) {
        show("Pause");
        unsent ??= await film(signal);
        tell("Saving…");
        const [video, next] = [unsent, index + 1];
        unsent = undefined;
        await (saving = keep(prompts[index], video).then(
          () => (index = Math.max(index, next)),
          (error) => {
            if (["lost", "busy"].includes(error.code) && index < next) unsent = video;
            throw error;
          },
        ));
        signal.throwIfAborted();
        tell("Saved", "✓");
        await sleep(TICK, signal);
      }
      dialog.close();
    } catch (error) {
      if (!dialog.open) return;
      saving = undefined;
      if (!signal.aborted) halt(unsent ? "Save it again" : "Try again", error.message, true);
      else if (!run) error.name === "AbortError" ? halt("Continue") : halt("Try again", error.message, true);
    }
  }

  go.onclick = () => (run ? halt("Continue") : proceed());
  skip.onclick = () => {
    [index, unsent] = [index + 1, undefined];
    halt("Continue");
  };
  halt("Start", "Keep your lips at rest before and after.");
  dialog.showModal();
  stage.start({ read: false });
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  run?.abort();
  stage.stop();
  await saving?.catch((error) => {
    throw new Error(`The last take was not kept. ${error.message}`);
  });
}

async function film(signal) {
  tell("Waiting for a clear view of the mouth…");
  while (!stage.isReadable) await sleep(100, signal);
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
    on("lost", () => reject(new Error("The take was interrupted.")));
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
