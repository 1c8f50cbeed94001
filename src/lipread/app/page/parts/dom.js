// Building the page. Text only ever enters it as text nodes, so that it cannot become markup.

export const $ = (id) => document.getElementById(id);

/** An element. Names with a dash are attributes, and the rest are properties. */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

/** Replaces the children. Focus returns to the new control with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat().filter(Boolean));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
  return element;
}

export function button(text, action, properties = {}) {
  return el("button", { type: "button", onclick: guarded(action), ...properties }, text);
}

/** Leaves unchanged text alone, since a screen reader would say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const sentence = (text) => text.replace(/^(?!lipread)./, (c) => c.toUpperCase()).replace(/([^.?!])$/, "$1.");
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function complain(message) {
  for (const place of document.querySelectorAll("[role=alert]")) place.textContent = "";
  const place = [...document.querySelectorAll("dialog[open] [role=alert]")].at(-1) ?? $("problem");
  place.textContent = message;
}

/** An event handler whose failure is shown to the user. */
export const reported = (action) => async (event) => {
  complain("");
  try {
    await action(event);
  } catch (error) {
    if (error.name !== "AbortError") complain(error.message);
  }
};

/** A `reported` handler for a button or a form, which ignores further presses while it runs. */
export function guarded(action) {
  let running;
  return (event) => {
    if (event.type === "submit") event.preventDefault();
    running ??= reported(action)(event).finally(() => (running = undefined));
  };
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    setTimeout(resolve, milliseconds);
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}
