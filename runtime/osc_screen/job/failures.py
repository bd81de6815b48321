"""Why a run that went through all its rows has failed all the same."""

from osc_screen.errors import ScreenError
from osc_screen.job.counts import RunCounts
from osc_screen.job.plan import Plan


def nothing_read(inputs: str, first_problem: str) -> ScreenError:
    """Return the error for inputs of which every row is invalid or too large."""
    return ScreenError(
        f"no row of {inputs} could be read (the first: {first_problem}); "
        "check that it holds SMILES, or name their column with --smiles-column"
    )


def all_out_of_domain(model: str, first_doubt: str) -> ScreenError:
    """Return the error for a selection that only rows out of domain could have filled."""
    return ScreenError(
        f"every row that qualifies is out of domain for {model} (the first: {first_doubt}); "
        "mend that, use another --model, or add --include-out-of-domain"
    )


def failure_of(plan: Plan, counts: RunCounts) -> ScreenError | None:
    """Return the run's error, if it has one. A shard may well have nothing to show."""
    selection, is_shard = plan.work.selection, plan.work.shard[1] > 1
    if not counts.rows:
        return None if is_shard else ScreenError(plan.feed.why_empty())
    if counts.unread == counts.rows:
        return nothing_read(plan.describe(), counts.first_problem)
    if counts.kept or is_shard:
        return None
    if counts.passed_over or not counts.predicted:
        return all_out_of_domain(plan.work.screener.name, counts.first_doubt)
    if selection.top and selection.by not in counts.extents and counts.learnt < counts.predicted:
        return ScreenError(
            f"no row has a {selection.by} to rank by; choose another column with --by, "
            "or leave out --top to see what each row has"
        )
    return None
