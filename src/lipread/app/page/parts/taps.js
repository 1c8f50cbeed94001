// One guard for every control, so that a double or stray tap does nothing.
// Presses are ignored for a moment: everywhere after a press or when a dialog opens or closes,
// and locally where controls have just appeared or moved.

const SETTLING = 600; // milliseconds
const DELIBERATE_MOVE = 100; // pixels that a mouse travels
const CONTROLS = "button, a, [type=checkbox]";
const UNGUARDED = "input:not([type=checkbox]), textarea, select, video";

const settling = new Map(); // from an element to the time `until` which it ignores presses, and its `timer`
let isStray = false; // the press that is under way began too soon
let mouse, anchor; // where the mouse is, and where it was when the guard last began

/** Ignores presses inside `scope` for a moment. */
export function settle(scope = document.body) {
  clearTimeout(settling.get(scope)?.timer);
  const timer = setTimeout(() => scope.removeAttribute("data-settling"), SETTLING);
  for (const each of settling.keys()) if (!each.isConnected) settling.delete(each);
  settling.set(scope, { until: performance.now() + SETTLING, timer });
  scope.setAttribute("data-settling", "");
  anchor = mouse;
}

/** Ends the guard early: whoever types or aims at something else means their next press. */
function lift() {
  for (const [scope, { timer }] of settling) {
    clearTimeout(timer);
    scope.removeAttribute("data-settling");
  }
  settling.clear();
}

/** Goes by when the press was made, since a busy page may handle it much later. */
const isTooSoon = (event) => event.composedPath().some((scope) => event.timeStamp < settling.get(scope)?.until);
const isGuarded = ({ target }) => !target.closest?.(UNGUARDED);
const isPressKey = ({ key, target }) => (key === "Enter" ? !target.matches("textarea") : key === " " && target.matches(CONTROLS));

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function begin(event) {
  isStray = isTooSoon(event);
  if (!isStray) return;
  swallow(event);
  settle(); // so that a burst of any length counts once
}

/** The click of a stray press is swallowed too, however long it was held. */
function end() {
  if (isStray) settle();
  isStray = false;
}

const on = (type, handle) => addEventListener(type, (event) => event.isTrusted && handle(event), { capture: true });

on("pointerdown", (event) => isGuarded(event) && begin(event));
on("mousedown", (event) => isGuarded(event) && isTooSoon(event) && swallow(event)); // it would move the focus
on("keydown", (event) => (!isPressKey(event) ? lift() : event.repeat ? swallow(event) : begin(event)));
on("pointerup", end);
on("keyup", end);
on("beforeinput", lift);
on("click", (event) => {
  if (isGuarded(event) && isTooSoon(event)) swallow(event);
  else if (event.target.closest(CONTROLS)) settle();
});
on("pointermove", ({ pointerType, x, y }) => {
  if (pointerType !== "mouse") return;
  mouse = { x, y };
  anchor ??= mouse;
  if (Math.hypot(x - anchor.x, y - anchor.y) > DELIBERATE_MOVE) lift();
});

const holdsControl = (node) => node instanceof Element && (node.matches(CONTROLS) || node.querySelector(CONTROLS));

new MutationObserver((changes) => {
  for (const { target, attributeName, oldValue, addedNodes } of changes) {
    if (attributeName === "open") settle();
    else if (attributeName && target.getAttribute(attributeName) !== oldValue && holdsControl(target)) settle(target.parentElement ?? target);
    else if ([...addedNodes].some(holdsControl)) settle(target);
  }
}).observe(document.body, { subtree: true, childList: true, attributeFilter: ["open", "hidden"], attributeOldValue: true });
