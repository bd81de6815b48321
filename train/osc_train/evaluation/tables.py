"""Metrics as tables for people."""

from collections.abc import Mapping

from osc_train.evaluation.metrics import Metrics

_HEADINGS = {
    "n": "n",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "spearman": "Spearman",
    "top_tenth_recall": "best tenth found",
    "median_err": "median _err",
    "coverage": "covered",
    "lowest_third_coverage": "in the worst third by width",
    "auc": "AUC",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "specificity": "specificity",
    "calibration_error": "calibration error",
}
_SHARES = ("top_tenth_recall", "coverage", "lowest_third_coverage")


def _cell(key: str, value: float | None) -> str:
    if value is None:
        return ""
    if key == "n":
        return f"{value:,.0f}"
    if key in _SHARES:
        return f"{value:.1%}"
    return f"{value:#.3g}".rstrip(".")


def cells(heading: str, rows: Mapping[str, Metrics]) -> list[list[str]]:
    """Return the table's cells row by row, beginning with the header."""
    shown = [key for key in _HEADINGS if any(key in metrics for metrics in rows.values())]
    body = [[name, *(_cell(key, found.get(key)) for key in shown)] for name, found in rows.items()]
    return [[heading, *(_HEADINGS[key] for key in shown)], *body]


def table(heading: str, rows: Mapping[str, Metrics]) -> str:
    """Return the table in Markdown."""
    header, *body = cells(heading, rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *body))
