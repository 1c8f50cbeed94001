"""Make small stored data with a released lipread, for every later release to open.

Run it in an environment that has the release installed, from that release's checkout:

    PYTHONPATH=benchmarks python PATH/TO/make.py OUT

Every picture is of the synthetic face, and the voice is a tone.
"""

import io
import json
import shutil
import subprocess
import sys
import time
import wave
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import small_avsr
import torch
from serving import served

import lipread
from lipread.corpus.manifest import read_manifest
from lipread.synthesis.talker import FPS, Talker
from lipread.video.encode import write_frames

# What the face mouths for each phrase of the book.
PHRASES = {("Daghang salamat", "ceb"): "place blue soon", ("水をください", "ja"): "zero one please"}
COLUMNS = [["bin", "place"], ["blue", "white"], ["now", "please"]]
SENTENCES = [f"{a} {b} {c}" for a in COLUMNS[0] for b in COLUMNS[1] for c in COLUMNS[2]]
TOKEN = "token-of-a-released-home"


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "lipread", *map(str, arguments)], check=True)


def film(words: str, path: Path, pace: float = 1.0) -> Path:
    talker = Talker.load()
    poses = talker.poses(words)
    frames = np.stack([talker.face.draw(poses[int(at)]) for at in np.arange(0, len(poses), pace)])
    write_frames(path, [(np.arange(len(frames)) / FPS, frames)], FPS)
    return path


def tone() -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes((9000 * np.sin(np.arange(4000) / 3)).astype("<i2").tobytes())
    return file.getvalue()


def make_corpus(folder: Path) -> Path:
    """Return a manifest of SENTENCES, with the word times that the bundled model finds."""
    rows = []
    for number, text in enumerate(SENTENCES):
        video, alignment = film(text, folder / f"{number}.mp4"), folder / f"{number}.align"
        reader = lipread.load_model(
            grammar=lipread.Grammar.of_sentence(text.split()), decline=False
        )
        words = reader.transcribe(video).words
        lines = (f"{w.start * 25000:.0f} {w.end * 25000:.0f} {w.word}\n" for w in words)
        alignment.write_text("".join(lines))
        rows.append({"video": video.name, "text": text, "alignment": alignment.name})
    (manifest := folder / "synthetic.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return manifest


def make_models(manifest: Path, out: Path) -> None:
    grammar, tokens, checkpoint = map(manifest.with_name, ["grammar.txt", "units.txt", "avsr.pth"])
    grammar.write_text(" ".join(f"({' | '.join(column)})" for column in COLUMNS))
    common = "--grammar", grammar, "--threads", 1, "--no-augment", "--batch-size", 4
    command("train", manifest, "--out", out / "trained", "--width", 0.1, "--epochs", 30, *common)
    for log in ("log.csv", "curves.png"):
        (out / "trained" / log).unlink()
    shutil.rmtree(out / "trained" / "tensorboard")
    pieces = ["<unk>", *(f"\u2581{word.upper()}" for column in COLUMNS for word in column)]
    tokens.write_text("".join(f"{piece} {id}\n" for id, piece in enumerate(pieces, 1)), "utf-8")
    torch.backends.mkldnn.enabled = False  # it corrupts memory on so few channels without AVX-512
    sizes = {"channels": 2, "width": 32, "hidden": 32, "encoder_blocks": 1}
    torch.save(small_avsr.train(read_manifest(manifest), tokens, 300, 2, **sizes), checkpoint)
    command("import-model", checkpoint, "--tokens", tokens, "--out", out / "imported")


def make_home(out: Path, scratch: Path) -> dict[str, object]:
    """Enrol and tune one person through the API, and return what it then says of them."""
    (out / "home").mkdir()
    (out / "home" / "token").write_text(TOKEN)
    with (
        served(out / "home", "--model", out / "trained") as (url, _),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as api,
    ):
        person = f"v1/people/{api.post('v1/people', data={'name': 'Demo face'}).json()['id']}"

        def send(method: str, part: str, content: bytes, **options: object) -> None:
            api.request(
                method, f"{person}/{part}", files={"file": content}, **options
            ).raise_for_status()

        for (text, language), words in PHRASES.items():
            for pace in (0.9, 1.1):
                take = film(words, scratch / "take.mp4", pace).read_bytes()
                send("POST", "takes", take, data={"text": text, "language": language})
        api.post(f"{person}/phrases", data={"text": "Not yet recorded", "language": "en"})
        send("PUT", "voice", tone(), params={"text": "Daghang salamat"})
        prompts = [each["text"] for each in api.get(f"{person}/tuning").json()["prompts"]]
        for text in prompts:
            video = film(text, scratch / "take.mp4", 1.3).read_bytes()
            send("POST", "tuning/recordings", video, data={"text": text})
        api.post(f"{person}/tuning").raise_for_status()
        while api.get(f"{person}/tuning").json()["running"]:
            time.sleep(1)
        video = film(prompts[0], scratch / "take.mp4").read_bytes()
        send("POST", "tuning/recordings", video, data={"text": prompts[0]})
        (out / "ward.lipbook").write_bytes(api.get(f"{person}/backup").content)
        answers = {part: api.get(f"{person}/{part}").json() for part in ("phrases", "tuning")}
        assert answers["tuning"]["model"], answers["tuning"]["outcome"]
        return {"people": api.get("v1/people").json(), **answers}


def main(out: Path, scratch: Path) -> None:
    out.mkdir()
    torch.set_num_threads(1)
    make_models(make_corpus(scratch), out)
    expected = make_home(out, scratch)
    sentence = film("place blue now", out / "sentence.mp4")
    film(PHRASES["Daghang salamat", "ceb"], out / "phrase.mp4")
    readers = {name: lipread.load_model(out / name) for name in ("trained", "imported")}
    expected["texts"] = {name: reader.transcribe(sentence).text for name, reader in readers.items()}
    (out / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), Path(folder))
