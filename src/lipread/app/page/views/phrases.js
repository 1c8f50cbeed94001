// A person's phrases: listing them, recording their takes and voices, and seeing what gets confused.

import { call, pathOf } from "../parts/api.js";
import { addTake, askWhichItIs, isSame, labelOf, phrasesOf, quoted } from "../parts/book.js";
import { ask } from "../parts/dialogs.js";
import { $, button, count, el, fill, guarded, sentence } from "../parts/dom.js";
import { languageName, offerLanguages, tagOf } from "../parts/languages.js";
import { record } from "../parts/recorder.js";
import { rememberSource, state } from "../parts/state.js";
import { GRACE, undoable } from "../parts/undo.js";
import { BOOK } from "./live.js";
import { deleteVoice, draftOf, editVoice } from "./voices.js";

const ADVISED = 3; // takes of each phrase
const NO_FINDINGS = { odd: [], damaged: [], notes: [] };

let phrases = [];
let findings = NO_FINDINGS; // `pairs` of phrases that look alike, `odd` and `damaged` takes, and `notes` on the damage
let showing; // the view's signal
let reviewed; // the list that was last sent for review, as JSON
let drawn; // what the list shows, as JSON

const path = (...details) => pathOf(state.person, ...details);

/** The list is fetched anew after each dialog, which may have changed it or found it stale. */
const reloading = (action) => () => action().finally(load);

export const needsPerson = true;

export async function enter(signal) {
  [showing, reviewed] = [signal, undefined];
  const [starters] = await Promise.all([call("GET", "v1/starters", undefined, signal), load()]);
  if (!$("starters").children.length) fill($("starters"), starters.map(starterRow));
}

export function forgetPerson() {
  [phrases, findings, drawn] = [[], NO_FINDINGS, undefined];
  for (const id of ["phrase-list", "confusions"]) fill($(id));
  $("record-all").hidden = $("use-phrases").hidden = true;
}

async function load() {
  phrases = await phrasesOf(state.person, showing);
  show();
  if (JSON.stringify(phrases) !== reviewed) review();
}

/** Both checks read the whole book, so they go one at a time. A failure only leaves its findings out. */
async function review() {
  const [signal, { person }] = [showing, state];
  const list = (reviewed = JSON.stringify(phrases));
  const fetched = (part) => call("GET", pathOf(person, part), undefined, signal).catch(() => {});
  const [confusions, damage] = [await fetched("confusions"), await fetched("damage")];
  if (signal.aborted || list !== reviewed) return;
  findings = { pairs: confusions?.pairs, odd: confusions?.odd_takes ?? [], damaged: damage?.takes ?? [], notes: damage?.notes ?? [] };
  showFindings();
  show();
}

/** Leaves an unchanged list alone, since replacing a button drops a press on it. */
function show() {
  const content = JSON.stringify([phrases, findings.odd, findings.damaged, phrases.map((phrase) => Boolean(draftOf(phrase)))]);
  if (content === drawn) return;
  drawn = content;
  const empty = el("li", { className: "lead" }, "No phrases yet. Type your own, or pick a starter list.");
  fill($("phrase-list"), phrases.length ? phrases.map(row) : empty);
  const lacking = missingTakes().length;
  $("record-all").textContent = lacking ? `Record ${count(lacking, "take")}` : "Record one more of each";
  $("record-all").hidden = !phrases.length;
  $("use-phrases").hidden = !phrases.some((phrase) => phrase.takes.length);
}

function showFindings() {
  const { pairs, notes } = findings;
  const odd = phrases.flatMap((phrase) =>
    phrase.takes.flatMap((take, index) => (findings.odd.includes(take) ? `Take ${index + 1} of ${quoted(phrase)}` : [])));
  const warnings = [
    ...notes.map(sentence),
    ...(pairs ?? []).map(([a, b]) => `${quoted(a)} and ${quoted(b)} look the same on the lips. Reword one, and record it again.`),
    ...odd.map((take) => `${take} is unlike the others. Replay it, and delete it if it went wrong.`),
  ];
  const isClear = pairs && !warnings.length && phrases.filter((phrase) => phrase.takes.length).length > 1;
  fill($("confusions"),
    warnings.map((text) => el("p", { className: "warning" }, text)),
    isClear && el("p", { className: "hint" }, "✓ None of the recorded phrases get confused with each other."));
}

function row(phrase) {
  const control = (text, action, label = text, className = "quiet") =>
    button(text, reloading(action), { className, "aria-label": `${label}: ${phrase.text}`, "data-key": `${label} ${phrase.text}` });
  const takeControl = (take, index) => {
    const [number, isDamaged] = [index + 1, findings.damaged.includes(take)];
    const className = isDamaged ? "damaged" : findings.odd.includes(take) ? "odd" : "";
    return control(String(number), () => replay(phrase, take, number, isDamaged), `${isDamaged ? "Damaged" : "Replay"} take ${number}`, className);
  };
  const facts = [languageName(phrase.language), count(phrase.takes.length, "take"), phrase.voice && "recorded voice", draftOf(phrase) && "new voice not saved yet"];
  return el("li", {},
    el("div", { className: "grow" },
      el("p", { className: "phrase" }, labelOf(phrase)),
      el("p", { className: "hint" }, facts.filter(Boolean).join(" · "))),
    el("div", { className: "row takes" }, phrase.takes.map(takeControl)),
    el("div", { className: "row actions" },
      control("Record", () => recordTakes([phrase])),
      control("Voice", () => editVoice(phrase)),
      control("Edit", () => edit(phrase))));
}

