// A person's phrases: listing them, recording their takes and voices, and seeing what gets confused.

import { isSame } from "../parts/answer.js";
import { call, pathOf } from "../parts/api.js";
import { $, ask, button, count, el, fill, guarded } from "../parts/dom.js";
import { languageName, offerLanguages, tagOf } from "../parts/languages.js";
import { record } from "../parts/recorder.js";
import { rememberSource, state } from "../parts/state.js";
import { recordVoice, say } from "../parts/voice.js";
import { BOOK } from "./live.js";

const ADVISED = 3; // takes of each phrase

let phrases = [];
let oddTakes = [];
let loading;

const path = (...details) => pathOf(state.person, ...details);
const quoted = (phrase) => `“${phrase.text}”`;

export const needsPerson = true;

export async function enter(signal) {
  [phrases, oddTakes] = [[], []];
  for (const id of ["phrase-list", "confusions"]) fill($(id));
  signal.addEventListener("abort", () => loading?.abort());
  const [starters] = await Promise.all([call("GET", "v1/starters", undefined, signal), load()]);
  fill($("starters"), starters.map(starterRow));
}

async function load() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  phrases = await call("GET", path("phrases"), undefined, signal);
  show();
  call("GET", path("confusions"), undefined, signal).then(showConfusions, () => fill($("confusions")));
}

async function change(...details) {
  await call(...details);
  await load();
}

function show() {
  const empty = el("li", { className: "lead" }, "No phrases yet. Type your own, or pick a starter list.");
  fill($("phrase-list"), phrases.length ? phrases.map(row) : empty);
  const lacking = missingTakes().length;
  $("record-all").textContent = lacking ? `Record ${count(lacking, "take")}` : "Record one more of each";
  $("record-all").hidden = !phrases.length;
  $("use-phrases").hidden = !phrases.some((phrase) => phrase.takes.length);
}

function showConfusions({ pairs, odd_takes }) {
  oddTakes = odd_takes;
  const warning = (text) => el("p", { className: "warning" }, text);
  const odd = phrases.flatMap((phrase) =>
    phrase.takes.flatMap((take, index) => (oddTakes.includes(take) ? `Take ${index + 1} of ${quoted(phrase)}` : [])));
  const isClear = !pairs.length && !odd.length && phrases.filter((phrase) => phrase.takes.length).length > 1;
  fill($("confusions"),
    pairs.map(([a, b]) => warning(`${quoted(a)} and ${quoted(b)} look the same on the lips. Reword one, and record it again.`)),
    odd.map((take) => warning(`${take} is unlike the others. Replay it, and delete it if it went wrong.`)),
    isClear && el("p", { className: "hint" }, "✓ None of the recorded phrases get confused with each other."));
  show();
}

function row(phrase) {
  const control = (text, action, label = text, className = "quiet") =>
    button(text, action, { className, "aria-label": `${label}: ${phrase.text}`, "data-key": `${label} ${phrase.text}` });
  const facts = [languageName(phrase.language), count(phrase.takes.length, "take"), phrase.voice && "recorded voice"];
  return el("li", {},
    el("div", { className: "grow" },
      el("p", { className: "phrase" }, el("bdi", { lang: phrase.language }, phrase.text)),
      el("p", { className: "hint" }, facts.filter(Boolean).join(" · "))),
    el("div", { className: "row takes" }, phrase.takes.map((take, index) =>
      control(String(index + 1), () => replay(phrase, take, index), `Replay take ${index + 1}`, oddTakes.includes(take) ? "odd" : ""))),
    el("div", { className: "row actions" },
      control("Record", () => recordTakes([phrase])),
      control("Voice", () => editVoice(phrase)),
      control("Edit", () => edit(phrase))));
}

function starterRow({ name, language, phrases: text }) {
  const title = name[0].toUpperCase() + name.slice(1);
  return el("li", {},
    el("div", { className: "grow" },
      el("p", { className: "phrase" }, `${title} (${text.length})`),
      el("p", { className: "hint", lang: language }, `${text.slice(0, 3).join(" · ")} …`)),
    button("Add", () => change("POST", path("phrases"), { text, language }), { "aria-label": `Add the ${title} list` }));
}

/** In rounds, since takes that are made one after another are too alike. */
function missingTakes() {
  return Array.from({ length: ADVISED }, (_, round) => phrases.filter((phrase) => phrase.takes.length <= round)).flat();
}

async function recordTakes(prompts) {
  const takes = path("takes");
  await record(prompts, ({ text, language }, file) => call("POST", takes, { file, text, language })).finally(load);
}

