"""Gaussian-process regression for noisy published values, and the error to expect of it."""

import numpy as np
from scipy import linalg
from sklearn.linear_model import GammaRegressor

from osc_train.data.examples import Floats


class Process:
    """Learns one column of labels, which are NaN where missing, from a kernel matrix.

    It is fitted twice. The second time the rows that it missed by most count as noisier, so that a
    mistyped value does little harm.
    """

    def __init__(self, kernel: Floats, labels: Floats, noise: float, distances: Floats) -> None:
        """`distances` says how far each row is from the others."""
        rows = np.flatnonzero(~np.isnan(labels))
        self._mean, among = labels[rows].mean(), kernel[np.ix_(rows, rows)]
        centred, noises = labels[rows] - self._mean, np.full(len(rows), noise, np.float32)
        misses = np.abs(linalg.cho_solve(linalg.cho_factor(among + np.diag(noises)), centred))
        noises *= np.maximum(misses / (1.5 * np.median(misses) + 1e-9), 0.5)
        inverse = linalg.inv(among + np.diag(noises), assume_a="pos")
        self._weights = np.zeros(len(labels), np.float32)
        self._weights[rows] = inverse @ centred
        # The error of each row when it is left out, against its distance and its prediction.
        left_out = self._weights[rows] / np.diag(inverse)
        self._spread = centred.std() + 1e-9
        self._errors = GammaRegressor(alpha=1e-4).fit(
            self._error_columns(distances[rows], labels[rows] - left_out),
            np.abs(left_out) + 0.01 * self._spread,
        )

    def _error_columns(self, distances: Floats, values: Floats) -> Floats:
        height = ((values - self._mean) / self._spread).clip(-2, 2)
        return np.column_stack((distances, height, height**2))

    def predict(self, kernel: Floats, distances: Floats) -> tuple[Floats, Floats]:
        """Return each row's value, and the absolute error to expect of it."""
        values = kernel @ self._weights + self._mean
        errors = self._errors.predict(self._error_columns(distances, values))
        return values, errors.astype(np.float32)


def without_itself(similarity: Floats) -> Floats:
    """Return the known rows' similarities with each other, but none with itself."""
    return np.asarray(similarity * (1 - np.eye(len(similarity), dtype=np.float32)))
