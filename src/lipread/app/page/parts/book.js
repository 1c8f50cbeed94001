// A person's phrases, which another tab or device may rename or erase at any time.

import { call, pathOf } from "./api.js";
import { ask, closeAround } from "./dialogs.js";
import { button, el } from "./dom.js";

export const isSame = (a, b) => a.text === b.text && a.language === b.language;
export const quoted = (phrase) => `“${phrase.text}”`;
export const labelOf = (phrase) => el("bdi", { lang: phrase.language }, phrase.text);
export const phrasesOf = (person, signal) => call("GET", pathOf(person, "phrases"), undefined, signal);

/** Takes keep their ids through a rename. */
export const sharesTake = (a, b) => a.takes.some((take) => b.takes.includes(take));

/**
 * Gives `action(phrase)`. If the phrase has been renamed, updates `phrase` and tries again.
 * If it cannot be traced, `choose(phrases)` may give the phrase that it is now.
 */
export async function followingRename(person, phrase, action, choose) {
  try {
    return await action(phrase);
  } catch (error) {
    if (error.code !== "not_found") throw error;
  }
  const phrases = await phrasesOf(person);
  const renamed = phrases.find((each) => sharesTake(each, phrase)) ?? (await choose?.(phrases));
  if (!renamed) throw new Error(`${quoted(phrase)} has been renamed or erased elsewhere.`);
  return action(Object.assign(phrase, renamed));
}

/** Never creates the phrase, which would bring an old name back. */
export function addTake(person, phrase, file, choose) {
  const add = ({ text, language }) => call("POST", pathOf(person, "takes"), { file, text, language, create: false });
  return followingRename(person, phrase, add, choose);
}

/** Gives the phrase that is picked, if any. */
export async function pickPhrase(title, phrases, explanation) {
  let picked;
  const pick = (phrase) => () => ((picked = phrase), closeAround(row));
  const row = el("div", { className: "row" }, phrases.map((each) => button(labelOf(each), pick(each))));
  await ask(title, [explanation && el("p", {}, explanation), row]);
  return picked;
}

/** A `choose` for `followingRename` that asks the user, so that a recording is not lost. */
export const askWhichItIs = (phrase) => (phrases) =>
  phrases.length ? pickPhrase("Which phrase is this recording of?", phrases, `${quoted(phrase)} has been renamed or erased elsewhere.`) : undefined;
