import pytest
import torch

from lipread.training import muon


@pytest.mark.parametrize("is_native", [True, False])
def test_it_takes_torchs_step_in_the_precision_that_the_processor_has(monkeypatch, is_native):
    monkeypatch.setattr(muon, "has_bfloat16", lambda gpu: is_native)
    torch.manual_seed(0)
    ours, theirs, gradient = torch.zeros(16, 48), torch.zeros(16, 48), torch.randn(16, 48)
    ours.grad = theirs.grad = gradient
    muon.Muon([ours], lr=1).step()
    torch.optim.Muon([theirs], lr=1).step()
    assert (ours - theirs).norm() < 0.1 * theirs.norm()
    assert torch.equal(ours, theirs) == is_native
