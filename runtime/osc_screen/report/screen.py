"""The page of --report, for osc-screen and osc-design."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from osc_screen.design.effects import PartEffects
from osc_screen.errors import ScreenError
from osc_screen.job.plan import Plan
from osc_screen.job.report_summary import GRID, LEVELS, UNRANKED, Hit, ModelSummary, ReportSummary
from osc_screen.job.run import Outcome
from osc_screen.model.manifest import Output
from osc_screen.predict.nearest import KnownTable, Neighbours
from osc_screen.predict.status import Status
from osc_screen.report import maps, plotting
from osc_screen.report.best_table import best_table, fixed_cards
from osc_screen.report.kept_rows import MOST_SHOWN, hits_by_model
from osc_screen.report.levels import level_diagram
from osc_screen.report.page import Cell, Section, write_page
from osc_screen.report.parts import parts_section
from osc_screen.report.shortlist import Shortlist
from osc_screen.suggest.adviser import CHOSEN_FOR

LARGEST_UNASKED = 2_000_000
"""A training table of more bytes, about 100,000 molecules, is searched only with --nearest."""
FEWEST_IN_A_DISTRIBUTION = 10


def write_report(
    path: Path, plan: Plan, outcome: Outcome, parts: PartEffects | None = None, remark: str = ""
) -> None:
    """Write the report of a finished run.

    Args:
        path: The HTML file.
        plan: The run's plan, whose request had a `report`.
        outcome: What the run gave.
        parts: For a design, the effects of its parts.
        remark: A sentence for the top of the page.
    """
    screener, summary = plan.work.screener, outcome.report_summary
    best = {name: own.best for name, own in summary.models.items()}
    if outcome.best is not None:
        best = hits_by_model(plan, outcome.best)
    models = [f for f in screener.folders if f.name in summary.models or "" in summary.models]
    first: list[Section] = []
    later: list[Section] = []
    with plotting.style():
        for folder in models:
            key = folder.name if folder.name in summary.models else ""
            suffix = f": {folder.name}" if screener.is_auto else ""
            outputs, hits = folder.manifest.outputs, best.get(key, [])
            if hits:
                first += _best(plan, Shortlist(screener.manifest.inputs, outputs, hits), suffix)
            later += _all_rows(plan, summary.models[key], summary, outputs, hits, suffix)
        if not first:
            first.append(Section("The best", _why_none(outcome)))
        if parts:
            units = {output.column: output.unit for output in screener.manifest.outputs}
            first.append(parts_section(parts, units.get(parts.by, "")))
    lead = [f"{outcome.counts.rows:,} rows: {outcome.counts.describe()}.", remark]
    lead += [f"The model {folder.name}: {folder.manifest.summary}" for folder in models]
    title = f"The {plan.describe()}" if parts else f"Screening of {plan.describe()}"
    write_page(path, title, " ".join(filter(None, lead)), [*first, *later, _rejected(summary)])


def _why_none(outcome: Outcome) -> str:
    if outcome.counts.predicted:
        return "No row meets the ranges, or is new where --new asks for that."
    return "No row is in the model's domain; --include-out-of-domain gives numbers all the same."


def _best(plan: Plan, shortlist: Shortlist, suffix: str) -> Iterator[Section]:
    text = [_order(plan, shortlist.hits), "Click a header to sort, and a drawing to enlarge."]
    if shortlist.shared_note:
        text.append(f"Every row has this note: {shortlist.shared_note}.")
    if any(output.interval for output in shortlist.outputs):
        text.append("After ± stands the half-width of a 90% interval.")
    try:
        neighbours = _neighbours(plan)
    except ScreenError as error:
        neighbours = None
        text.append(f"No nearest molecules are shown: {error}.")
    yield Section(
        f"The best{suffix}",
        " ".join(text),
        headline_cards=fixed_cards(shortlist),
        table=best_table(shortlist, plan.work.screener.manifest, neighbours),
    )
    if diagram := level_diagram(shortlist):
        caption = "Each bar runs from the predicted HOMO up to the LUMO, numbered as in the table."
        yield Section(f"Energy levels{suffix}", caption, plots=[diagram])


def _order(plan: Plan, hits: Sequence[Hit]) -> str:
    """Say how the rows were chosen."""
    order = plan.work.selection
    terms = [f"{name} from {low:g} to {high:g}" for name, low, high in order.ranges]
    if order.new:
        terms.append("without those that the model learnt from")
    if order.diverse:
        terms.append("chosen to differ from each other")
    if order.top and order.top > len(hits) == MOST_SHOWN:
        terms.append(f"the first {MOST_SHOWN} of those kept")
    how = f"By {order.by}, {'lowest' if order.lowest else 'highest'} first"
    if hits[0].rank == UNRANKED:
        how = f"The first rows, since this model gives no {order.by}"
    if CHOSEN_FOR in hits[0].cells:
        how = f"Suggested experiments for a {'lower' if order.lowest else 'higher'} {order.by}"
    return f"{', '.join([how, *terms])}."


def _neighbours(plan: Plan) -> Neighbours | None:
    """Return the known molecules to compare with. A bundled model has none, unless given some."""
    screener = plan.work.screener
    if plan.work.neighbours or screener.folders[0].is_bundled:
        return plan.work.neighbours
    table = KnownTable.of_model(screener.folder)
    if table.path.stat().st_size > LARGEST_UNASKED:
        raise ScreenError("there are so many that it takes --nearest to search them")
    return Neighbours(screener.manifest, table)


def _all_rows(
    plan: Plan,
    own: ModelSummary,
    summary: ReportSummary,
    outputs: Sequence[Output],
    hits: Sequence[Hit],
    suffix: str,
) -> Iterator[Section]:
    order, histograms = plan.work.selection, own.histograms
    rows = max((int(counts.sums[0].sum()) for counts in histograms.values()), default=0)
    counted = f"Of all {rows:,} rows with a prediction"
    if rows >= FEWEST_IN_A_DISTRIBUTION:
        # An output of the fixed partner has one value, and so no distribution.
        varied = [o for o in outputs if o.column in histograms and histograms[o.column].is_spread]
        plots = [maps.distribution(output, histograms[output.column]) for output in varied]
        yield Section(f"Distributions{suffix}", f"{counted}, kept or not.", plots=plots)
        if LEVELS in histograms:
            plot = maps.level_map(outputs, histograms[LEVELS], hits)
            yield Section(f"HOMO and LUMO{suffix}", f"{counted}.", plots=[plot])
    if GRID in histograms and histograms[GRID].is_spread:
        roles = plan.work.screener.manifest.inputs
        plot = maps.heat_map(roles, histograms[GRID], summary.sides, order.by)
        text = f"{counted}, in the files' order. Where a cell has several rows, it is their mean."
        yield Section("Every pair", text, plots=[plot])


def _rejected(summary: ReportSummary) -> Section:
    reasons = sorted(summary.rejections, key=lambda reason: -summary.rejections[reason].rows)
    if not reasons:
        return Section("Rejected rows", "None: every row is ok.")
    table: list[Sequence[str | Cell]] = [("rows", "status", "reason", "the first")]
    for reason in reasons:
        rows, status, example = summary.rejections[reason]
        table.append((Cell(f"{rows:,}", rows), str(Status(status)), reason, example))
    return Section("Rejected rows", table=table)
