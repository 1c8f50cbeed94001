// The dialog in which people are switched, added, renamed, backed up, restored and erased.

import { blobIn, call, pathOf, request } from "../parts/api.js";
import { ask } from "../parts/dialogs.js";
import { $, button, el, fill, guarded, reported, save, sentence } from "../parts/dom.js";
import { choose, redraw, refresh, state } from "../parts/state.js";
import { GRACE, undoable } from "../parts/undo.js";

const dialog = $("people");

const isChosen = (person) => person?.id === state.person?.id;
const paragraphs = (notes) => notes.map((note) => el("p", {}, sentence(note)));

async function list() {
  const before = state.person;
  await refresh();
  fill($("people-list"), state.people.map(row));
  if (!isChosen(before)) redraw();
}

function row(person) {
  const control = (text, action, className = "quiet") =>
    button(text, () => action(person), { className, "aria-label": `${text}: ${person.name}`, "data-key": text + person.id });
  return el("li", {},
    el("bdi", { className: "phrase grow" }, person.name),
    el("div", { className: "row actions" },
      isChosen(person) ? el("span", { className: "name" }, "In use") : control("Switch", pick, ""),
      control("Back up", backUp),
      control("Rename", rename),
      control("Erase", erase, "quiet danger")));
}

function pick(person) {
  dialog.close();
  choose(person);
}

async function backUp(person) {
  const response = await request("GET", pathOf(person, "backup"));
  save(await blobIn(response), `${person.name}.lipbook`);
  if (!Number(response.headers.get("Lipread-Left-Out"))) return;
  const { notes } = await call("GET", pathOf(person, "damage"));
  await ask("The backup leaves out what is damaged", paragraphs(notes), [], "Close");
}

function askForName(title, explanation, value, verb, use) {
  const name = el("input", { value, maxLength: 60 });
  return ask(title, [explanation && el("p", {}, explanation), el("label", {}, "Name", name)], [[verb, () => use(name.value)]]);
}

async function rename(person) {
  if (await askForName("Rename", "", person.name, "Save", (name) => call("PATCH", pathOf(person), { name }))) redraw();
}

async function erase(person) {
  const wasChosen = isChosen(person);
  const onUndone = () => wasChosen && !state.person && choose(person);
  const remove = () => undoable((send) => send("DELETE", pathOf(person)).then(() => `${person.name} was erased.`), { owner: null, onUndone });
  const loss = `Their phrases, takes, recorded voices and tuned model will be erased. ${GRACE} A backup can bring back all but the tuned model.`;
  if (await ask(`Erase ${person.name}?`, loss, [["Erase", remove, "danger"]])) await (wasChosen ? choose(undefined) : list());
}

/** A backup keeps its own name, unless it has none or someone else has it. */
async function restore(backup) {
  let restored;
  const send = async (name) => (restored = await call("POST", "v1/people", { backup, name }));
  await send("").catch((error) => (error.param === "name" ? askForName("Whose backup is this?", error.message, "", "Restore", send) : Promise.reject(error)));
  if (!restored) return;
  pick(restored);
  if (restored.left_out.length) await ask("The damaged parts were not restored", paragraphs(restored.left_out), [], "Close");
}

$("add-person").onsubmit = $("welcome").onsubmit = guarded(async ({ target: form }) => {
  pick(await call("POST", "v1/people", { name: form.elements.name.value }));
  form.reset();
});
$("who").onclick = $("welcome-people").onclick = guarded(async () => {
  await list();
  $("add-person").reset();
  if (!state.isLocked) return dialog.showModal();
  $("unlock").hidden = false;
  $("unlock").elements.token.focus();
});
$("restore").onclick = () => $("backup-file").click();
$("backup-file").onchange = reported(({ target }) => {
  const [backup] = target.files;
  target.value = "";
  return backup && restore(backup);
});
addEventListener("redraw", reported(() => dialog.open && list()));
