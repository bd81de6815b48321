"""How PyTorch's threads are shared out."""

import numpy as np
import pytest
import torch

from osc_export.probes import oligomers
from osc_train.explaining import Explainer
from osc_train.fit.hardware import threads_for

CPU = torch.device("cpu")


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize(("width", "in_an_operation", "tasks"), [(32, 1, 3), (512, 3, 1)])
def test_only_a_wide_networks_operations_are_split(width, in_an_operation, tasks):
    with threads_for(width, CPU) as at_once:
        assert (torch.get_num_threads(), at_once) == (in_an_operation, tasks)
    assert torch.get_num_threads() == 3


@pytest.mark.usefixtures("three_threads")
def test_attributions_do_not_depend_on_the_threads(monkeypatch):
    monkeypatch.setattr("osc_train.explaining.attributor.CHARACTERS_AT_ONCE", {"cpu": 1000})
    alone, shared = (
        Explainer("cep", "lumo", include_out_of_domain=True, threads=count).explain(oligomers(4))
        for count in (1, 3)
    )
    for one, other in zip(alone, shared, strict=True):
        np.testing.assert_array_equal(one.parts[0].atoms, other.parts[0].atoms)
