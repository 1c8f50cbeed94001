import shutil

import numpy as np
import pytest
from helpers import write_manifest
from hypothesis import given
from hypothesis import strategies as st

from lipread.corpus import cache
from lipread.corpus.manifest import Clip
from lipread.corpus.pack import Sources
from lipread.errors import CorpusError
from lipread.face.crop import LIPS_AND_CHIN, Crops
from lipread.face.deformation import LIPS_ONLY


@given(st.integers(1, 40))
def test_compression_keeps_frames_in_order(count):
    frames = np.arange(count, dtype=np.uint8)[:, None, None] * 5 + np.zeros((16, 32), np.uint8)
    restored = cache.decompress(cache.compress(Crops(np.arange(count) / 25, frames)))
    assert np.array_equal(restored.times, np.arange(count) / 25)
    assert np.abs(restored.frames.astype(int) - frames).mean() < 1.5


def test_entries_follow_content_and_version_are_private_and_can_be_cleared(
    run, grid, tmp_path, monkeypatch
):
    def entries_after(source, name):
        cache.cached_crops(
            Clip(shutil.copyfile(grid / "s1" / source, tmp_path / name), ""), LIPS_AND_CHIN
        )
        return len(list(cache.cache_folder().iterdir()))

    assert entries_after("bbaf2n.mp4", "a.mp4") == 1
    assert entries_after("bbaf2n.mp4", "b.mp4") == 1
    assert entries_after("bbaf3s.mp4", "b.mp4") == 2
    monkeypatch.setattr(cache, "FRONT_END_VERSION", -1)
    assert entries_after("bbaf3s.mp4", "b.mp4") == 3
    paths = [cache.cache_folder(), *cache.cache_folder().iterdir()]
    assert not any(path.stat().st_mode & 0o077 for path in paths)
    (cache.cache_folder() / "mine.npz").touch()
    assert run("cache", "clear")[0] == 0
    assert [path.name for path in cache.cache_folder().iterdir()] == ["mine.npz"]


def test_a_pack_is_small_and_notices_damage(run, rows, tmp_path):
    train, pack = rows("train"), tmp_path / "clips.lipcrops"
    manifest = write_manifest(
        tmp_path / "m.jsonl", [*train[::40], {"video": "gone.mp4", "text": "a"}]
    )
    code, _, err = run("cache", "pack", manifest, "--out", pack)
    assert (code, "gone.mp4: no such file" in err) == (1, True)
    clips = list(Sources([pack], LIPS_AND_CHIN).crop(1))
    assert [" ".join(clip.label.words) for clip in clips] == [row["text"] for row in train[::40]]
    assert pack.stat().st_size / len(clips) * len(train) < 50e6
    damaged = bytearray(pack.read_bytes())
    damaged[5000] ^= 1
    pack.write_bytes(damaged)
    with pytest.raises(CorpusError, match="damaged"):
        list(Sources([pack], LIPS_AND_CHIN).crop(1))
    with pytest.raises(CorpusError, match="another network's crops"):
        Sources([pack], LIPS_ONLY)
