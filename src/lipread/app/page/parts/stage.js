// The camera on the screen, with a box on the mouth, joined to the server's live reader.
// It passes on the server's events, and "lost" when the stream breaks.

import { Camera } from "./camera.js";
import { $, sentence, setText } from "./dom.js";

const BACKLOG = 250_000; // bytes not yet sent, beyond which frames are skipped
const RETRY = 1500; // milliseconds
const SILENCE = 5000; // milliseconds for which frames may go unanswered
const PASSING = ["busy", "no_picture"]; // errors

export class Stage extends EventTarget {
  #socket;
  #running;
  #query;
  #order = { type: "rest" };
  #watchdog;

  constructor(place) {
    super();
    place.append($("stage").content.cloneNode(true));
    const find = (selector) => place.querySelector(selector);
    [this.root, this.cue, this.advice, this.retry] = [".stage", ".cue", ".advice p", "button"].map(find);
    [this.overlay, this.box] = ["svg", "rect"].map(find);
    this.camera = new Camera(find("video"));
    this.retry.onclick = () => this.start(this.#query);
    // A hidden page gets no frames, and should not keep the camera on.
    document.addEventListener("visibilitychange", () => {
      if (!this.#query) return;
      if (!document.hidden) return this.start(this.#query);
      this.#halt();
      this.#show("waiting", "The camera is off");
    });
  }

  get isReadable() {
    return this.root.dataset.state === "readable";
  }

  /** `query` tells the server what to read with. */
  async start(query) {
    this.#halt();
    const { signal } = (this.#running = new AbortController());
    this.#query = query;
    this.#show("waiting", "Starting the camera…");
    const fail = (error) => signal.aborted || this.#fail(error.message);
    await this.camera.film(signal, (frame) => this.#send(frame), fail).catch(fail);
    if (!signal.aborted) this.#connect(signal);
  }

  stop() {
    this.#halt();
    this.#query = undefined;
    this.#show("waiting", "The camera is off");
  }

  /** `pause` is the stillness that ends an utterance, in seconds, if not the reader's own. */
  listen(pause) {
    this.#command({ type: "listen", pause });
  }

  rest() {
    this.#command({ type: "rest" });
  }

  #command(order) {
    this.#order = order;
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(order));
  }

  #connect(signal) {
    const address = new URL(`v1/live?${new URLSearchParams(this.#query)}`, location);
    const socket = (this.#socket = new WebSocket(address.href.replace("http", "ws")));
    let trouble = "The connection to lipread was lost. Trying again…";
    socket.onopen = () => this.#command(this.#order);
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      this.#watchdog = clearTimeout(this.#watchdog);
      if (event.type === "view") this.#showView(event);
      if (event.type !== "error") this.dispatchEvent(new CustomEvent(event.type, { detail: event }));
      else if (PASSING.includes(event.error.code)) trouble = `${sentence(event.error.message)} Trying again…`;
      else this.#fail(sentence(event.error.message));
    };
    socket.onclose = () => {
      this.#disconnect();
      this.#show("lost", trouble);
      this.dispatchEvent(new Event("lost"));
      setTimeout(() => signal.aborted || this.#connect(signal), RETRY);
    };
  }

  #send({ time, jpeg }) {
    if (!this.#socket) return;
    this.#watchdog ??= setTimeout(this.#socket.onclose, SILENCE); // a stalled link does not close itself
    if (this.#socket.readyState !== WebSocket.OPEN || this.#socket.bufferedAmount > BACKLOG) return;
    const message = new Uint8Array(8 + jpeg.length);
    new DataView(message.buffer).setFloat64(0, time, true);
    message.set(jpeg, 8);
    this.#socket.send(message);
  }

  #disconnect() {
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = this.#watchdog = clearTimeout(this.#watchdog);
  }

  #halt() {
    if (this.#running?.signal.aborted !== false) return;
    this.#running.abort();
    this.#disconnect();
    this.dispatchEvent(new Event("lost"));
  }

  #fail(message) {
    this.#halt();
    this.#show("stopped", message);
  }

  #showView({ box, advice }) {
    this.#show(advice ? "advice" : "readable", advice || "Mouth in view", box);
    if (!box) return;
    const { video } = this.camera;
    const size = [video.videoWidth, video.videoHeight];
    this.overlay.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    ["x", "y", "width", "height"].forEach((name, index) => this.box.setAttribute(name, box[index] * size[index % 2]));
  }

  #show(state, text, box) {
    this.root.dataset.state = state;
    this.retry.hidden = state !== "stopped";
    this.box.setAttribute("visibility", box ? "visible" : "hidden");
    setText(this.advice, text);
  }
}
