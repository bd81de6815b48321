import numpy as np
import pytest
import torch

from osc_train.networks.scharber import EDGE_WIDTH, Scharber


@pytest.fixture
def physics():
    gap = np.linspace(0.8, 3.4, 200)
    labels = np.zeros((200, 6), np.float32)
    labels[:, 3], labels[:, 5] = gap, 80 * np.exp(-gap)
    layer = Scharber()
    layer.adapt(labels)
    return layer


def test_scharber_outputs_are_physical_for_any_input(physics):
    pce, homo, lumo, gap, voc, jsc = physics(
        torch.randn(20_000, 2) * torch.logspace(0, 3, 20_000)[:, None]
    ).T
    assert min(pce.min(), voc.min(), jsc.min(), gap.min()) >= 0
    torch.testing.assert_close(gap, lumo - homo)
    working = lumo > -4 + 16 * EDGE_WIDTH
    torch.testing.assert_close(voc[working], (-homo - 4.6).relu()[working])
    torch.testing.assert_close(pce[working], (0.65 * voc * jsc)[working])
    assert pce[lumo < -4 - 16 * EDGE_WIDTH].max() < 1e-4


def test_scharber_labels(physics):
    rows = physics.labels(np.float32([-5.6, -5.6]), np.float32([-3.99, -4.01]))
    jsc = 80 * np.exp(-1.61)
    np.testing.assert_allclose(rows[0], [0.65 * jsc, -5.6, -3.99, 1.61, 1, jsc], rtol=0.01)
    assert rows[1, [0, 4, 5]].tolist() == [0, 0, 0]
