"""The plots of osc-evaluate --report. Each takes only rows that have a label."""

import math
import warnings
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_curve

from osc_screen.model.manifest import Output
from osc_screen.report.page import Picture
from osc_screen.report.plotting import BLUE, GREY, ORANGE, label, new_axes, picture, short
from osc_train.evaluation.calibration import COVERAGE
from osc_train.evaluation.metrics import CALIBRATION_BINS, Floats

WIDTH_CLASSES, RING_CLASSES = 5, 12
Counts = NDArray[np.intp]


def _dots(count: int) -> dict[str, Any]:
    return {"s": 14 if count < 1000 else 5, "linewidths": 0, "alpha": 0.7, "rasterized": True}


def _diagonal(axes: Any, through: float = 0.0) -> None:
    axes.axline((through, through), slope=1, color=GREY, linewidth=1, zorder=0)


def parity(output: Output, values: Floats, labels: Floats, is_ok: NDArray[np.bool_]) -> Picture:
    """Plot the predictions against the labels."""
    axes = new_axes(label(output, "labelled "), label(output, "predicted "))
    _diagonal(axes, float(labels[0]))
    for rows, colour, name in ((is_ok, BLUE, "ok"), (~is_ok, ORANGE, "out of domain")):
        if rows.any():
            axes.scatter(labels[rows], values[rows], c=colour, label=name, **_dots(len(labels)))
    if not is_ok.all():
        axes.legend(loc="upper left")
    return picture(axes, "Parity plot")


def coverage(output: Output, misses: Floats, widths: Floats) -> Picture:
    """Plot the share of labels inside their intervals, from narrow intervals to wide ones."""
    classes = np.array_split(widths.argsort(kind="stable"), min(WIDTH_CLASSES, len(set(widths))))
    axes = new_axes(f"{short(output.name)}_err, in equal groups", "labels inside the interval (%)")
    shares = [100 * (misses[rows] <= widths[rows]).mean() for rows in classes]
    names = [f"{np.median(widths[rows]):.2g}" for rows in classes]
    axes.bar(range(len(classes)), shares, color=BLUE, tick_label=names)
    axes.axhline(100 * COVERAGE, color=ORANGE)
    axes.set_ylim(0, 100)
    return picture(axes, "Calibration: coverage by the width of the interval")


def roc(probabilities: Floats, truth: NDArray[np.bool_]) -> Picture:
    """Plot a classifier's ROC curve."""
    axes = new_axes("false positive rate", "true positive rate")
    _diagonal(axes)
    axes.plot(*roc_curve(truth, probabilities)[:2], color=BLUE)
    return picture(axes, "ROC curve")


def confusion(output: Output, probabilities: Floats, truth: NDArray[np.bool_]) -> Picture:
    """Plot a classifier's confusion matrix."""
    counts = confusion_matrix(truth, probabilities >= 0.5, labels=[False, True])
    axes = new_axes(f"predicted {output.name}", f"labelled {output.name}")
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.max())
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, f"{count:,}", ha="center", va="center", size=14)
    axes.set(xticks=[0, 1], yticks=[0, 1])
    return picture(axes, "Confusion matrix")


def reliability(output: Output, probabilities: Floats, truth: NDArray[np.bool_]) -> Picture:
    """Plot how often each of a classifier's probabilities comes true."""
    shares, said = calibration_curve(
        truth, probabilities, pos_label=True, n_bins=CALIBRATION_BINS, strategy="uniform"
    )
    axes = new_axes(output.column, f"share labelled {output.name}")
    _diagonal(axes)
    axes.plot(said, shares, "o-", color=BLUE)
    return picture(axes, "Calibration: how often each probability comes true")


def by_rings(output: Output, misses: Floats, rings: Counts) -> Picture:
    """Plot the error by the number of rings. The rare largest numbers make one class."""
    span = int(np.quantile(rings, 0.98) - rings.min() + 1)
    step = max(math.ceil(span / RING_CLASSES), 1)
    classes = np.minimum((rings - rings.min()) // step, RING_CLASSES - 1)
    present = np.unique(classes)
    spans = [(rings[classes == c].min(), rings[classes == c].max()) for c in present]
    names = [f"{low}" if low == high else f"{low}-{high}" for low, high in spans]
    unit = f" ({output.unit})" if output.unit else ""
    axes = new_axes("rings (above each bar, its rows)", f"mean absolute error{unit}")
    errors = [misses[classes == c].mean() for c in present]
    bars = axes.bar(range(len(present)), errors, color=BLUE, tick_label=names)
    axes.bar_label(bars, [f"{(classes == c).sum():,}" for c in present], size=7)
    axes.tick_params("x", labelsize=8, rotation=45 if step > 1 else 0)
    return picture(axes, "Error by number of rings")


def embedding_map(embeddings: Floats, rings: Counts) -> Picture:
    """Plot the embeddings in two dimensions, by UMAP."""
    with warnings.catch_warnings(action="ignore"):  # of optional packages, and of its seed's cost
        from umap import UMAP

        layout = UMAP(min(15, len(rings) - 1), init="pca", random_state=0)
        points = layout.fit_transform(embeddings)
    axes = new_axes("UMAP 1", "UMAP 2", (5.6, 4.4))
    top = max(float(np.quantile(rings, 0.98)), float(rings.min()) + 1)
    dots = axes.scatter(
        points[:, 0], points[:, 1], c=rings, cmap="viridis", vmax=top, **_dots(len(rings) // 4)
    )
    axes.figure.colorbar(dots, label="rings", ticks=MaxNLocator(integer=True), extend="max")
    axes.set(xticks=[], yticks=[])
    return picture(axes, "UMAP of the embeddings, coloured by ring count")
