"""What a run says on standard error: the progress bar and the summary."""

import contextlib
import sys
from collections.abc import Iterator

from osc_featurize import featurize
from osc_screen.job.counts import RunCounts
from osc_screen.job.plan import Plan
from osc_screen.job.run import OnProgress, Outcome
from osc_screen.job.work import Result
from osc_screen.model.folder import ModelFolder, bundled_names
from osc_screen.predict.routing import ORDER
from osc_screen.predict.status import Status


@contextlib.contextmanager
def progress_bar(plan: Plan, wanted: bool) -> Iterator[OnProgress | None]:
    """Count rows on a terminal. Their total is estimated from how much of the input they took."""
    rows_on_screen = plan.request.output is None and sys.stdout.isatty()
    if not wanted or not sys.stderr.isatty() or rows_on_screen:
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit=" rows", unit_scale=True, leave=False) as bar:

        def show(result: Result, counts: RunCounts) -> None:
            if share := plan.feed.share_done(result):
                bar.total = max(round(counts.rows / share), counts.rows)
            bar.update(counts.rows - bar.n)

        yield show


def summary(plan: Plan, outcome: Outcome, seconds: float) -> list[str]:
    """Return the lines that say what was screened, how fast, and what was kept."""
    screener, counts = plan.work.screener, outcome.counts
    if outcome.was_finished:
        return [f"{plan.request.output} is already finished: {counts.describe()}"]
    rate = (counts.rows - outcome.resumed_rows) / seconds
    things = "pairs" if screener.manifest.is_pair else "molecules"
    if screener.manifest.conditions:
        things = "rows"
    where = "the cluster" if plan.request.scheduler else screener.device
    lines = [
        f"{screener.name} on {where}: {counts.rows:,} rows in {seconds:.1f} s "
        f"({rate:,.0f} {things} a second)",
        counts.describe(),
    ]
    if screener.is_auto and counts.by_model:
        names = [name for name in ORDER if name in counts.by_model]
        lines.append("models: " + ", ".join(f"{counts.by_model[n]:,} {n}" for n in names))
    lines += plan.feed.remarks()
    if outcome.resumed_rows:
        lines.append(f"resumed after {outcome.resumed_rows:,} rows")
    if plan.work.selection:
        lines += _selection_lines(plan, counts)
    if 4 * counts.by_status[Status.OUT_OF_DOMAIN] > counts.rows:
        lines.append(_advice(plan, counts))
        if not plan.work.selection and counts.predicted == counts.by_status[Status.OK]:
            lines.append("--include-out-of-domain gives their numbers, which cannot be trusted")
    return lines


def why_nothing_is_kept(plan: Plan, counts: RunCounts) -> list[str]:
    """If --range or --new kept no row, say what there was. Even a quiet run says this."""
    if counts.kept or not counts.predicted:
        return []
    if counts.learnt == counts.predicted:
        return ["no row is kept: the model learnt from all of them, which --new leaves out"]
    lines = []
    for name, low, high in plan.work.selection.ranges:
        had = f"no row has a {name}"
        if name in counts.extents:
            lowest, highest = counts.extents[name]
            had = f"{name} runs from {lowest:.4g} to {highest:.4g}"
        lines.append(f"no row is kept: {had}, and --range asks for {low:g} to {high:g}")
    return lines


def _selection_lines(plan: Plan, counts: RunCounts) -> list[str]:
    selection, screener = plan.work.selection, plan.work.screener
    line = f"kept {counts.kept:,} rows"
    if selection.top:
        line += f", taking {'lower' if selection.lowest else 'higher'} {selection.by} as better"
    if counts.passed_over:
        line += (
            f"; {counts.passed_over:,} lost their place for being out of domain "
            "(--include-out-of-domain keeps them)"
        )
    lines = [line]
    if counts.learnt:
        lines.append(f"--new left out {counts.learnt:,} rows that the model learnt from")
    shared = {output.name for output in screener.manifest.outputs}
    for folder in screener.folders:
        lacking = shared - {output.name for output in folder.manifest.outputs}
        missed = [name for name in selection.columns if name.removesuffix("_err") in lacking]
        if missed and (rows := counts.by_model.get(folder.name)):
            lines.append(f"left out the {rows:,} rows of {folder.name}, which gives no {missed[0]}")
    return lines


def _advice(plan: Plan, counts: RunCounts) -> str:
    screener = plan.work.screener
    opening = f"many rows are out of domain (the first: {counts.first_doubt})"
    if screener.manifest.has_head:
        is_default = screener.engine.settings.chosen_by_auto and screener.name == "blend"
        return (
            f"{opening}; for cages, add --model cage"
            if is_default and not counts.predicted
            else opening
        )
    fitting = [] if screener.is_auto else _fitting_models(screener.name, counts.doubted_sample)
    if fitting:
        return f"{opening}; {' or '.join(f'--model {name}' for name in fitting)} fits them better"
    return f"{opening}; no bundled model fits them, but osc-train can learn from your own data"


def _fitting_models(current: str, doubted: list[str]) -> list[str]:
    """Return the other bundled models that can vouch for half of the molecules, best first."""
    shares = {}
    for name in ORDER:
        if doubted and name != current and name in bundled_names():
            manifest = ModelFolder.open(name).manifest
            reasons = manifest.domains[0].check(featurize(doubted, manifest.family))
            shares[name] = float((reasons == 0).mean())
    return sorted((name for name in shares if shares[name] >= 0.5), key=lambda n: -shares[n])
