// Changes that the server can reverse, and the notice that offers to.

import { call } from "./api.js";
import { $, guarded, setText } from "./dom.js";
import { redraw, state } from "./state.js";

const MINUTES = 10; // for which the server keeps what a change removed

export const GRACE = `You can undo this for ${MINUTES} minutes. After that it is erased for good.`;

const [notice, noticeText] = [$("notice"), $("notice-text")];
let offers = []; // oldest first, each with its `key`, `text`, `owner` and `onUndone`
let isNews = false; // no dialog has opened since the last offer

/** One person's phrases never show under another's name. */
const newest = () => offers.findLast(({ owner }) => !owner || owner.id === state.person?.id);

/**
 * Runs `change(send)`, where `send` is like `call`. If that gives a sentence, shows it beside Undo.
 * The offer is made only while `owner` is the chosen person, or always if that is null.
 */
export async function undoable(change, { owner = state.person, onUndone } = {}) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const text = await change((method, path, fields) => call(method, `${path}${path.includes("?") ? "&" : "?"}undo=${key}`, fields));
  if (!text) return;
  const offer = { key, text, owner, onUndone };
  offers.push(offer);
  showNotice();
  noticeText.focus(); // so that a screen reader says it
  isNews = true;
  setTimeout(() => withdraw(offer), MINUTES * 60_000);
}

/** It moves into the top dialog, since nothing outside that can be pressed. */
export function showNotice() {
  const place = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  if (notice.parentElement !== place) place.append(notice);
  notice.hidden = !newest();
  setText(noticeText, newest()?.text ?? "");
}

function withdraw(...gone) {
  const hadFocus = notice.contains(document.activeElement);
  offers = offers.filter((offer) => !gone.includes(offer));
  showNotice();
  const home = notice.closest("dialog")?.querySelector("button") ?? document.querySelector("section:not([hidden]) h1");
  if (hadFocus) (notice.hidden ? home : noticeText)?.focus({ preventScroll: true });
}

$("notice-dismiss").onclick = () => withdraw(...offers);
$("notice-undo").onclick = guarded(async () => {
  const offer = newest();
  await call("POST", `v1/undo/${offer.key}`).catch((error) => {
    if (error.code !== "not_found") throw error;
    withdraw(offer);
    throw new Error("That can no longer be undone.");
  });
  withdraw(offer);
  offer.onUndone?.();
  redraw();
});

// The dialogs that asked about a change close after it, and each takes the focus back.
new MutationObserver((changes) => {
  if (changes.some(({ target }) => target.open)) isNews = false;
  showNotice();
  if (isNews) noticeText.focus();
}).observe(document.body, { subtree: true, attributeFilter: ["open"] });
new ResizeObserver(() => requestAnimationFrame(() => document.documentElement.style.setProperty("--notice", `${notice.offsetHeight}px`))).observe(notice);
