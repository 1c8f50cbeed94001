// Shows the view that the address names. A view's signal aborts when it is left.

import { $, complain, guarded, sleep } from "./parts/dom.js";
import { refresh, state } from "./parts/state.js";
import * as live from "./views/live.js";
import "./views/people.js";
import * as phrases from "./views/phrases.js";
import * as read from "./views/read.js";
import * as tune from "./views/tune.js";

const VIEWS = { read, live, phrases, tune, kiosk: live };
const RETRY = 2000; // milliseconds

let showing;

async function show(event) {
  const name = Object.keys(VIEWS).find((each) => location.hash === `#${each}`) ?? "read";
  const [view, section] = [VIEWS[name], $(`${name === "kiosk" ? "live" : name}-view`)];
  showing?.abort();
  const { signal } = (showing = new AbortController());
  if (event?.type === "hashchange") for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  await reach(signal);
  for (const each of document.querySelectorAll("main > section")) each.hidden = each !== section;
  for (const part of document.querySelectorAll("[data-needs-person]")) part.hidden = !state.person;
  $("welcome").hidden = Boolean(state.person || !view.needsPerson);
  for (const link of document.querySelectorAll("nav a")) {
    link.hash === `#${name}` ? link.setAttribute("aria-current", "page") : link.removeAttribute("aria-current");
  }
  document.title = `${document.querySelector("nav [aria-current]").textContent} · lipread`;
  document.body.classList.toggle("kiosk", name === "kiosk");
  if (name === "kiosk") stayAwake(signal);
  else if (document.fullscreenElement) document.exitFullscreen();
  if (event) (name === "kiosk" ? $("talk") : section.querySelector("h1")).focus();
  if ($("welcome").hidden) await view.enter(signal, name);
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
addEventListener("hashchange", guarded(show));
addEventListener("personchange", guarded(show));
guarded(show)();
