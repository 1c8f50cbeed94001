// Questions, each in a dialog of its own. One may open over another.

import { $, button, el, fill } from "./dom.js";
import { state } from "./state.js";

export const closing = (dialog) => new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));

/**
 * Shows a dialog, and gives whether one of its `actions` was carried out.
 * They are its buttons: [text, action, class]. One that fails or gives false leaves it open.
 */
export async function ask(title, body, actions = [], cancel = "Cancel") {
  const dialog = $("ask").content.firstElementChild.cloneNode(true);
  const [heading, name, content, row] = ["h2", "[data-name]", ".ask-body", ".ask-buttons"].map((part) => dialog.querySelector(part));
  let running; // an action, until it has ended
  let isDone = false;

  async function carryOut(action) {
    isDone = (await action()) !== false;
    if (isDone) dialog.close();
  }

  const run = (action) => () => (running ??= carryOut(action).finally(() => (running = undefined)));
  const buttons = actions.map(([text, action, className = "primary"]) => button(text, run(action), { className }));
  const isDangerous = actions[0]?.[2]?.includes("danger") ?? false;
  if (buttons[0] && !isDangerous) buttons[0].type = "submit";
  heading.textContent = dialog.ariaLabel = title;
  name.textContent = state.person?.name ?? "";
  fill(content, typeof body === "string" ? el("p", {}, body) : body);
  fill(row, buttons, button(cancel, () => dialog.close(), { autofocus: isDangerous }));
  dialog.onsubmit = (event) => event.preventDefault();
  document.body.append(dialog);
  dialog.showModal();
  await closing(dialog);
  dialog.remove();
  await running?.catch(() => {}); // its button reports the failure
  return isDone;
}

/** Closes the dialog that holds `element`. */
export const closeAround = (element) => element.closest("dialog").close();
