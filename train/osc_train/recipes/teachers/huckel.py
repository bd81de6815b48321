"""A Hückel model whose parameters a small network corrects: the teacher of energy levels.

Its levels are eigenvalues of a matrix over the pi atoms. So a broken conjugation widens the gap, a
longer oligomer approaches its polymer, and a side chain counts only by its first atoms, whether or
not any training molecule showed it.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from osc_featurize.molecule.elements import SYMBOLS
from osc_featurize.tensors.layout import RADIUS
from osc_train.networks.ringformer import RingFormerConfig, Stem
from osc_train.recipes.teachers.orbitals import frontier_orbitals

SCALES = (
    "cep",
    "acceptors",
    "chromophores",
    "oligomers",
    "sensitizers",
    "excited_oligomers",
    "peaks",
)
"""Each set of labels has its own level of theory or kind of measurement."""

QUANTITIES = ("homo", "lumo", "gap", "optical_gap")
"""On a computed scale the last is the first singlet's energy, and for `peaks` a peak's."""

WIDTH = 48
MOST_CORRECTION = 0.7
"""In eV, of what is added to the eigenvalues, so that they stay in charge far from the data."""

# The textbook start, by element and electrons: the site's depth, and a factor on its hoppings.
_TEXTBOOK = {
    ("B", 0): (-0.45, 0.75),
    ("N", 1): (0.5, 1.0),
    ("N", 2): (1.4, 0.9),
    ("O", 1): (1.0, 1.0),
    ("O", 2): (2.0, 0.7),
    ("S", 1): (0.45, 0.8),
    ("S", 2): (1.1, 0.7),
    ("Se", 2): (1.0, 0.6),
    ("Te", 2): (0.9, 0.5),
}
_HOPPINGS = (0.8, 0.9, 1.1, 1.1, 1.2, 1.2, 1.0, 1.0)
"""Of single, double, triple and aromatic bonds, each outside a ring and in one."""


def _corrector(inputs: int, outputs: int) -> nn.Sequential:
    last = nn.Linear(WIDTH, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.SiLU(), last)


def _sum_by(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add(0, groups, values)


class Huckel(nn.Module):
    """Takes `huckel_tensors`, and gives every quantity on every scale."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Stem(RingFormerConfig(WIDTH, stem_layers=RADIUS))
        self.surroundings = _corrector(3 * WIDTH, WIDTH)
        self.site = _corrector(WIDTH, 1)
        self.hop = _corrector(2 * WIDTH, 1)
        self.hop_kinds = nn.Embedding(len(_HOPPINGS), WIDTH)
        self.frontier = nn.Sequential(nn.Linear(2 * WIDTH + 4, WIDTH), nn.SiLU())
        self.correction = nn.Linear(WIDTH, 3)
        self.own_correction = nn.Parameter(torch.zeros(len(SCALES), 3, WIDTH))
        self.slope = nn.Parameter(torch.tensor([2.4, 2.4, 2.0]).repeat(len(SCALES), 1))
        self.offset = nn.Parameter(torch.tensor([-4.3, -3.1, 1.0]).repeat(len(SCALES), 1))
        nn.init.zeros_(self.correction.weight)
        textbook = torch.tensor([0.0, 1.0]).repeat(len(SYMBOLS), 3, 1)
        for (symbol, electrons), values in _TEXTBOOK.items():
            textbook[SYMBOLS.index(symbol), electrons] = torch.tensor(values)
        self.textbook: Tensor
        self.hoppings: Tensor
        self.register_buffer("textbook", textbook, persistent=False)
        self.register_buffer("hoppings", torch.tensor(_HOPPINGS), persistent=False)

    def _site_states(self, tensors: Mapping[str, Tensor]) -> Tensor:
        """Each site sees three bonds far, and the mean of its system, which shifts all levels."""
        states = nn.functional.layer_norm(self.stem(tensors), (WIDTH,))[tensors["site_atom"]]
        hops, matrix, sizes = tensors["hop_sites"], tensors["site_matrix"], tensors["matrix_size"]
        around = _sum_by(states[hops.flip(0).flatten()], hops.flatten(), len(states))
        mean = _sum_by(states, matrix, len(sizes)) / sizes[:, None]
        return torch.add(
            states, self.surroundings(torch.cat((states, around / 2, mean[matrix]), 1))
        )

    def _matrices(self, tensors: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return each matrix's HOMO, LUMO and optical gap on each scale, and its hidden vector."""
        states, (start, end) = self._site_states(tensors), tensors["hop_sites"]
        depth, reach = self.textbook[tensors["site_element"], tensors["site_electrons"]].T
        energies = 0.3 * self.site(states)[:, 0] - depth
        kinds = tensors["hop_kind"]
        pair = states[start] + states[end] + self.hop_kinds(kinds), states[start] * states[end]
        factors = (0.8 * torch.tanh(0.2 * self.hop(torch.cat(pair, 1))[:, 0])).exp()
        hoppings = -self.hoppings[kinds] * reach[start] * reach[end] * factors * tensors["hop_sign"]

        orbitals = frontier_orbitals(tensors, energies, hoppings)
        density, bond_order = orbitals.square().sum(2), (orbitals[start] * orbitals[end]).sum(2)
        matrix, count = tensors["site_matrix"], len(tensors["matrix_size"])
        levels = _sum_by(density * energies[:, None], matrix, count)
        levels = levels + 2 * _sum_by(bond_order * hoppings[:, None], matrix[start], count)

        # How confined the two orbitals are sets the Coulomb and exchange energies.
        confined = torch.cat((density.square(), density.prod(1, keepdim=True)), 1)
        confined = 8 * _sum_by(confined, matrix, count) * ~tensors["matrix_endless"][:, None]
        overlap = _sum_by(density.prod(1, keepdim=True).sqrt(), matrix, count)
        where = _sum_by((density[:, :, None] * states[:, None]).flatten(1), matrix, count)
        hidden = self.frontier(torch.cat((where, confined, 2 * overlap), 1))
        own = torch.einsum("mw,sqw->msq", hidden, self.own_correction)
        correction = torch.tanh(0.2 * self.correction(hidden)[:, None] + 0.1 * own)
        levels = torch.cat((levels, levels[:, 1:] - levels[:, :1]), 1)
        return levels[:, None] * self.slope + self.offset + MOST_CORRECTION * correction, hidden

    def forward(self, tensors: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return [molecules, SCALES, QUANTITIES], and the hidden vector of each one's absorber.

        The HOMO and the LUMO may lie in different systems, but light is absorbed within one. A
        molecule without a matrix gets NaN.
        """
        values, hidden = self._matrices(tensors)
        owner, count = tensors["matrix_molecule"], len(tensors["molecule_conjugation"])
        signs = values.new_tensor([-1.0, 1.0, 1.0])
        index = owner[:, None, None].expand_as(values)
        lowest = values.new_full((count, *values.shape[1:]), torch.nan)
        lowest = lowest.scatter_reduce(0, index, values * signs, "amin", include_self=False)
        homo, lumo, optical = (lowest * signs).unbind(2)
        absorbs = (values[:, -1, 2] == optical[owner, -1]).float()[:, None]
        hidden = _sum_by(hidden * absorbs, owner, count) / _sum_by(absorbs, owner, count).clamp(
            min=1
        )
        return torch.stack((homo, lumo, lumo - homo, optical), 2), hidden

    def loss(self, tensors: Mapping[str, Tensor], labels: Tensor) -> Tensor:
        """Return the mean absolute error over the known labels."""
        values, labels = self(tensors)[0].flatten(1), labels.flatten(1)
        known = ~(labels.isnan() | values.isnan())
        return nn.functional.smooth_l1_loss(values[known], labels[known], beta=0.05)
