"""Against outputs of the authors' own code."""

import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from made_up_avsr import checkpoint_of, shapes_of

from lipread.face.crop import crop_utterances
from lipread.face.footage import Footage
from lipread.reading.avsr import Prefixes
from lipread.reading.joint import joint_search
from lipread.reading.model import Model
from lipread.training.avsr.importing import CROP
from lipread.training.avsr.network import Sizes


def test_the_network_has_the_authors_tensors(references):
    assert shapes_of(Sizes()) == json.loads((references / "shapes.json").read_text())


def test_a_full_size_import_computes_what_the_authors_code_does(references, run, tmp_path):
    torch.save(checkpoint_of(Sizes()), checkpoint := tmp_path / "made-up.pth")
    tokens, true = references / "unigram5000_units.txt", np.load(references / "network.npz")
    code, out, _ = run("import-model", checkpoint, "--tokens", tokens, "--out", tmp_path / "avsr")
    assert code == 0
    assert "250,383,410 parameters in float32" in out
    network = Model(tmp_path / "avsr").network
    looks = network.look(true["mouth"])
    log_probs, encoded, *memory = network.encode(looks)
    follow = Prefixes(network.decoder, memory)
    shutil.rmtree(tmp_path)  # 2 GB
    following = np.concatenate([follow(np.array([0]), token) for token in true["prefix"][:, None]])
    ours = {"frontend": looks, "encoder": encoded}
    ours |= {"ctc_log_probs": log_probs, "decoder_log_probs": following}
    for name, output in ours.items():
        print(f"{name}: {np.linalg.norm(output - true[name]) / np.linalg.norm(true[name]):.0e}")
        np.testing.assert_allclose(output, true[name], rtol=1e-3, atol=1e-4, err_msg=name)
    found = joint_search(log_probs, Prefixes(network.decoder, memory), beam=10, ctc_weight=0.1)
    print(f"beam score: {found.score:.5f}, and theirs {true['beam_score']:.5f}")
    assert found.score == pytest.approx(true["beam_score"], abs=0.01)


def misfit(theirs, ours):
    """The shift of the centre, and the change of scale."""
    warp = np.eye(2, 3, dtype=np.float32)
    cv2.findTransformECC(np.float32(theirs), np.float32(ours), warp, cv2.MOTION_AFFINE)
    centre = (len(ours) - 1) / 2
    return *(warp @ [centre, centre, 1] - centre), np.linalg.det(warp[:, :2]) ** 0.5 - 1


def test_crops_lie_where_the_authors_do(references, small_avsr, clip, run, tmp_path):
    assert run("crop", clip, "--model", small_avsr, "--out", tmp_path / "ours.npz")[0] == 0
    theirs = np.load(references / "crop.npz")["mouth"][:, 4:-4, 4:-4]
    ours = np.load(tmp_path / "ours.npz")["frames"]
    x, y, scale = np.transpose([misfit(*pair) for pair in zip(theirs, ours, strict=True)])
    print(f"{np.hypot(x.mean(), y.mean()):.1f} px, {np.hypot(x, y).mean():.1f} px by frame")
    print(f"{abs(scale.mean()):.1%}, {abs(scale).mean():.1%} by frame")
    assert np.hypot(x.mean(), y.mean()) < 1.5
    assert np.hypot(x, y).mean() < 2.5  # their crop wanders with their detector's noise
    assert abs(scale).mean() < 0.03


def test_of_the_authors_own_crops_the_middle_is_read(references, small_avsr, run, tmp_path):
    theirs = np.load(references / "crop.npz")["mouth"][:12]
    (folder := tmp_path / "frames").mkdir()
    for index, frame in enumerate(theirs):
        cv2.imwrite(str(folder / f"{index:02}.png"), frame)
    run("crop", folder, "--mouth", "--model", small_avsr, "--out", tmp_path / "ours.npz")
    assert np.array_equal(np.load(tmp_path / "ours.npz")["frames"], theirs[:, 4:-4, 4:-4])
    # And lipread's own come back as they are.
    crops = next(crop_utterances(Footage(theirs[:, 4:-4, 4:-4], mouth=True), CROP, threshold=0))
    assert np.array_equal(crops.frames, theirs[:, 4:-4, 4:-4])
