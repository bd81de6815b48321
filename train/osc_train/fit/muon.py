"""The Muon optimizer (Jordan et al., 2024), which orthogonalizes each matrix's momentum.

PyTorch's own works matrix by matrix in bfloat16, which many CPUs lack. These networks have dozens
of small matrices, so this one stacks those of a shape, and keeps float32.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Bring the singular values of each matrix in a stack close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon:
    """Muon updates matrices along their orthogonalized momentum."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        self.groups = [(group, torch.zeros_like(torch.stack(group))) for group in by_shape.values()]
        self.weight_decay = weight_decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update the matrices from their gradients."""
        for group, momentum in self.groups:
            gradients = torch.stack(
                [torch.zeros_like(m) if m.grad is None else m.grad for m in group]
            )
            momentum.lerp_(gradients, 1 - MOMENTUM)
            # Scaled to the size of an AdamW step, so that one learning rate serves both.
            size = 0.2 * max(group[0].shape) ** 0.5
            update = size * orthogonalize(gradients.lerp(momentum, MOMENTUM))
            update += self.weight_decay * torch.stack(group)
            torch._foreach_sub_(group, (rate * update).unbind())
