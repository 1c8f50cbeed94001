// A model's words: those that it can read, and those that it has read.

import { count, el, fill } from "./dom.js";
import { languageName } from "./languages.js";

const SURE = 0.6; // a word's probability
const MOST_SHOWN = 300;

export const isUnsure = (word) => word.probability < SURE;

export function wordElement(word) {
  if (!isUnsure(word)) return el("span", {}, word.word);
  const title = `Unsure: about ${Math.round(word.probability * 100)}% likely`;
  return el("span", { className: "unsure", title }, word.word, el("span", { className: "unseen" }, " (unsure)"));
}

export function showScope(place, { words, spells, columns, examples, language }) {
  const cell = (choices) =>
    el("li", { className: choices.length > 8 ? "wide" : "", lang: language ?? "" },
      choices.slice(0, MOST_SHOWN).flatMap((word) => [el("span", {}, word), " "]), choices.length > MOST_SHOWN && "…");
  const size = count(words.length, `${languageName(language ?? "")} word`.trim());
  const order = columns ? ", one from each box in turn" : "";
  const scope = words.length
    ? `${spells ? "It spells, but has seen only" : "Only"} these ${size}${order}, such as “${examples[0]}”. For anything else, `
    : `Any ${languageName(language ?? "")} sentence. Many words look alike on the lips, so a reading can be fluent and wrong. For what must be right, `;
  place.classList.add("scope");
  fill(place,
    el("h2", {}, "What this model can read"),
    el("p", {}, scope, el("a", { href: "#phrases" }, "teach it your own phrases"), "."),
    words.length > 0 && el(columns ? "ol" : "ul", { className: "columns" }, (columns ?? [words]).map(cell)));
}
