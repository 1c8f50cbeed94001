// Who is using the page, and what they have chosen. Choices outlast a reload.

import { call } from "./api.js";

export const state = { people: [], models: [], person: undefined, isLocked: false };

export const recall = (name, fallback) => JSON.parse(localStorage.getItem(name)) ?? fallback;
export const remember = (name, value) => localStorage.setItem(name, JSON.stringify(value));

/** The id of the person who was chosen here, though they may be locked or erased by now. */
export const chosenId = () => sessionStorage.getItem("person") ?? recall("person");

/** Gives undefined if the server wants its token first. */
const unlessLocked = (path) => call("GET", path).catch((error) => (error.code === "invalid_api_key" ? undefined : Promise.reject(error)));

/** Nobody is ever picked unasked: the wrong person's book would give wrong phrases. */
export async function refresh() {
  const [people, models] = await Promise.all(["v1/people", "v1/models"].map(unlessLocked));
  Object.assign(state, { people: people ?? [], models: models?.data ?? [], isLocked: !people });
  state.person = state.people.find((person) => person.id === chosenId());
  if (state.person) sessionStorage.setItem("person", state.person.id); // so that another tab cannot change this one's
  const nobody = state.isLocked ? "Unlock people" : "Choose a person";
  for (const place of document.querySelectorAll("[data-name]")) {
    place.textContent = state.person?.name ?? (place.closest("#who") ? nobody : "");
  }
}

/** Has the page fetch everything anew and show it. */
export const redraw = () => dispatchEvent(new Event("redraw"));

export function choose(person) {
  sessionStorage.setItem("person", person?.id ?? "");
  remember("person", person?.id ?? "");
  redraw();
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
