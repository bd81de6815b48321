"""The cage paper's network (Yuan et al., 2022), and a smaller one that also sees paths."""

from osc_train.families.record import LARGE_TABLE, Family, Preset
from osc_train.families.schedule import Schedule
from osc_train.networks.cage import FEATURES, CageConfig
from osc_train.networks.head import HeadConfig
from osc_train.networks.model import Architecture

PAPER_CAGE = Architecture(CageConfig(), HeadConfig(128, depth=2, smooth=False), pair_width=128)
FAST_CAGE = Architecture(
    CageConfig(32, paths=True, dropout=0.3), HeadConfig(48, depth=2), pair_width=48
)


def _paper(examples: int) -> Preset:
    epochs, batch_size = (10, 512) if examples >= LARGE_TABLE else (30, 64)
    return Preset(PAPER_CAGE, Schedule(epochs, batch_size, 3e-3, "adam"))


def _fast(examples: int) -> Preset:
    epochs = 5 if examples >= LARGE_TABLE else 25
    return Preset(FAST_CAGE, Schedule(epochs, 128, 6e-3, "muon", 0.5))


CAGE = Family(
    "cage",
    CageConfig,
    {"paper": _paper, "fast": _fast},
    atom_features=FEATURES,
    for_new_head={},
    is_for_cages=True,
)
