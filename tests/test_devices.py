import pytest

import lipread
from lipread import runtime
from lipread.errors import DeviceError


def test_a_device_that_is_not_installed_is_named(run, monkeypatch):
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: [runtime._CPU])
    code, out, err = run("transcribe", "any.mp4", "--device", "cuda")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "onnxruntime-gpu" in err
    with pytest.raises(DeviceError, match="cpu, cuda, tensorrt, coreml"):
        lipread.load_model(device="gpu")


@pytest.mark.parametrize("device", ["cuda", "tensorrt", "coreml"])
def test_a_device_is_asked_for_first_and_never_silently_replaced(monkeypatch, device):
    asked, session = [], runtime.Session

    def falls_back(network, options, providers, settings, **_):
        asked.extend(providers)
        return session(network, options, [runtime._CPU])

    monkeypatch.setattr(runtime, "Session", falls_back)
    monkeypatch.setattr(runtime.onnxruntime, "preload_dlls", lambda: None, raising=False)
    monkeypatch.setattr(
        runtime.onnxruntime, "get_available_providers", runtime.onnxruntime.get_all_providers
    )
    with pytest.raises(DeviceError, match="cannot start"):
        lipread.load_model(device=device)
    assert asked[0].lower() == f"{device}executionprovider"


@pytest.mark.parametrize("failing", ["crops", "image"], ids=["model", "face tracking"])
def test_a_provider_that_fails_as_it_runs_gets_one_line(run, clip, monkeypatch, failing):
    session = runtime.onnxruntime.InferenceSession
    works = session.run

    def fails(self, outputs, inputs):
        if failing in inputs:
            raise RuntimeError("out of memory\n  in a kernel\n")
        return works(self, outputs, inputs)

    monkeypatch.setattr(session, "run", fails)
    cause = "ONNX Runtime cannot run the model on cpu: out of memory in a kernel"
    assert run("transcribe", clip) == (1, "", f"lipread: {clip}: {cause}\n")
