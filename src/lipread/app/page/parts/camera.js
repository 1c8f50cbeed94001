// The camera, as timed JPEG frames. The last few seconds are kept, in memory alone.

import { videoOf } from "./matroska.js";

const LONGEST_SIDE = 640;
const QUALITY = 0.85;
const KEPT = 30; // seconds
const SHORTEST_INTERVAL = 1 / 45;

/** getUserMedia, with failures in plain words. `name` is "camera" or "microphone". */
export async function openDevice(name, constraints) {
  if (!navigator.mediaDevices) {
    throw new Error(`The browser gives the ${name} only to a secure page. Start lipread with TLS, and use its https address.`);
  }
  try {
    return await navigator.mediaDevices.getUserMedia(constraints);
  } catch (error) {
    const missing = `No ${name} was found. Plug one in, then try again.`;
    const causes = {
      NotAllowedError: `The ${name} is blocked. Allow it from the icon beside the address, then try again.`,
      NotFoundError: missing,
      OverconstrainedError: missing,
    };
    throw new Error(causes[error.name] ?? `The ${name} could not be started. Close other programs that use it, then try again.`);
  }
}

export class Camera {
  #frames = [];
  #canvas = document.createElement("canvas");

  constructor(video) {
    this.video = video;
  }

  /** Calls `onFrame` for each frame until the signal aborts. */
  async film(signal, onFrame, onLost) {
    const wanted = { facingMode: "user", width: 640, height: 480, frameRate: 30 };
    const stream = await openDevice("camera", { video: wanted });
    const [track] = stream.getTracks();
    if (signal.aborted) return track.stop();
    signal.addEventListener("abort", () => {
      track.stop();
      [this.video.srcObject, this.#frames] = [null, []];
    });
    track.onended = () => onLost(new Error("The camera was unplugged or switched off."));
    const step = (now, { captureTime }) => {
      if (signal.aborted) return;
      this.video.requestVideoFrameCallback(step);
      const time = (captureTime ?? now) / 1000;
      if (time - (this.#frames.at(-1)?.time ?? -1) >= SHORTEST_INTERVAL) onFrame(this.#capture(time));
    };
    this.video.srcObject = stream;
    this.video.requestVideoFrameCallback(step);
    this.video.play().catch(() => {}); // a camera that stays blank is reported by the server
  }

  /** A video file of what was filmed between two times. */
  clip(start, end) {
    const frames = this.#frames.filter(({ time }) => start - 0.01 <= time && time <= end + 0.01);
    return frames.length ? videoOf(frames) : undefined;
  }

  #capture(time) {
    const { videoWidth, videoHeight } = this.video;
    const zoom = Math.min(1, LONGEST_SIDE / Math.max(videoWidth, videoHeight));
    const [width, height] = [videoWidth, videoHeight].map((side) => Math.round(side * zoom));
    const canvas = this.#canvas;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d", { alpha: false, willReadFrequently: true }).drawImage(this.video, 0, 0, width, height);
    // Not toBlob, which waits until the browser is idle.
    const text = atob(canvas.toDataURL("image/jpeg", QUALITY).split(",")[1]);
    const jpeg = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) jpeg[index] = text.charCodeAt(index);
    this.#frames.push({ time, jpeg, width, height });
    while (time - this.#frames[0].time > KEPT) this.#frames.shift();
    return this.#frames.at(-1);
  }
}
