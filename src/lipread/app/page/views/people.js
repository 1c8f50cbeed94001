// The dialog in which people are switched, added, renamed, backed up, restored and erased.

import { blobOf, call, pathOf } from "../parts/api.js";
import { $, ask, button, el, fill, guarded, save } from "../parts/dom.js";
import { choose, refresh, state } from "../parts/state.js";

const dialog = $("people");

async function list() {
  await refresh();
  fill($("people-list"), state.people.map(row));
}

function row(person) {
  const control = (text, action, className = "quiet") =>
    button(text, () => action(person), { className, "aria-label": `${text}: ${person.name}`, "data-key": text + person.id });
  return el("li", {},
    el("bdi", { className: "phrase grow" }, person.name),
    el("div", { className: "row actions" },
      person === state.person ? el("span", { className: "name" }, "In use") : control("Switch", pick, ""),
      control("Back up", backUp),
      control("Rename", rename),
      control("Erase", erase, "quiet danger")));
}

function pick(person) {
  dialog.close();
  choose(person);
}

async function backUp(person) {
  save(await blobOf("GET", pathOf(person, "backup")), `${person.name}.lipbook`);
}

function rename(person) {
  const name = el("input", { value: person.name, maxLength: 60 });
  const store = async () => {
    await call("PATCH", pathOf(person), { name: name.value });
    if (person.id === state.person?.id) choose(person);
    await list();
  };
  return ask("Rename", el("label", {}, "Name", name), [["Save", store]]);
}

function erase(person) {
  const loss = el("p", {}, "Their phrases, takes, recorded voices and tuned model will be erased for good. A backup can bring back all but the tuned model.");
  const remove = async () => {
    await call("DELETE", pathOf(person));
    if (person.id === state.person?.id) choose(undefined);
    await list();
  };
  return ask(`Erase ${person.name}?`, loss, [["Erase", remove, "danger"]]);
}

const add = guarded(async ({ target: form }) => {
  pick(await call("POST", "v1/people", { name: form.elements.name.value }));
  form.reset();
});

$("add-person").onsubmit = $("welcome").onsubmit = add;
$("who").onclick = $("welcome-people").onclick = guarded(async () => {
  await list();
  dialog.showModal();
});
$("restore").onclick = () => $("backup-file").click();
$("backup-file").onchange = guarded(async ({ target }) => {
  const [backup] = target.files;
  target.value = "";
  if (!backup) return;
  pick(await call("POST", "v1/people", { backup, name: target.form.elements.name.value }));
  target.form.reset();
});
