// Saying a phrase aloud. A browser's online voices would send the text away, so they are never used.

import { pathOf } from "./api.js";
import { openDevice } from "./camera.js";
import { sleep } from "./dom.js";
import { languageName } from "./languages.js";

export const LONGEST_VOICE = 25; // seconds

const player = new Audio();

globalThis.speechSynthesis?.getVoices(); // the first call starts loading them

export function hush() {
  globalThis.speechSynthesis?.cancel();
  player.pause();
}

function play(address) {
  hush();
  URL.revokeObjectURL(player.src);
  player.src = address;
  return player.play().catch((error) => {
    if (error.name === "NotAllowedError") throw new Error("Tap “Say it aloud” once to allow sound.");
    if (error.name !== "AbortError") throw new Error("The recorded voice could not be played.");
  });
}

export const playSound = (blob) => play(URL.createObjectURL(blob));

/** By the carer's recording if `phrase.voice` says that there is one. */
export async function say(phrase, person) {
  if (phrase.voice) return play(`${pathOf(person, "voice", phrase)}&at=${Date.now()}`); // it may have been recorded anew
  hush();
  const voice = localVoice(phrase.language);
  if (!voice) {
    const kind = phrase.language ? `${languageName(phrase.language)} ` : "";
    throw new Error(`This device has no offline ${kind}voice.${"voice" in phrase ? " Record one under Phrases." : ""}`);
  }
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(phrase.text), { voice, lang: voice.lang }));
}

function localVoice(language) {
  const tagOf = (voice) => voice.lang.toLowerCase().replace("_", "-");
  const wanted = (language || navigator.language).toLowerCase();
  const voices = (globalThis.speechSynthesis?.getVoices() ?? []).filter((voice) => voice.localService);
  const fitting = voices.filter((voice) => tagOf(voice).split("-")[0] === wanted.split("-")[0]);
  const rank = (voice) => 2 * (tagOf(voice) === wanted) + voice.default;
  return fitting.sort((a, b) => rank(b) - rank(a))[0];
}

/**
 * Records until the signal aborts, the tab is hidden, the microphone is lost or the limit is reached.
 * Gives the `sound`, and whether it `hasHitLimit`. `onProgress` gets the seconds so far.
 */
export async function recordVoice(signal, onStart, onProgress) {
  const stream = await openDevice("microphone", { audio: true });
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const start = performance.now();
  const seconds = () => (performance.now() - start) / 1000;
  try {
    signal.throwIfAborted();
    recorder.start();
    onStart();
    while (!signal.aborted && !document.hidden && recorder.state === "recording" && seconds() < LONGEST_VOICE) {
      onProgress(seconds());
      await sleep(100);
    }
    recorder.stop();
    return { hasHitLimit: seconds() >= LONGEST_VOICE, sound: await recorded };
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}
