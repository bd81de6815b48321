"""A model's errors beside those of its baselines, as tables and in words."""

from collections.abc import Iterator, Mapping, Sequence

from osc_train.evaluation.metrics import Metrics
from osc_train.evaluation.questions import FOREST, MEAN, MODEL, MOST_FOR_A_FOREST
from osc_train.evaluation.tables import table

Comparison = dict[str, dict[str, Metrics]]
"""The metrics for one question, by output and then by method."""
SHOWN = ("n", "mae", "spearman", "coverage", "auc", "accuracy")


def compare(targets: Sequence[str], by_method: Mapping[str, Sequence[Metrics]]) -> Comparison:
    """Arrange each method's list of metrics by target."""
    return {
        name: {method: found[at] for method, found in by_method.items()}
        for at, name in enumerate(targets)
    }


def describe(comparisons: Mapping[str, Comparison]) -> str:
    """Return a Markdown table for each question, and a sentence for each baseline not beaten."""
    paragraphs = []
    for title, comparison in comparisons.items():
        rows = {
            f"{name}: {method}": {key: found[key] for key in SHOWN if key in found}
            for name, methods in comparison.items()
            for method, found in methods.items()
        }
        paragraphs.append(table(title, rows))
        paragraphs.append("\n".join(_verdicts(title, comparison)))
    return "\n\n".join(filter(None, paragraphs)) or "No rows were held out, so no error is known."


def _beats(model: Metrics, baseline: Metrics) -> bool:
    if "mae" in model and "mae" in baseline:
        return model["mae"] < baseline["mae"]
    if "auc" in model:
        return model["auc"] > baseline.get("auc", 0.5)
    return True  # there is nothing to judge by


def _verdicts(title: str, comparison: Comparison) -> Iterator[str]:
    for name, methods in comparison.items():
        if not _beats(methods[MODEL], methods[MEAN]):
            yield (
                f"For {name} ({title}), this model does not beat the mean of the training labels, "
                "so do not rely on it there."
            )
        elif FOREST in methods and not _beats(methods[MODEL], methods[FOREST]):
            yield f"For {name} ({title}), this model does not beat a forest on fingerprints."
    if not any(FOREST in methods for methods in comparison.values()):
        yield f"No forest was trained, as there are over {MOST_FOR_A_FOREST:,} training rows."
