// Saying a phrase aloud. A browser's online voices would send the text away, so they are never used.

import { pathOf } from "./api.js";
import { openDevice } from "./camera.js";
import { languageName } from "./languages.js";

const LONGEST = 25_000; // milliseconds
const player = new Audio();

globalThis.speechSynthesis?.getVoices(); // the first call starts loading them

/** By the carer's recording if `phrase.voice` says that there is one. */
export async function say(phrase, person) {
  globalThis.speechSynthesis?.cancel();
  player.pause();
  if (phrase.voice) {
    player.src = `${pathOf(person, "voice", phrase)}&at=${Date.now()}`; // it may have been recorded anew
    return player.play().catch((error) => {
      if (error.name === "NotAllowedError") throw new Error("Tap “Say it aloud” once to allow sound.");
      if (error.name !== "AbortError") throw new Error("The recorded voice could not be played.");
    });
  }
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

/** Starts recording. Gives a function that stops, and gives the sound. */
export async function recordVoice() {
  const stream = await openDevice("microphone", { audio: true });
  const recorder = new MediaRecorder(stream);
  const sound = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const stop = () => {
    recorder.stop();
    for (const track of stream.getTracks()) track.stop();
    return sound;
  };
  recorder.start();
  setTimeout(stop, LONGEST);
  return stop;
}
