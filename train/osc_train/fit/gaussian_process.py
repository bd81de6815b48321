"""Fits a sum of bilinear forms as a Gaussian process, and learns which of its terms matter.

Each term has a variance of its own, which MacKay's updates of the marginal likelihood set. The
variance of a term that explains nothing falls to almost 0, and its effect with it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from scipy.sparse.linalg import LinearOperator, cg
from torch import Tensor

from osc_train.networks.correction import Factors

ROUNDS = 12
PRIOR_WEIGHT = 1.0
"""A term's expected variance counts as this many observations of it."""
MOST_EXACT = 2000
"""With more rows than this, the weights are found by conjugate gradients."""
LEAST_NOISE = 1e-4
LEAST_EVIDENCE = 1.5
"""A group of terms is kept only if it adds this much to the logarithm of the likelihood."""


class Term(NamedTuple):
    """A term gives one form's weights[i, j] a prior variance proportional to left[i] * right[j]."""

    form: int
    left: Tensor
    right: Tensor
    expected: float
    """The variance that it should have if the data do not say, as a share of the labels'."""

    def kernel(self, forms: Sequence[Factors]) -> Tensor:
        """Return the term's covariance between all the rows."""
        left, right = forms[self.form]
        return _gram(left, self.left) * _gram(right, self.right)


def _gram(features: Tensor, variances: Tensor) -> Tensor:
    used = features[:, variances > 0] * variances[variances > 0].sqrt()
    return used @ used.T


class Variances(NamedTuple):
    """These are the hyper-parameters, in the labels' unit squared."""

    terms: Tensor
    """Each term's mean variance over the rows."""
    factors: Tensor
    """What each term's `left` and `right` are multiplied by to have that variance."""
    noises: Tensor


def fit_variances(
    forms: Sequence[Factors], terms: Sequence[Term], noisy: Tensor, labels: Tensor
) -> Variances:
    """Find the variances that explain the labels best. They should be near 1 in size.

    `noisy` is [rows, kinds of noise], with 1 where a row has that kind. The first is every row's.
    """
    kernels = torch.stack([term.kernel(forms) for term in terms])
    sizes = kernels.diagonal(dim1=1, dim2=2).mean(dim=1)
    per_size = torch.where(sizes > 1e-9, 1 / sizes, 0)
    kernels = kernels.mul_(per_size[:, None, None]).flatten(1)
    expected = torch.tensor([t.expected for t in terms] + [0.1] + [0.01] * (noisy.shape[1] - 1))
    variances = 4 * expected
    for _ in range(ROUNDS):
        signal, noise = variances[: len(terms)], variances[len(terms) :]
        covariance = (signal @ kernels).reshape(len(labels), -1).double()
        covariance.diagonal().add_(noisy @ noise + LEAST_NOISE)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance)).float()
        weights = inverse @ labels
        both = torch.stack((weights.outer(weights).flatten(), inverse.flatten()), dim=1)
        by_noise = noisy.T @ torch.stack((weights * weights, inverse.diagonal()), dim=1)
        fits, traces = torch.cat((kernels @ both, by_noise)).clamp(min=0).T
        explained, freedom = variances * variances * fits, variances * traces
        variances = (explained + PRIOR_WEIGHT * expected) / (freedom + PRIOR_WEIGHT)
    signal, noise = variances[: len(terms)], variances[len(terms) :]
    return Variances(signal, signal * per_size, noise)


def without_unproven(
    groups: Sequence[Sequence[int]],
    forms: Sequence[Factors],
    terms: Sequence[Term],
    variances: Variances,
    noise: Tensor,
    labels: Tensor,
) -> Variances:
    """Set to 0 the variances of each group of terms that the labels do not call for.

    Shrinking alone would leave a column of noise the share that it earns by chance.
    """
    factors = variances.factors.clone()
    kernels = torch.stack([term.kernel(forms) for term in terms]).flatten(1)

    def log_likelihood(factors: Tensor) -> float:
        covariance = (factors @ kernels).reshape(len(labels), -1).double()
        root = torch.linalg.cholesky(covariance + (noise + LEAST_NOISE).diag())
        whitened = torch.linalg.solve_triangular(root, labels.double()[:, None], upper=False)
        return float(-whitened.square().sum() / 2 - root.diagonal().log().sum())

    best = log_likelihood(factors)
    for group in groups:
        fewer = factors.index_fill(0, torch.tensor(group), 0)
        if (found := log_likelihood(fewer)) > best - LEAST_EVIDENCE:
            factors, best = fewer, found
    return variances._replace(factors=factors)


def priors(forms: Sequence[Factors], terms: Sequence[Term], variances: Variances) -> list[Tensor]:
    """Return the prior variance of every weight, as a matrix for each form."""
    found = [torch.zeros(left.shape[1], right.shape[1]) for left, right in forms]
    for term, factor in zip(terms, variances.factors, strict=True):
        found[term.form] += factor * term.left.outer(term.right)
    return found


def solve(
    forms: Sequence[Factors],
    terms: Sequence[Term],
    variances: Variances,
    noise: Tensor,
    labels: Tensor,
) -> list[Tensor]:
    """Return each form's posterior mean weights. `noise` is each row's variance."""
    prior, noise = priors(forms, terms, variances), noise.double() + LEAST_NOISE
    forms = [Factors(left.double(), right.double()) for left, right in forms]

    def weights_of(duals: Tensor) -> list[Tensor]:
        pairs = zip(forms, prior, strict=True)
        return [variance * (left.T * duals @ right) for (left, right), variance in pairs]

    def times_covariance(duals: Tensor) -> Tensor:
        pairs = zip(forms, weights_of(duals), strict=True)
        return sum((form.apply(w[:, None])[:, 0] for form, w in pairs), noise * duals)

    if len(labels) <= MOST_EXACT:
        covariance = noise.diag()
        for term, factor in zip(terms, variances.factors, strict=True):
            covariance += factor * term.kernel(forms)
        duals = torch.linalg.solve(covariance, labels.double())
    else:
        operator = LinearOperator(
            (len(labels),) * 2, lambda v: times_covariance(torch.from_numpy(v)).numpy(), dtype=float
        )
        duals = torch.from_numpy(cg(operator, labels.double().numpy(), rtol=1e-4)[0])
    return [weights.float() for weights in weights_of(duals)]


def weight_variances(form: Factors, prior: Tensor, noise: Tensor) -> Tensor:
    """Return each weight's posterior variance, given the others (the mean-field estimate)."""
    evidence = form.left.square().T / (noise + LEAST_NOISE) @ form.right.square()
    return prior / (1 + prior * evidence)
