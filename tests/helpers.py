import io
import json
import sqlite3
import subprocess
import sys
import wave
from contextlib import closing
from fractions import Fraction
from functools import cache

import av
import numpy as np

from lipread.synthesis.talker import Talker

SENTENCE = "bin blue at f two now"
# What the synthetic face mouths for each phrase of the `book` fixture.
PHRASES = {
    ("Daghang salamat", "ceb"): "place blue soon",
    ("Palihug", "ceb"): "five white again",
    ("水をください", "ja"): "zero one please",
}


@cache
def mouthed(text, seed=0):
    """The synthetic face's frames. Each seed has its own rate, strength and wobble."""
    talker, random = Talker.load(), np.random.default_rng(seed)
    poses = talker.poses(text)
    picks = np.arange(0, len(poses) - 1, random.uniform(0.85, 1.15)).round().astype(int)
    poses = poses[picks] * random.uniform(0.9, 1.1) + random.normal(0, 0.01, poses[picks].shape)
    return np.stack([talker.face.draw(pose.astype(np.float32)) for pose in poses])


def mouth_of(frames):
    return frames[..., 170:250, 120:200, :]


def rgb_frames(path):
    with av.open(path) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def write_video(path, frames, times=None, codec="libx264", prepare=None):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, 25, options={"crf": "14"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.time_base = stream.codec_context.time_base
            frame.pts = round(1000 * (index / 25 if times is None else times[index]))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def copy_streams(source, target, kind):
    """The same packets of one kind, "video" or "audio", without the others."""
    with av.open(source) as reading, av.open(target, "w") as writing:
        stream = getattr(reading.streams, kind)[0]
        copy = writing.add_stream_from_template(stream)
        for packet in reading.demux(stream):
            if packet.dts is not None:
                packet.stream = copy
                writing.mux(packet)
    return target


def write_manifest(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def outputs(lexicon, units, sure=0.9):
    """Log probabilities that favour one unit in each frame."""
    probabilities = np.full((len(units), len(lexicon)), (1 - sure) / (len(lexicon) - 1))
    probabilities[np.arange(len(units)), units] = sure
    return np.log(probabilities).astype(np.float32)


def spoken(lexicon, text, frames_per_part=3):
    """The units of a text in which _ is a pause."""
    parts = [[0] if word == "_" else lexicon.units[word] for word in text.split()]
    return np.repeat(np.concatenate(parts), frames_per_part)


def change(book, statement):
    """Run SQL on a book behind lipread's back, and return the rows."""
    with closing(sqlite3.connect(book, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def with_little_room(size, *arguments):
    """Run the command line as on a disk that has room for no file of over `size` bytes."""
    program = (
        "import resource; from lipread.cli import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size})); main()"
    )
    command = [sys.executable, "-B", "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def beep(seconds, level=9000):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        samples = level * np.sin(np.arange(8000 * seconds) / 3)
        writer.writeframes(samples.astype("<i2").tobytes())
    return file.getvalue()
