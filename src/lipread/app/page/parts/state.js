// Who is using the page, and what they have chosen. Choices outlast a reload.

import { call } from "./api.js";

export const state = { people: [], models: [], person: undefined };

export const recall = (name, fallback) => JSON.parse(localStorage.getItem(name)) ?? fallback;
export const remember = (name, value) => localStorage.setItem(name, JSON.stringify(value));

/** Nobody is ever picked unasked: the wrong person's book would give wrong phrases. */
export async function refresh() {
  [state.people, { data: state.models }] = await Promise.all([call("GET", "v1/people"), call("GET", "v1/models")]);
  const id = sessionStorage.getItem("person") ?? recall("person");
  state.person = state.people.find((person) => person.id === id);
  if (state.person) sessionStorage.setItem("person", id); // so that another tab cannot change this one's
  for (const place of document.querySelectorAll("[data-name]")) {
    place.textContent = state.person?.name ?? (place.closest("#who") ? "Choose a person" : "");
  }
}

export function choose(person) {
  sessionStorage.setItem("person", person?.id ?? "");
  remember("person", person?.id ?? "");
  dispatchEvent(new Event("personchange"));
}

/** The person's own model comes first, and other people's are left out. */
export function usableModels() {
  const own = state.models.filter((model) => model.person && model.person === state.person?.id);
  return [...own, ...state.models.filter((model) => !model.person)];
}

export function modelName(model) {
  if (model.person) return `Tuned to ${model.owned_by}`;
  return model.id === "grid" ? "Six-word English commands" : model.id;
}

export const rememberSource = (source) => remember(`source ${state.person?.id}`, source);
export const recallSource = () => recall(`source ${state.person?.id}`);
