import torch

from osc_train.fit.muon import orthogonalize


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(torch.randn(3, 48, 16) * torch.logspace(0, 1, 16)))
    assert 0.6 < values.min() < values.max() < 1.25
