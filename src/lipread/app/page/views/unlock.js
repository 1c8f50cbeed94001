// The card that asks for the token, without which people stay locked.

import { $, guarded } from "../parts/dom.js";
import { redraw, refresh, state } from "../parts/state.js";

$("unlock").onsubmit = guarded(async ({ target: form }) => {
  const pasted = form.elements.token.value.trim();
  const token = new URLSearchParams(pasted.match(/\?[^#]*/)?.[0]).get("token") ?? pasted;
  await fetch(`./?${new URLSearchParams({ token })}`).catch(() => {}); // it sets the cookie, and `refresh` reports a lost link
  await refresh();
  if (state.isLocked) throw new Error("That is not the token. Paste the whole address that lipread printed.");
  form.reset();
  redraw();
});
