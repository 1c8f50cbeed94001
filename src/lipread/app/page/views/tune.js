// Tune to my face: record the prompts, tune in the background, and see what it gained.

import { LOST, call, pathOf } from "../parts/api.js";
import { ask } from "../parts/dialogs.js";
import { $, button, count, el, fill, guarded, sentence, setText } from "../parts/dom.js";
import { record } from "../parts/recorder.js";
import { rememberSource, state } from "../parts/state.js";
import { GRACE, undoable } from "../parts/undo.js";

const POLL = 1500; // milliseconds

let tuning, showing, timer;

const path = (part = "") => pathOf(state.person, `tuning${part}`);

export const needsPerson = true;

export function enter(signal) {
  showing = signal;
  signal.addEventListener("abort", () => clearTimeout(timer));
  return load();
}

export function forgetPerson() {
  for (const id of ["tune-count", "prompts", "tune-state", "tune-outcome"]) fill($(id));
  $("tune-use").hidden = $("tune-erase").hidden = true;
}

async function load() {
  clearTimeout(timer);
  tuning = await call("GET", path(), undefined, showing);
  show();
  if (tuning.running) timer = setTimeout(poll, POLL);
}

function poll() {
  load().catch((error) => {
    if (error.name === "AbortError") return;
    setText($("tune-state"), error.message);
    if (error.message === LOST) timer = setTimeout(poll, POLL);
  });
}

/** The advised sentences, and more only once those have not been enough. */
function offered() {
  const { prompts, advised, outcome } = tuning;
  return outcome?.refusal ? prompts : prompts.filter((prompt, index) => index < advised || prompt.recorded);
}

function show() {
  const { installed, enough, running, outcome, model } = tuning;
  const prompts = offered();
  const done = prompts.filter((prompt) => prompt.recorded).length;
  [$("tune-missing").hidden, $("tune-steps").hidden] = [installed, !installed];
  $("tune-count").textContent = `${done} of ${prompts.length} recorded`;
  Object.assign($("tune-progress"), { max: prompts.length, value: done });
  Object.assign($("tune-record"), { textContent: done ? "Record the rest" : "Start recording", hidden: done === prompts.length, disabled: running });
  fill($("prompts"), prompts.map((prompt) => el("li", {}, button(prompt.text, () => recordAll([prompt]), {
    className: `quiet ${prompt.recorded ? "recorded" : ""}`,
    disabled: running,
    "aria-label": `${prompt.recorded ? "Record again" : "Record"}: ${prompt.text}`,
    "data-key": prompt.text,
  }))));
  setText($("tune-state"), running
    ? "Tuning takes a few minutes. You can use the other pages meanwhile."
    : `It needs at least ${enough} sentences, and does better with all. The recordings are erased once it has worked.`);
  Object.assign($("tune-start"), { disabled: done < enough, hidden: running });
  $("tune-busy").hidden = $("tune-stop").hidden = !running;
  $("tune-use").hidden = !model;
  $("tune-erase").hidden = !model && !done && !outcome;
  fill($("tune-outcome"), outcome && !running ? described(outcome) : el("p", { className: "lead" }, "The result appears here."));
}

function described({ refusal, before, after, held_out, left_out }) {
  const figure = (name, rate) => el("p", {}, `${name} `, el("strong", {}, `${Math.round(rate * 100)}% `), "of words wrong");
  return [
    held_out > 0 && el("div", { className: "figures" }, figure("Before", before), figure("After", after)),
    held_out > 0 && el("p", { className: "hint" }, `On ${count(held_out, "sentence")} of yours that it did not learn from. So few give only a rough figure.`),
    refusal ? el("p", { className: "warning" }, sentence(`no new model was kept: ${refusal}`)) : el("p", {}, tuning.model ? "The tuned model is ready." : "The tuned model is damaged. Tune it again."),
    ...left_out.map((cause) => el("p", { className: "hint" }, sentence(`left out ${cause}`))),
  ];
}

async function recordAll(prompts) {
  const recordings = path("/recordings");
  await record(prompts, ({ text }, file) => call("POST", recordings, { file, text })).finally(load);
}

$("tune-record").onclick = guarded(() => recordAll(offered().filter((prompt) => !prompt.recorded)));
$("tune-start").onclick = guarded(() => call("POST", path()).then(load).then(() => $("tune-stop").focus()));
$("tune-stop").onclick = guarded(() => call("DELETE", path("/run")).then(load));
$("tune-use").onclick = () => rememberSource(tuning.model);
$("tune-erase").onclick = guarded(async () => {
  const erase = () => undoable((send) => send("DELETE", path()).then(() => "The tuning was erased."));
  const loss = `The recorded sentences and the tuned model will be erased. The phrases stay. ${GRACE}`;
  if (await ask("Erase the tuning?", loss, [["Erase", erase, "danger"]])) await load();
});
