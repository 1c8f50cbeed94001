// What was just read, in large type: saying it aloud, correcting it, and undoing that.

import { pathOf } from "./api.js";
import { addTake, isSame, labelOf, phrasesOf, pickPhrase, quoted } from "./book.js";
import { $, button, el, fill, guarded, sentence, setText } from "./dom.js";
import { languageName } from "./languages.js";
import { undoable } from "./undo.js";
import { hush, say } from "./voice.js";
import { wordElement } from "./words.js";

const RUNNERS_UP = 3;
const EARLIER = 6; // readings that are listed
const LONG = 32; // characters

/** The kiosk's type shrinks until all of it shows. */
function fitText() {
  const box = $("said");
  for (let scale = 1; scale > 0.2; scale *= 0.9) {
    box.style.setProperty("--fit", scale);
    if (box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth) break;
  }
}
new ResizeObserver(() => requestAnimationFrame(fitText)).observe($("said"));

let onScreen; // the newest Answer. A request of an older one may still end, but must not show

export class Answer {
  #shown; // the last final reading, with its `video`, and its `correction` if it has one
  #corrected; // the last reading that was corrected, which Undo puts back
  #choices; // the reading whose runners-up are on the screen
  #earlier = [];

  /** `phrases` are the person's, if their book is doing the reading. */
  constructor(person, phrases = []) {
    onScreen = Object.assign(this, { person, phrases });
    $("say").onclick = () => this.#say(this.#shown);
    $("undo").onclick = guarded(() => this.#undo(this.#corrected));
    fill($("runners-up"));
    this.restore();
  }

  /** A carer may have changed them on another device. */
  updatePhrases() {
    if (this.phrases.length) phrasesOf(this.person).then((all) => (this.phrases = all), () => {});
  }

  showEarly(reading) {
    if (!reading.text) return this.restore();
    this.#write(reading, "early");
    this.#offer(undefined);
  }

  show(reading, video, isSpoken) {
    this.#shown = { ...reading, video, at: new Date() };
    if (reading.text) this.#earlier = [this.#shown, ...this.#earlier].slice(0, EARLIER + 1);
    this.restore();
    $("announce").textContent = reading.text || `Not read. ${sentence(reading.reason)}`;
    if (isSpoken && reading.text) this.#say(this.#shown);
  }

  /** Says that something was not read. That counts as a reading, so the one before cannot return. */
  decline(reason) {
    this.show({ text: "", reason, candidates: [] });
  }

  /** Moves the last reading to the history, so that it cannot pass for the answer to a new turn. */
  clear() {
    this.#shown = undefined;
    this.restore();
  }

  /** For a turn that is under way, or cannot begin. */
  prompt(text, note = "") {
    this.#write({ reason: note }, "", text);
    this.#offer(undefined);
    $("announce").textContent = `${text} ${note}`;
  }

  /** Back to the last final reading. */
  restore() {
    const shown = this.#shown;
    this.#write(shown?.correction ?? shown ?? {}, "", shown ? "Not read" : "What you mouth appears here");
    this.#offer(shown);
    fill($("history"), this.#earlier.filter((each) => each !== shown).slice(0, EARLIER).map((each) =>
      el("li", {}, el("time", {}, each.at.toLocaleTimeString([], { timeStyle: "short" })), labelOf(each.correction ?? each))));
  }

  #write({ text = "", language = "", reason = "", words = [] }, kind, blank) {
    const unused = [...words];
    const marked = text.split(" ").flatMap((word) => [word === unused[0]?.word ? wordElement(unused.shift()) : word, " "]);
    const className = text ? `${kind} ${text.length > LONG ? "long" : ""}` : "blank";
    fill(Object.assign($("answer-text"), { className, lang: text ? language : "en" }), text ? marked.slice(0, -1) : blank);
    $("answer-note").textContent = reason ? sentence(reason) : languageName(language);
    fitText();
  }

  #offer(shown) {
    const corrected = this.#corrected;
    $("say").hidden = !(shown?.correction ?? shown)?.text;
    $("undo").hidden = !corrected;
    setText($("undo").firstChild, corrected && corrected !== shown ? `Undo ${quoted(corrected.correction)}` : "Undo");
    $("answer-status").textContent = shown?.status ?? "";
    const choices = shown?.candidates.length && !shown.correction ? shown : undefined;
    if (choices !== this.#choices) fill($("runners-up"), choices && this.#runnersUp(choices));
    this.#choices = choices;
  }

  #runnersUp(shown) {
    const listed = (candidate) => this.phrases.find((phrase) => isSame(phrase, candidate)) ?? { ...candidate, takes: [] };
    const others = shown.candidates.filter((each) => !isSame(each, shown)).slice(0, RUNNERS_UP).map(listed);
    return [
      el("span", { className: "hint" }, shown.text ? "Or was it" : "Was it"),
      ...others.map((phrase) => button(labelOf(phrase), () => this.#correct(shown, phrase))),
      this.phrases.length > others.length + Boolean(shown.text) && button("Another…", () => this.#pick(shown), { className: "quiet" }),
    ];
  }

  async #pick(shown) {
    const phrase = await pickPhrase("Which phrase was it?", this.phrases);
    if (phrase) await this.#correct(shown, phrase);
  }

  /** It is shown and said at once, whether or not the take can be kept. */
  async #correct(shown, { text, language, takes }) {
    const correction = { text, language, takes };
    correction.saved = addTake(this.person, correction, shown.video);
    const outcome = correction.saved.then(
      () => (correction.text === text ? "Kept as a new take." : `Kept as a new take of ${quoted(correction)}, its new name.`),
      (error) => `Not kept as a take. ${error.message}`,
    );
    this.#shown = this.#corrected = Object.assign(shown, { correction, status: "Learning…" });
    this.restore();
    $("undo").focus();
    const silence = $("aloud").checked ? await this.#say(shown) : "";
    const status = await outcome;
    this.updatePhrases();
    if (shown.correction === correction) this.#note(shown, `${status} ${silence}`.trim());
  }

  async #undo(corrected) {
    hush();
    const added = await corrected.correction.saved.catch(() => {});
    if (added?.new) await undoable((send) => this.#eraseTake(send, added, corrected), { owner: this.person });
    Object.assign(corrected, { correction: undefined, status: "Undone." });
    if (this.#corrected === corrected) this.#corrected = undefined;
    if (this !== onScreen) return;
    this.restore();
    if (corrected === this.#shown) $("runners-up").querySelector("button")?.focus();
  }

  /** While the reading is still shown, its runners-up can bring the take back, so no notice is needed. */
  async #eraseTake(send, added, corrected) {
    try {
      await send("DELETE", pathOf(this.person, `takes/${added.take}`));
      return corrected !== this.#shown && `The new take of ${quoted(added)} was deleted.`;
    } catch (error) {
      if (error.code !== "not_found") throw error; // it has been deleted elsewhere
    }
  }

  /** Gives the reason for any silence. */
  async #say(shown) {
    const current = shown.correction ?? shown;
    const plain = { text: current.text.replaceAll("[unread]", "…"), language: current.language };
    try {
      await say(this.phrases.find((phrase) => isSame(phrase, current)) ?? plain, this.person);
      return "";
    } catch (error) {
      this.#note(shown, error.message);
      return error.message;
    }
  }

  #note(shown, status) {
    shown.status = status;
    if (this === onScreen && shown === this.#shown) $("answer-status").textContent = status;
  }
}
