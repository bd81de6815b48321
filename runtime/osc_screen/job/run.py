"""Carries out a plan: units go to the workers, and their results to the sink in order."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from osc_screen.job.counts import RunCounts
from osc_screen.job.failures import failure_of
from osc_screen.job.plan import Plan
from osc_screen.job.report_summary import ReportSummary
from osc_screen.job.tasks import Position, Unit
from osc_screen.job.work import Result
from osc_screen.parallel import ordered_map
from osc_screen.predict.best import Best
from osc_screen.writing.destination import Destination, Progress, open_destination
from osc_screen.writing.receipt import read_receipt, write_receipt
from osc_screen.writing.sinks import BatchSink, BestSink, Sink, TextSink

OnProgress = Callable[[Result, RunCounts], None]


class Outcome(NamedTuple):
    """This is what a finished run leaves, beside its output."""

    counts: RunCounts
    resumed_rows: int
    """How many of the rows an earlier run had screened."""
    report_summary: ReportSummary
    best: pa.Table | None = None
    """With --top, the rows that were written."""
    was_finished: bool = False
    """Had an earlier run finished this shard, so that nothing was done?"""


def units_of(plan: Plan) -> Iterator[Unit]:
    """Yield all the units of a plan whose feed learns nothing from results."""
    return chain.from_iterable(plan.feed.rounds(plan.work))


def run(plan: Plan, on_progress: OnProgress | None = None) -> Outcome:
    """Screen the plan's rows, and write its output."""
    request, identity = plan.request, plan.identity()
    shard_file = request.output if request.shard[1] > 1 else None
    lacks_report = request.report and not request.report.exists()
    if shard_file and request.resume and not lacks_report:
        receipt = read_receipt(shard_file, identity)
        if receipt:
            counts = RunCounts(**receipt)
            return Outcome(counts, counts.rows, ReportSummary(), was_finished=True)
    with open_destination(request.output, identity, request.resume) as destination:
        outcome = _run_into(destination, plan, on_progress)
    if shard_file:
        write_receipt(shard_file, identity, asdict(outcome.counts))
    return outcome


def _run_into(destination: Destination, plan: Plan, on_progress: OnProgress | None) -> Outcome:
    counts, report_summary = RunCounts(), ReportSummary()
    if resumed := destination.resumed:
        counts = RunCounts(**resumed["counts"])
        report_summary = ReportSummary.from_json(resumed["report_summary"])
        plan = replace(plan, work=replace(plan.work, done=Position(*resumed["position"])))
    resumed_rows = counts.rows
    sink = _open_sink(destination, plan)
    with contextlib.closing(_results(plan)) as results:
        for result in results:
            sink.add(result.rows)
            plan.feed.learn(result)
            counts += result.counts
            if result.report_summary:
                report_summary += result.report_summary
            destination.reached(partial(_progress, result.position, counts, report_summary))
            if on_progress:
                on_progress(result, counts)
    best = None
    if isinstance(sink, BestSink):
        kept, passed_over = sink.choose(plan.feed.finish)
        counts = replace(counts, kept=len(kept), passed_over=passed_over)
        best = pa.Table.from_batches([kept])
    failure = failure_of(plan, counts)
    # The notes say what is wrong with each row, but they do not replace an earlier result.
    output = plan.request.output
    if not failure or (counts.kept and not (output and output.is_file())):
        sink.finish()
    if failure:
        raise failure
    return Outcome(counts, resumed_rows, report_summary, best)


def _open_sink(destination: Destination, plan: Plan) -> Sink:
    work = plan.work
    if work.text:
        return TextSink(destination, work.text.header(work.schema))
    if work.selection.top:
        manifests = [folder.manifest for folder in work.screener.folders]
        best = Best(work.selection, manifests, work.schema, plan.smiles_names)
        return BestSink(destination, plan.format, best)
    return BatchSink(destination, plan.format, work.schema)


def _results(plan: Plan) -> Generator[Result]:
    work = plan.work
    for units in plan.feed.rounds(work):
        if plan.request.scheduler:
            from osc_screen.job.cluster import run_on_cluster

            yield from run_on_cluster(plan, units)
        else:
            yield from ordered_map(work, filter(work.is_due, units), work.screener.threads)


def _progress(position: Position, counts: RunCounts, report_summary: ReportSummary) -> Progress:
    return {
        "position": position,
        "counts": asdict(counts),
        "report_summary": report_summary.to_json(),
    }
