// The live view, which is also the kiosk: the camera, the talk button and the answer.

import { Answer } from "../parts/answer.js";
import { phrasesOf } from "../parts/book.js";
import { $, complain, el, fill } from "../parts/dom.js";
import { Stage } from "../parts/stage.js";
import { chosenId, modelName, recall, recallSource, remember, rememberSource, state, usableModels } from "../parts/state.js";
import { settle } from "../parts/taps.js";
import { showScope } from "../parts/words.js";

export const BOOK = "/phrases"; // as a source, beside the models' ids

const PRESSED_PAUSE = 1.2; // seconds of stillness that end an utterance
const PATIENCE = 10_000; // milliseconds, for the lips to move after a tap

const stage = new Stage($("live-stage"));
const [talk, handsFree, aloud, source] = ["talk", "hands-free", "aloud", "live-source"].map($);
let answer = new Answer();
let phrases, layout, patience;
let isPaused = false;
let isMoving = false; // the lips, in the last picture
let isUnfinished = false; // the last reading was not final
let finger; // the pointer that holds the talk button
let turn; // of push-to-talk: whether it `isHeld`, `hasMoved`, `isAnswered` and `isOver`

export async function enter(signal, name) {
  const all = state.person ? await phrasesOf(state.person, signal) : [];
  [phrases, layout] = [all, name];
  const hasBook = phrases.some((phrase) => phrase.takes.length);
  const choices = usableModels().map((model) => el("option", { value: model.id }, modelName(model)));
  fill(source, hasBook && el("option", { value: BOOK }, `${state.person.name}’s phrases`), choices);
  if ([...source.options].some((option) => option.value === recallSource())) source.value = recallSource();
  handsFree.checked = recall(`hands-free ${layout}`, layout === "live");
  aloud.checked = recall("aloud", true);
  if (chosenId() && !state.person && !state.isLocked) complain("The person who was chosen here has been erased, so their phrases are not read.");
  signal.addEventListener("abort", leave);
  start();
}

/** Nothing of one person's may stay on the screen under another's name. */
function leave() {
  stage.stop();
  answer = new Answer();
  for (const part of [source, $("kiosk-source"), $("announce")]) fill(part);
}

function start() {
  const model = state.models.find(({ id }) => id === source.value);
  $("live-scope").hidden = !model;
  if (model) showScope($("live-scope"), model);
  const lack = state.person && source.options[0].value !== BOOK ? ". No phrases recorded yet" : "";
  $("kiosk-source").textContent = model ? modelName(model) + lack : "Own phrases";
  stage.start(model ? { model: model.id } : { person: state.person.id });
  answer = new Answer(state.person, model ? [] : phrases);
  isPaused = false;
  reset();
}

function reset() {
  turn = undefined;
  handsFree.checked && !isPaused ? stage.listen() : stage.rest();
  label();
}

function label() {
  const isListening = Boolean(turn && !turn.isOver);
  talk.classList.toggle("listening", isListening);
  if (handsFree.checked) talk.textContent = isPaused ? "Paused: tap to go on" : "Reading: tap to pause";
  else talk.textContent = isListening ? "Mouth it now…" : "Tap or hold to talk";
}

function press() {
  if (handsFree.checked) {
    isPaused = !isPaused;
    return reset();
  }
  if (turn && !turn.isOver) return endTurn();
  answer.clear();
  if (!["readable", "advice"].includes(stage.root.dataset.state)) return answer.prompt("Not ready", "Tap again once the camera shows your mouth");
  turn = { isHeld: true };
  stage.listen(PRESSED_PAUSE);
  answer.prompt("Go ahead");
  label();
}

function awaitSpeech() {
  const own = turn;
  clearTimeout(patience);
  patience = setTimeout(() => turn === own && !own.isHeld && endTurn(), PATIENCE);
}

/** Letting go before the lips have moved counts as a tap, however slow. */
function release() {
  if (!turn?.isHeld) return;
  turn.isHeld = false;
  turn.hasMoved || turn.isAnswered ? endTurn() : awaitSpeech();
}

function endTurn() {
  turn.isOver = true;
  stage.rest();
  label();
}

stage.addEventListener("reading", ({ detail: reading }) => {
  if (!turn && !handsFree.checked) return;
  isUnfinished = !reading.final;
  if (turn) Object.assign(turn, { hasMoved: true, isAnswered: turn.isAnswered || reading.final });
  if (!reading.final) answer.updatePhrases();
  if (!reading.final) return turn && !reading.text ? answer.prompt("Go ahead") : answer.showEarly(reading);
  const video = reading.candidates.length ? stage.camera.clip(reading.start, reading.end) : undefined;
  answer.show(reading, video, aloud.checked && (Boolean(turn) || reading.certain));
  if (turn && !turn.isHeld) endTurn();
});
stage.addEventListener("withdrawn", () => {
  isUnfinished = false;
  if (!turn) return answer.restore();
  turn.hasMoved = false;
  answer.prompt("Go ahead");
});
stage.addEventListener("view", ({ detail }) => {
  isMoving = detail.moving;
  if (isMoving && turn) awaitSpeech();
});
stage.addEventListener("rested", () => {
  if (!turn?.isOver) return;
  if (turn.isAnswered) answer.restore();
  else answer.decline("No speech was seen");
  turn = undefined;
});
stage.addEventListener("lost", () => {
  const wasMouthing = turn ? !turn.isAnswered : isMoving && handsFree.checked && !isPaused;
  if (wasMouthing || isUnfinished) answer.decline("The camera or the connection was lost. Mouth it again");
  else if (turn) answer.restore();
  isMoving = isUnfinished = false;
  reset();
});

// The button acts as it goes down and makes no click after a long press, so it tells the guard itself.
const letGo = () => (release(), settle());
const isPressKey = (event) => [" ", "Enter"].includes(event.key);
talk.onpointerdown = (event) => {
  if (event.button || turn?.isHeld) return;
  talk.setPointerCapture((finger = event.pointerId));
  press();
};
talk.onpointerup = talk.onpointercancel = (event) => void (event.pointerId === finger && letGo());
talk.onblur = release;
talk.onkeydown = (event) => void (isPressKey(event) && (event.preventDefault(), press()));
talk.onkeyup = (event) => void (isPressKey(event) && (event.preventDefault(), letGo()));
talk.onclick = (event) => void (event.detail || (press(), release())); // from a screen reader or a switch
talk.oncontextmenu = (event) => event.preventDefault();

source.onchange = () => (rememberSource(source.value), start());
aloud.onchange = () => remember("aloud", aloud.checked);
handsFree.onchange = () => {
  remember(`hands-free ${layout}`, handsFree.checked);
  isPaused = isUnfinished = false;
  answer.restore();
  reset();
};
