// Read a video: upload it, and play it beside its transcript and the mouth's crop.

import { LOST, Refusal, blobOf, call, linesOf, request } from "../parts/api.js";
import { $, button, el, fill, guarded, reported, save, sentence } from "../parts/dom.js";
import { Flipbook } from "../parts/flipbook.js";
import { modelName, state, usableModels } from "../parts/state.js";
import { isUnsure, showScope, wordElement } from "../parts/words.js";

const DOWNLOADS = { txt: "Text", srt: "Subtitles (SRT)", vtt: "Subtitles (WebVTT)" };

const [player, models] = [$("player"), $("read-model")];
const flipbook = new Flipbook($("crop"));
let job, lastFile, current;
let timed = []; // each word's `element`, with its `start`, `end` and `face`

export function enter(signal) {
  const chosen = models.value;
  fill(models, usableModels().map((model) => el("option", { value: model.id, selected: model.id === chosen }, modelName(model))));
  describeModel();
  signal.addEventListener("abort", () => player.pause());
}

export function forgetPerson() {
  job?.abort();
  [lastFile, timed] = [undefined, []];
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
  flipbook.clear();
  for (const id of ["read-model", "transcript", "downloads", "file-name"]) fill($(id));
  $("result").hidden = true;
  $("mouth-only").checked = false;
}

const describeModel = () => showScope($("read-scope"), state.models.find(({ id }) => id === models.value));

async function read(file, mouth = $("mouth-only").checked) {
  job?.abort();
  const { signal } = (job = new AbortController());
  lastFile = file;
  player.pause();
  flipbook.clear();
  $("result").hidden = true;
  try {
    showStep(`Sending ${file.name}…`);
    await check(file, signal);
    const response = await request("POST", "page/reading", { file, model: models.value, mouth }, signal);
    for await (const { progress, crops, result, error } of linesOf(response)) {
      if (error) throw new Refusal({ message: `“${file.name}” could not be read: ${plain(error.message)}` });
      if (progress) showStep(`Reading ${file.name}…`, progress);
      if (crops) flipbook.add(crops);
      if (result) return show(file, result, signal);
    }
    throw new Error(LOST);
  } finally {
    if (job.signal === signal) $("reading").hidden = true;
  }
}

const plain = (cause) => cause.replace("use the mouth option", "tick “The video shows only a mouth”");

async function check(file, signal) {
  const { upload } = await call("GET", "page/limits", undefined, signal);
  if (file.size > upload) throw new Error(`“${file.name}” is too large: the limit is ${upload / 1e6} MB.`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`“${file.name}” is a folder, or could not be opened.`);
  });
}

function showStep(text, share) {
  $("reading").hidden = false;
  if ($("reading-step").textContent !== text) $("reading-step").textContent = text;
  share ? ($("reading-progress").value = share) : $("reading-progress").removeAttribute("value");
}

function show(file, { parts, failure, several, files }, signal) {
  const words = parts.flatMap((part) => part.words ?? []);
  const stem = file.name.replace(/\.[^.]*$/, "");
  timed = [];
  fill($("transcript"), parts.map((part) => line(part, several)));
  $("transcript-note").textContent = noteOn(words, failure);
  fill($("downloads"), words.length > 0 && Object.entries(DOWNLOADS).map(([kind, name]) =>
    button(`↓ ${name}`, () => save(new Blob([files[kind]]), `${stem}.${kind}`), { "aria-label": `Download ${name}` })));
  $("file-name").textContent = file.name;
  $("result").hidden = false;
  $("transcript-title").focus();
  const convert = reported(async () => play(await blobOf("POST", "page/preview", { file }, signal)));
  play(file, convert);
}

function noteOn(words, failure) {
  if (failure) return sentence(`nothing was read: ${failure}`);
  if (!words.length) return "The face says nothing.";
  return `${words.some(isUnsure) ? "Dotted words are unsure. " : ""}Any word can be wrong, so check what matters.`;
}

function line(part, several) {
  const clock = `${Math.floor(part.start / 60)}:${String(Math.floor(part.start % 60)).padStart(2, "0")}`;
  const jump = button(clock, () => seek(part.start), { className: "quiet", "aria-label": `Play from ${clock}` });
  const face = several && Number.isInteger(part.face) && el("span", { className: "hint" }, `Face ${part.face} `);
  if (!part.words) return el("li", {}, jump, el("p", {}, face, el("span", { className: "unread" }, sentence(`not read: ${part.reason}`))));
  const words = part.words.flatMap((word) => {
    const element = Object.assign(wordElement(word), { onclick: () => seek(word.start) });
    element.dataset.start = word.start;
    timed.push({ ...word, element, face: part.face });
    return [element, " "];
  });
  return el("li", {}, jump, el("p", { dir: "auto" }, face, words));
}

/** Browsers play few formats. `convert` is for the others. */
function play(video, convert) {
  URL.revokeObjectURL(player.src);
  player.onerror = () => convert?.();
  player.onloadeddata = () => (player.videoWidth ? follow() : convert?.());
  player.src = URL.createObjectURL(video);
  if (!matchMedia("(prefers-reduced-motion)").matches && !$("read-view").hidden) seek(0);
}

function seek(time) {
  player.currentTime = time;
  player.play().catch(() => {}); // a format that fails is converted
}

function follow() {
  const time = player.currentTime + 0.001;
  const word = timed.findLast(({ start, end }) => start <= time && time < end);
  flipbook.draw(time, word?.face);
  if (word === current) return;
  current?.element.classList.remove("now");
  (current = word)?.element.classList.add("now");
  if (word) $("transcript").scrollTop = word.element.offsetTop - $("transcript").clientHeight / 2;
}

player.onseeked = follow;
player.onplay = function animate() {
  follow();
  if (!player.paused) requestAnimationFrame(animate);
};

$("choose").onclick = () => $("file").click();
$("cancel-reading").onclick = () => job.abort();
$("file").onchange = reported(({ target }) => {
  const [file] = target.files;
  target.value = "";
  return file && read(file);
});
$("demo").onclick = guarded(async () => {
  showStep("Making the demo clip…");
  job?.abort();
  const { signal } = (job = new AbortController());
  const clip = await blobOf("GET", "page/demo", undefined, signal).finally(() => ($("reading").hidden = true));
  await read(new File([clip], "synthetic face.mp4", { type: clip.type }), false);
});
models.onchange = reported(() => (describeModel(), lastFile && read(lastFile)));

// Anywhere on the page, since a miss would make the browser leave it to show the file.
const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (holdsFiles(event)) event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover" && holdsFiles(event));
  });
}
addEventListener("drop", reported(({ dataTransfer: { files } }) => {
  if ($("read-view").hidden || !files.length) return;
  if (files.length > 1) throw new Error("Drop one video at a time.");
  return read(files[0]);
}));
