// Shows the view that the address names. A view's signal aborts when it is left.

import { $, complain, reported, sleep } from "./parts/dom.js";
import { chosenId, refresh, state } from "./parts/state.js";
import "./parts/taps.js";
import { showNotice } from "./parts/undo.js";
import * as live from "./views/live.js";
import "./views/people.js";
import * as phrases from "./views/phrases.js";
import * as read from "./views/read.js";
import * as tune from "./views/tune.js";
import "./views/unlock.js";

const VIEWS = { read, live, phrases, tune, kiosk: live };
const RETRY = 2000; // milliseconds

let showing;
let owner; // the id of the person whose things are on the page

async function show(event) {
  const name = Object.keys(VIEWS).find((each) => location.hash === `#${each}`) ?? "read";
  const [view, section] = [VIEWS[name], $(`${name === "kiosk" ? "live" : name}-view`)];
  showing?.abort();
  const { signal } = (showing = new AbortController());
  if (event?.type === "hashchange") for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  await reach(signal);
  const isNewPerson = owner !== state.person?.id;
  if (isNewPerson) forgetPerson();
  owner = state.person?.id;
  showNotice();
  // A kiosk that read with a shared model in place of its person's phrases would give wrong answers.
  const isBarred = state.isLocked && Boolean(view.needsPerson || !state.models.length || (name === "kiosk" && chosenId()));
  for (const each of document.querySelectorAll("main > section")) each.hidden = each !== section || (isBarred && !view.needsPerson);
  for (const part of document.querySelectorAll("[data-needs-person]")) part.hidden = !state.person;
  $("unlock").hidden = !isBarred && !(state.isLocked && chosenId());
  $("welcome").hidden = Boolean(state.person || !view.needsPerson || isBarred);
  for (const link of document.querySelectorAll("nav a")) {
    link.hash === `#${name}` ? link.setAttribute("aria-current", "page") : link.removeAttribute("aria-current");
  }
  document.title = `${document.querySelector("nav [aria-current]").textContent} · lipread`;
  document.body.classList.toggle("kiosk", name === "kiosk");
  if (name === "kiosk") stayAwake(signal);
  else if (document.fullscreenElement) document.exitFullscreen();
  if (event?.type === "hashchange" || (event && isNewPerson)) (name === "kiosk" ? $("talk") : section.querySelector("h1")).focus();
  if ($("welcome").hidden && !isBarred) await view.enter(signal, name);
}

/** Nothing that was typed or shown for one person may stay for the next. */
function forgetPerson() {
  for (const form of document.forms) form.reset();
  for (const view of [read, phrases, tune]) view.forgetPerson();
}

/** A kiosk may well start before the server does. */
async function reach(signal) {
  for (;;) {
    try {
      await refresh();
      signal.throwIfAborted();
      return complain("");
    } catch (error) {
      if (error.code !== "lost") throw error;
      complain(error.message);
      await sleep(RETRY, signal);
    }
  }
}

function stayAwake(signal) {
  const hold = () => navigator.wakeLock?.request().then((lock) => signal.addEventListener("abort", () => lock.release()), () => {});
  document.addEventListener("visibilitychange", hold, { signal });
  hold();
}

document.querySelector('nav [href="#kiosk"]').onclick = () => void document.documentElement.requestFullscreen?.().catch(() => {});
for (const close of document.querySelectorAll("[data-close]")) close.onclick = () => close.closest("dialog").close();
addEventListener("hashchange", reported(show));
addEventListener("redraw", reported(show));
reported(show)();
