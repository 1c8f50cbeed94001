"""A folder for each label, or videos with their text in a file beside them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from lipread.corpus.listing import files_under, is_picture, is_video
from lipread.corpus.manifest import Clip
from lipread.corpus.subtitles import SUFFIXES, read_cues
from lipread.errors import CorpusError, LipreadError
from lipread.text import words_of

Labels = Literal["folders", "files"]

_SPLITS = {"train", "training", "dev", "val", "valid", "validation", "test", "testing"}


def find_clips(
    root: Path, labels: Labels | None = None, speakers: bool = False, language: str = ""
) -> Iterator[Clip | LipreadError]:
    """Labels come from files if any video has one. With `speakers`, the first folders name them."""
    files = list(files_under(root))
    beside = defaultdict[tuple[Path, str], list[Path]](list)
    for path in files:
        if path.suffix.lower() in SUFFIXES:  # as talk.srt, talk.mp4.srt or talk.en.srt
            for stem in dict.fromkeys([path.stem, Path(path.stem).stem]):
                beside[path.parent, stem.casefold()].append(path)
    videos = [path for path in files if is_video(path.name)]
    texts = {video: beside[video.parent, video.stem.casefold()] for video in videos}
    labels = labels or ("files" if any(texts.values()) else "folders")
    if labels == "folders":  # a take may be a folder of frames
        stills = dict.fromkeys(path.parent for path in files if is_picture(path.name))
        filmed = {folder for video in videos for folder in video.parents}
        videos += [folder for folder in stills if folder not in filmed and folder != root]
        firsts = {video.relative_to(root).parts[0].lower() for video in videos}
        if firsts and firsts <= _SPLITS:
            names = ", ".join(sorted(firsts))
            raise CorpusError(f"{root}: {names} are splits and not labels; list each on its own")
    if not videos:
        raise CorpusError(f"{root}: it holds no video")
    for video in videos:
        folders = list(video.relative_to(root).parent.parts)
        try:
            if speakers and not folders:
                raise CorpusError(f"{video}: it is in no speaker's folder")
            speaker = folders.pop(0).lower() if speakers else ""
            if labels == "files":
                yield from _from_file(video, texts[video], speaker, language)
            elif folders and words_of(folders[0]):
                yield Clip(video, folders[0].replace("_", " "), speaker, language)
            else:
                raise CorpusError(f"{video}: it has no text file, and is in no label's folder")
        except CorpusError as error:
            yield error


def _from_file(video: Path, texts: list[Path], speaker: str, language: str) -> list[Clip]:
    """The video's own name comes first, and then that with the language."""
    stems = [name.casefold() for name in (video.stem, video.name, f"{video.stem}.{language}")]
    for stem in stems:
        if named := [path for path in texts if path.stem.casefold() == stem]:
            texts = named
            break
    else:
        tags = {path.stem.casefold().rpartition(".")[2] for path in texts}
        texts = [path for path in texts if _is_tag(Path(path.stem).suffix[1:], language)]
        if len(tags) > 1 and len({path.stem.casefold() for path in texts}) > 1:
            raise CorpusError(f"{video}: it has text in {', '.join(sorted(tags))}; give --language")
    if not texts:
        raise CorpusError(f"{video}: no .txt, .srt or .vtt file of its own lies beside it")
    path = min(texts, key=lambda path: SUFFIXES.index(path.suffix.lower()))
    cues = [cue for cue in read_cues(path) if words_of(cue.text) and cue.start < cue.end]
    if not cues:
        raise CorpusError(f"{path}: it holds no speech")
    return [Clip(video, text, speaker, language, None, start, end) for text, start, end in cues]


def _is_tag(tag: str, language: str) -> bool:
    """Of that language, if one is given."""
    main = tag.casefold().partition("-")[0]
    return main.isalpha() and len(main) in (2, 3) and language.partition("-")[0] in ("", main)
