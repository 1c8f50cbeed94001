// Language tags, and the names by which people know them.

import { $, el, fill } from "./dom.js";

const names = new Intl.DisplayNames(["en"], { type: "language", fallback: "none" });
const tags = new Map(); // by lower-case name

export function languageName(tag) {
  try {
    return (tag && names.of(tag)) || tag;
  } catch {
    return tag;
  }
}

/** What is no known name is taken for a tag. */
export const tagOf = (typed) => tags.get(typed.trim().toLowerCase()) ?? typed.trim();

/** Browsers name the languages that they know but do not list them, so every short tag is tried. */
export function offerLanguages() {
  if (tags.size) return;
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const longer = (starts) => starts.flatMap((start) => letters.map((letter) => start + letter));
  const known = [...longer(letters), ...longer(longer(letters))].filter((tag) => tag !== "und" && names.of(tag));
  for (const tag of known) tags.set(names.of(tag).toLowerCase(), Intl.getCanonicalLocales(tag)[0]);
  const shown = [...new Set(known.map((tag) => names.of(tag)))].sort();
  fill($("languages"), shown.map((value) => el("option", { value })));
}
