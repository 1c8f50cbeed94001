"""Word error rates on the same clips, recorded in each of the ways that people's videos are.

python benchmarks/recordings.py MODEL GRID_MANIFEST CLIPS [PATTERN]

CLIPS are spread evenly over the manifest. PATTERN picks cases by a part of their names.
"""

import re
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from filming import Recording, pictures_of

import lipread
from lipread.corpus.manifest import Clip, read_manifest
from lipread.corpus.scoring import Score, pool, score
from lipread.parallel import attempt_each

QUICKLY = {"preset": "ultrafast", "crf": "18"}


def scene(width: int, height: int, zoom: float, x: float = 0.5, y: float = 0.5) -> str:
    """The clip within a grey frame. Unzoomed, talker s1's face is 106 pixels wide."""
    scale = f"scale={round(180 * zoom) * 2}:{round(144 * zoom) * 2}"
    return f"{scale} pad={width}:{height}:(ow-iw)*{x}:(oh-ih)*{y}:gray"


def lit(gain: float, gamma: float = 1.0) -> str:
    luma = f"y='clip(16+219*{gain}*pow(max(val-16,0)/219,{gamma}),16,235)'"
    return f"lutyuv={luma}:u='128+(val-128)*{min(gain, 1)}':v='128+(val-128)*{min(gain, 1)}'"


def zeroed(content: bytes) -> bytes:
    """As a bad sector leaves it."""
    middle = len(content) // 2
    return content[:middle] + bytes(512) + content[middle + 512 :]


_SHAKE = (
    "scale=720:576 pad=880:720:80:72:gray rotate=a='0.05*sin(2.3*t)+0.012*sin(17*t)':c=gray "
    "crop=720:640:x='80+40*sin(1.9*t)+5*sin(23*t)':y='50+17*sin(2.9*t)+5*sin(31*t)':exact=1"
)
_FIELDS = "separatefields select='not(mod(n,4))+not(mod(n-3,4))' weave fps=25"
_UNEVEN = "select='gt(random(0),0.55)+gt(t-prev_selected_t,0.07)+not(n)'"

CASES = {
    "H.264 in mp4, no sound": Recording(),
    **{f"{fps} fps": Recording(f"fps={fps}", rate=fps) for fps in (15, 24, 30, 50, 60)},
    "15 fps saved as 30": Recording("fps=15 fps=30", rate=30),
    "variable frame rate": Recording(f"fps=60 {_UNEVEN}", rate=30),
    "a tenth of frames dropped": Recording("select='gt(random(0),0.1)'"),
    "starts at 1,000 s": Recording(suffix=".ts", start=1000),
    "header claims 90,000 fps": Recording(suffix=".mkv", rate=90_000),
    "browser's webm, no duration": Recording(
        "fps=30 scale=600:480", ".webm", "libvpx", rate=1000, muxer_options={"live": "1"}
    ),
    "mov": Recording(suffix=".mov"),
    "mkv": Recording(suffix=".mkv"),
    "VP9 in webm": Recording(suffix=".webm", codec="libvpx-vp9"),
    "MPEG-4 in avi": Recording(suffix=".avi", codec="mpeg4"),
    "H.264 in avi": Recording(suffix=".avi"),
    "mpg": Recording(suffix=".mpg", codec="mpeg1video"),
    "wmv": Recording(suffix=".wmv", codec="wmv2"),
    "flv": Recording(suffix=".flv", codec="flv"),
    "gif": Recording(suffix=".gif", codec="gif", pixels="rgb8"),
    "HEVC": Recording(codec="libx265"),
    "10-bit HEVC": Recording(suffix=".mov", codec="libx265", pixels="yuv420p10le"),
    "AV1": Recording(codec="libsvtav1"),
    "interlaced": Recording(
        f"framerate=50 scale=720:576 setfield=tff {_FIELDS}",
        ".ts",
        "mpeg2video",
        codec_options={"flags": "+ilme+ildct"},
    ),
    "non-square pixels": Recording("scale=240:288", codec_options={"aspect": "3/2"}),
    "odd size": Recording("scale=361:289", ".webm", "libvpx-vp9"),
    "cover art": Recording(cover_art=True),
    "folder of frames": Recording(suffix="/.jpg", codec="mjpeg", pixels="yuvj420p"),
    "rotation tag 90": Recording("transpose=clock", rotation=90),
    "rotation tag 180": Recording("hflip vflip", rotation=180),
    "rotation tag 270": Recording("transpose=cclock", rotation=270),
    "sideways, no tag": Recording("transpose=clock"),
    "upside down, no tag": Recording("hflip vflip"),
    "mirrored": Recording("hflip"),
    "mirrored by a tag": Recording("hflip", flipped=True),
    "tilted 20 degrees": Recording("pad=440:440:-1:-1:gray rotate=20*PI/180:c=gray"),
    "hand-held": Recording(_SHAKE, codec_options=QUICKLY),
    "240p": Recording("scale=300:240"),
    "720p": Recording(scene(1280, 720, 2.5, x=0.1), codec_options=QUICKLY),
    "4K": Recording(scene(3840, 2160, 3, x=0.9, y=0.2), codec_options=QUICKLY),
    "80 px face in a corner of 1080p": Recording(
        scene(1920, 1080, 0.755, 1, 1), codec_options=QUICKLY
    ),
    "face fills the frame": Recording("crop={w}*1.1:{h}*1.1:{x}-ow/2:{y}-oh/2 scale=480:-2"),
    "dim": Recording(lit(0.25)),
    "bright": Recording(lit(1.25, 0.7)),
    "grey": Recording("hue=s=0"),
    "noisy": Recording("noise=alls=10:allf=t"),  # 6 grey levels RMS
    "very noisy": Recording("noise=alls=20:allf=t"),
    "grey opening": Recording("tpad=start=25:color=gray"),
    "black opening": Recording("tpad=start=25:color=black"),
    "face comes and goes": Recording(
        "tpad=start=50:start_mode=clone:stop=50:stop_mode=clone pad=1080:288:360:0:gray "
        "crop=360:288:x='360+360*clip(t-5.3,0,1)-360*clip(1.7-t,0,1)':y=0"
    ),
    "damaged block": Recording(suffix=".mpg", codec="mpeg1video", damage=zeroed),
}


def spread(clips: list[Clip], count: int) -> list[Clip]:
    return [clips[index] for index in np.linspace(0, len(clips) - 1, count).round().astype(int)]


def scored(reader: lipread.Reader, clip: Clip, video: Path) -> Score:
    try:
        words = reader.transcribe(video).words
    except lipread.LipreadError:
        words = []
    return score(" ".join(clip.words), " ".join(word.word for word in words))


def trial(reader: lipread.Reader, case: Recording | None, clip: Clip) -> Score:
    if case is None:
        return scored(reader, clip, clip.video)
    with TemporaryDirectory() as folder:
        return scored(reader, clip, case.write(pictures_of(clip.video), Path(folder, "video")))


def main(model: str, manifest: str, count: str, pattern: str = "") -> None:
    reader, clips = lipread.load_model(model), spread(read_manifest(Path(manifest)), int(count))
    cases = {name: case for name, case in CASES.items() if re.search(pattern, name)}
    clean = None
    for name, case in {"the clips themselves": None, **cases}.items():
        wer = 100 * pool(attempt_each(partial(trial, reader, case), clips)).wer
        clean = wer if clean is None else clean
        print(f"{name:34} {wer:5.1f}% {wer - clean:+5.1f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
