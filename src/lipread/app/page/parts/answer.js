// What was just read, in large type: saying it aloud, correcting it, and undoing that.

import { call, pathOf } from "./api.js";
import { $, ask, button, el, fill, guarded, sentence } from "./dom.js";
import { languageName } from "./languages.js";
import { say } from "./voice.js";
import { wordElement } from "./words.js";

const RUNNERS_UP = 3;
const EARLIER = 6; // readings that are listed
const LONG = 32; // characters

export const isSame = (a, b) => a.text === b.text && a.language === b.language;
const labelOf = (phrase) => el("bdi", { lang: phrase.language }, phrase.text);

/** The kiosk's type shrinks until all of it shows. */
function fitText() {
  const box = $("said");
  for (let scale = 1; scale > 0.2; scale *= 0.9) {
    box.style.setProperty("--fit", scale);
    if (box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth) break;
  }
}
new ResizeObserver(() => requestAnimationFrame(fitText)).observe($("said"));

export class Answer {
  #shown; // the last final reading, with its `video`, and its `correction` if it has one
  #earlier = [];

  /** `phrases` are the person's, if their book is doing the reading. */
  constructor(person, phrases = []) {
    Object.assign(this, { person, phrases });
    $("say").onclick = () => this.#say(this.#shown);
    $("undo").onclick = guarded(() => this.#undo(this.#shown));
    this.restore();
  }

  /** A carer may have changed them on another device. */
  updatePhrases() {
    if (this.phrases.length) call("GET", pathOf(this.person, "phrases")).then((all) => (this.phrases = all), () => {});
  }

  showEarly(reading) {
    if (!reading.text) return this.restore();
    this.#write(reading, "early");
    this.#offer(undefined);
  }

  show(reading, video, isSpoken) {
    this.#shown = { ...reading, video, at: new Date() };
    this.#earlier = [this.#shown, ...this.#earlier.filter((each) => each.text)].slice(0, EARLIER + 1);
    this.restore();
    $("announce").textContent = reading.text || `Not read. ${sentence(reading.reason)}`;
    if (isSpoken && reading.text) this.#say(this.#shown);
  }

  /** For a turn that is under way, or in which nothing was said. */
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
    fill($("history"), this.#earlier.slice(1).map((each) =>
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
    const current = shown?.correction ?? shown;
    $("say").hidden = !current?.text;
    $("undo").hidden = !shown?.correction;
    $("answer-status").textContent = shown?.status ?? "";
    if (!shown?.candidates.length || shown.correction) return void fill($("runners-up"));
    const others = shown.candidates.filter((each) => !isSame(each, shown)).slice(0, RUNNERS_UP);
    fill($("runners-up"),
      el("span", { className: "hint" }, shown.text ? "Or was it" : "Was it"),
      others.map((phrase) => button(labelOf(phrase), () => this.#correct(shown, phrase))),
      this.phrases.length > others.length + Boolean(shown.text) && button("Another…", () => this.#pick(shown), { className: "quiet" }));
  }

  #pick(shown) {
    const choose = (phrase) => () => ($("ask").close(), this.#correct(shown, phrase));
    return ask("Which phrase was it?", el("div", { className: "row" }, this.phrases.map((each) => button(labelOf(each), choose(each)))));
  }

  /** It is shown and said at once, whether or not the take can be kept. */
  async #correct(shown, { text, language }) {
    const saved = call("POST", pathOf(this.person, "takes"), { file: shown.video, text, language });
    const correction = { text, language, saved };
    this.#shown = Object.assign(shown, { correction, status: "Learning…" });
    this.restore();
    $("undo").focus();
    const silence = $("aloud").checked ? await this.#say(shown) : "";
    const status = await saved.then(() => "Kept as a new take.", (error) => `Not kept as a take. ${error.message}`);
    if (shown.correction === correction) this.#note(shown, `${status} ${silence}`.trim());
  }

  async #undo(shown) {
    const added = await shown.correction.saved.catch(() => {});
    if (added?.new) await call("DELETE", pathOf(this.person, `takes/${added.take}`));
    Object.assign(shown, { correction: undefined, status: "Undone." });
    this.restore();
    $("runners-up").querySelector("button")?.focus();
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
    if (shown === this.#shown) $("answer-status").textContent = status;
  }
}