function replay(phrase, take, index) {
  const video = el("video", { className: "replay", src: path(`takes/${take}`), autoplay: true, loop: true, muted: true, controls: true, playsInline: true });
  const remove = () => change("DELETE", path(`takes/${take}`));
  return ask(`Take ${index + 1} of ${quoted(phrase)}`, video, [["Delete this take", remove, "danger"]], "Close").then(() => video.remove());
}

async function edit(phrase) {
  offerLanguages();
  const text = el("input", { value: phrase.text, dir: "auto" });
  const shown = languageName(phrase.language);
  const language = el("input", { value: shown });
  language.setAttribute("list", "languages");
  let next; // a question that the choice leads to
  async function rename() {
    const [to, tag] = [text.value.trim(), language.value === shown ? phrase.language : tagOf(language.value)];
    const store = async () => {
      const renamed = await call("PATCH", path("phrases", phrase), { to, tag });
      await load();
      return renamed;
    };
    const isNamed = (other) => other.text.toLowerCase() === to.split(/\s+/).join(" ").toLowerCase();
    const twin = phrases.find((other) => !isSame(other, phrase) && isNamed(other) && other.language === tag);
    if (twin) next = () => confirmJoining(phrase, twin, store);
    else if (phrase.voice && !isNamed(phrase)) next = () => askAboutVoice(phrase, store);
    else await store();
  }
  await ask("Edit the phrase", [
    el("label", {}, "Text", text),
    el("label", {}, "Language", language),
    el("p", { className: "hint" }, "Its takes stay as they are. To mouth it in other words, erase it and add a new phrase."),
  ], [["Save", rename], ["Erase…", () => (next = () => confirmErasing(phrase)), "quiet danger"]]);
  await next?.();
}

function confirmJoining(phrase, twin, join) {
  const voice = phrase.voice ? ", and its recorded voice will be erased" : "";
  const effect = el("p", {}, `The takes of ${quoted(phrase)} will count as ${quoted(twin)}${voice}.`);
  return ask(`${quoted(twin)} is already a phrase`, effect, [["Join them", join, "danger"]]);
}

function askAboutVoice(phrase, rename) {
  const drop = async () => change("DELETE", path("voice", await rename()));
  const effect = el("p", {}, `The recording still says ${quoted(phrase)}. Keep it only if that fits the new text.`);
  return ask("Keep the recorded voice?", effect, [["Delete it", drop, "danger"], ["Keep it", rename, ""]]);
}

function confirmErasing(phrase) {
  const loss = el("p", {}, `${quoted(phrase)} and its ${count(phrase.takes.length, "take")} will be erased for good.`);
  return ask("Erase the phrase?", loss, [["Erase", () => change("DELETE", path("phrases", phrase)), "danger"]]);
}

async function editVoice(phrase) {
  const address = path("voice", phrase);
  let stop;
  const toggle = button("Start recording", async () => {
    if (!stop) {
      toggle.disabled = true;
      stop = await recordVoice().finally(() => (toggle.disabled = false));
      if (!toggle.isConnected || !$("ask").open) return stop();
      toggle.textContent = "Stop and save";
      return toggle.focus();
    }
    const sound = stop();
    [stop, toggle.textContent] = [undefined, "Start recording"];
    await change("PUT", address, { file: await sound });
    $("ask").close();
  }, { className: "primary" });
  const listen = button("Listen", () => say(phrase, state.person));
  const remove = phrase.voice && button("Delete the recording", () => change("DELETE", address).then(() => $("ask").close()), { className: "danger" });
  await ask(`The voice for ${quoted(phrase)}`, [
    el("p", {}, "A carer, friend or relative can record the phrase. Without that, it is said by this device’s own offline voice, if it has one for the language."),
    el("div", { className: "row" }, toggle, listen, remove),
  ], [], "Close");
  stop?.();
}

$("record-all").onclick = guarded(() => recordTakes(missingTakes().length ? missingTakes() : phrases));
$("use-phrases").onclick = () => rememberSource(BOOK);
$("add-phrases").addEventListener("focusin", offerLanguages);
$("add-phrases").onsubmit = guarded(async ({ target: { elements } }) => {
  const text = elements.text.value.split("\n").filter((line) => line.trim());
  if (!text.length) throw new Error("Type a phrase first.");
  await change("POST", path("phrases"), { text, language: tagOf(elements.language.value) });
  elements.text.value = "";
});