function starterRow({ name, language, phrases: text }) {
  const title = name[0].toUpperCase() + name.slice(1);
  const add = () => undoable((send) => send("POST", path("phrases"), { text, language }).then(() => `The ${title} list was added.`));
  const confirm = () => ask(`Add the ${title} list?`, el("p", { lang: language }, text.join(" · ")), [[`Add ${count(text.length, "phrase")}`, add]]);
  return el("li", {},
    el("div", { className: "grow" },
      el("p", { className: "phrase" }, `${title} (${text.length})`),
      el("p", { className: "hint", lang: language }, `${text.slice(0, 3).join(" · ")} …`)),
    button("Add", reloading(confirm), { "aria-label": `Add the ${title} list` }));
}

/** In rounds, since takes that are made one after another are too alike. */
function missingTakes() {
  return Array.from({ length: ADVISED }, (_, round) => phrases.filter((phrase) => phrase.takes.length <= round)).flat();
}

function recordTakes(prompts) {
  const { person } = state;
  return record(prompts, async (phrase, file) => {
    const { take } = await addTake(person, phrase, file, askWhichItIs(phrase));
    phrase.takes.push(take); // by which a later rename can be followed
  });
}

function replay(phrase, take, number, isDamaged) {
  const name = `${number} of ${quoted(phrase)}`;
  const body = isDamaged
    ? "This take is damaged and cannot be played. Delete it, and record another."
    : el("video", { className: "replay", src: path(`takes/${take}`), autoplay: true, loop: true, muted: true, controls: true, playsInline: true });
  const remove = () => undoable((send) => send("DELETE", path(`takes/${take}`)).then(() => `Take ${name} was deleted.`));
  const confirm = () => ask(`Delete take ${name}?`, GRACE, [["Delete it", remove, "danger"]]);
  return ask(`Take ${name}`, body, [["Delete this take…", confirm, "danger"]], "Close");
}

/** As the server compares phrases: letter case and spacing are free. */
const folded = (text) => text.normalize().trim().split(/\s+/).join(" ").toUpperCase().toLowerCase();

async function edit(phrase) {
  offerLanguages();
  const text = el("input", { value: phrase.text, dir: "auto" });
  const shown = languageName(phrase.language);
  const language = el("input", { value: shown });
  language.setAttribute("list", "languages");
  let reworded; // the phrase, if its voice now says something else

  async function store() {
    const [to, tag] = [text.value, language.value === shown ? phrase.language : tagOf(language.value).toLowerCase().replaceAll("_", "-")];
    const isNamed = (other) => folded(other.text) === folded(to);
    const twin = (await phrasesOf(state.person)).find((other) => !isSame(other, phrase) && isNamed(other) && other.language === tag);
    if (twin) return confirmJoining(phrase, twin, () => rename(phrase, to, tag));
    const renamed = await rename(phrase, to, tag);
    if (phrase.voice && !isNamed(phrase) && !renamed.note) reworded = renamed;
  }

  await ask("Edit the phrase", [
    el("label", {}, "Text", text),
    el("label", {}, "Language", language),
    el("p", { className: "hint" }, "Its takes stay as they are. To mouth it in other words, erase it and add a new phrase."),
  ], [["Save", store], ["Erase…", () => confirmErasing(phrase), "quiet danger"]]);
  if (!reworded) return;
  const effect = `The recording still says ${quoted(phrase)}. Keep it only if that fits the new text.`;
  await ask("Keep the recorded voice?", effect, [["Delete it", () => deleteVoice(reworded), "danger"]], "Keep it");
}

/** Gives the new `text` and `language`, and a `note` if it joined another phrase. */
async function rename(phrase, to, tag) {
  let renamed;
  await undoable(async (send) => {
    renamed = await send("PATCH", path("phrases", phrase), { to, tag });
    return renamed.note && sentence(renamed.note);
  });
  const draft = draftOf(phrase);
  if (draft) draft.phrase = { ...phrase, ...renamed };
  return renamed;
}

function confirmJoining(phrase, twin, join) {
  const voice = twin.voice ? `, and its recorded voice will give way to that of ${quoted(twin)}` : ", which will also take over its recorded voice";
  const effect = `The takes of ${quoted(phrase)} will count as ${quoted(twin)}${phrase.voice ? voice : ""}.`;
  return ask(`${quoted(twin)} is already a phrase`, effect, [["Join them", join, "danger"]]);
}

function confirmErasing(phrase) {
  const parts = [phrase.takes.length && count(phrase.takes.length, "take"), phrase.voice && "recorded voice"].filter(Boolean);
  const loss = `${quoted(phrase)} will be erased${parts.length ? `, with its ${parts.join(" and its ")}` : ""}. ${GRACE}`;
  const erase = () => undoable((send) => send("DELETE", path("phrases", phrase)).then(() => `${quoted(phrase)} was erased.`));
  return ask("Erase the phrase?", loss, [["Erase", erase, "danger"]]);
}

$("record-all").onclick = guarded(reloading(() => recordTakes(missingTakes().length ? missingTakes() : phrases)));
$("use-phrases").onclick = () => rememberSource(BOOK);
$("add-phrases").addEventListener("focusin", offerLanguages);
$("add-phrases").onsubmit = guarded(async ({ target: { elements } }) => {
  const text = elements.text.value.split("\n").filter((line) => line.trim());
  if (!text.length) throw new Error("Type a phrase first.");
  await call("POST", path("phrases"), { text, language: tagOf(elements.language.value) });
  elements.text.value = "";
  await load();
});
