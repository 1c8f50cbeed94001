// Talking to the server.

import { sentence } from "./dom.js";

export const LOST = "The connection to lipread was lost. Check that it is still running.";

export class Refusal extends Error {
  constructor({ message, code, param }, status) {
    super(sentence(message));
    Object.assign(this, { code, param, status });
  }
}

/** `fields` go as a form. An array is a repeated field. */
export async function request(method, path, fields, signal) {
  const pairs = Object.entries(fields ?? {}).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const body = pairs.some(([, value]) => value instanceof Blob) ? new FormData() : new URLSearchParams();
  for (const pair of pairs) body.append(...pair);
  const response = await connected(fetch(path, { method, body: fields && body, signal }));
  if (!response.ok) throw new Refusal((await connected(response.json())).error, response.status);
  return response;
}

export async function call(...details) {
  const response = await request(...details);
  return response.status === 204 ? null : connected(response.json());
}

export const blobIn = (response) => connected(response.blob());
export const blobOf = async (...details) => blobIn(await request(...details));

/** Each line of JSON, as it arrives. */
export async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await connected(reader.read())).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** A path under a person. A phrase goes in the query. */
export function pathOf(person, part = "", phrase) {
  const query = phrase ? `?${new URLSearchParams({ text: phrase.text, language: phrase.language })}` : "";
  return `v1/people/${person.id}${part && `/${part}`}${query}`;
}

function connected(promise) {
  return promise.catch((error) => {
    throw error.name === "AbortError" ? error : Object.assign(new Error(LOST), { code: "lost" });
  });
}
