"""Carries out osc-explain: writes each of its files by the file's suffix, and sums up the run."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.job.failures import all_out_of_domain
from osc_screen.predict.status import Status
from osc_screen.reading.labels import counted
from osc_screen.report import require
from osc_screen.writing.destination import write_whole
from osc_train.explaining import tables
from osc_train.explaining.entries import Input
from osc_train.explaining.explainer import Explainer
from osc_train.explaining.redesign import Replacement
from osc_train.explaining.study import Named, Study

PAGES, SHEETS = ("html", "htm"), ("svg", "png")
MOST_ON_A_SHEET = 48
EXAMPLES = 3


@dataclass(frozen=True)
class Files:
    """These are the files that a run is to write."""

    outputs: Sequence[Path | None]
    """Pages, pictures and tables of atoms. None is standard output."""
    ranking: Path | None = None
    fragments: Path | None = None

    def of_kind(self, kinds: Sequence[str]) -> list[Path]:
        """Return the outputs that have one of these suffixes."""
        return [path for path in self.outputs if path and _kind(path) in kinds]

    @property
    def atom_tables(self) -> list[Path | None]:
        """These are the tables of atoms. If no file at all is named, it is standard output."""
        if not (self.outputs or self.ranking or self.fragments):
            return [None]
        return [path for path in self.outputs if path not in self.of_kind(PAGES + SHEETS)]

    def check(self) -> None:
        """Refuse a file that could not be written."""
        if self.of_kind(PAGES + SHEETS):
            require()
        for path in self.atom_tables:
            try:
                tables.check_table(path)
            except WrongCall:
                raise WrongCall(
                    f"cannot write {path}: name a table .csv, .tsv or .parquet, a page .html, "
                    "and a picture .svg or .png"
                ) from None
        for path in (self.ranking, self.fragments):
            tables.check_table(path)


def _kind(path: Path) -> str:
    return path.suffix[1:].lower()


def explain_to_files(
    opened: Input,
    explainer: Explainer,
    files: Files,
    replacement: Replacement | None = None,
    show_progress: bool = True,
) -> Study:
    """Explain the input's rows, and write all the files."""
    files.check()
    manifest, pages, sheets = (
        explainer.screener.manifest,
        files.of_kind(PAGES),
        files.of_kind(SHEETS),
    )
    is_ranked = bool(files.ranking or files.fragments or (pages and manifest.is_pair))
    study = Study(opened, explainer, replacement, is_ranked)
    if sheets and study.has_more_rows_than(MOST_ON_A_SHEET):
        raise ScreenError(
            f"one picture holds {MOST_ON_A_SHEET} rows, and {study.plan.describe()} has more; "
            "choose fewer, or write .html"
        )
    named = study.named(show_progress)
    on_sheet: list[Named] = []
    if sheets:
        on_sheet = list(named)
        named = iter(on_sheet)
    if files.atom_tables:
        tables.write_atoms(files.atom_tables, named, study.output, bool(manifest.conditions))
    else:
        deque(named, maxlen=0)
    if files.ranking:
        tables.write_ranking(files.ranking, study.precursors, study.output)
    if files.fragments:
        tables.write_fragments(files.fragments, study.fragments, study.output)
    for path in pages:
        from osc_train.explaining.page import write_explanations  # needs the report extra

        write_explanations(path, study)
    for path in sheets:
        _write_sheet(path, study, on_sheet)
    return study


def _write_sheet(path: Path, study: Study, named: list[Named]) -> None:
    from osc_train.explaining.sheet import sheet  # needs the report extra

    if drawn := [own for own in named if own.found.parts]:
        write_whole(path, sheet(study.output, drawn, _kind(path)))
    elif lacking := study.first_doubts[str(Status.OK)]:
        raise ScreenError(f"there is nothing to draw: {lacking[0].found.note}")
    else:
        [first, *_] = study.first_doubts[str(Status.OUT_OF_DOMAIN)]
        raise all_out_of_domain(study.plan.work.screener.name, first.found.note)


def summary(study: Study) -> list[str]:
    """Return the lines that say what was explained, and what was not."""
    screener = study.plan.work.screener
    done = f"explained {study.output.column} for {counted(study.explained.total(), 'row')}"
    if study.explained:
        by_model = [f"{count:,} by {name}" for name, count in study.explained.most_common()]
        done += f" ({', '.join(by_model)}); the attributions miss prediction - baseline by at most "
        done += f"{study.worst_miss:.2g}"
    lines = [done, *study.plan.feed.remarks(), *study.label_remarks.values()]
    for status in Status:
        if count := study.doubts[str(status)]:
            firsts = study.first_doubts[str(status)][:EXAMPLES]
            examples = " | ".join(f"{name}: {found.note}" for name, found in firsts)
            fate = "" if any(found.parts for _, found in firsts) else ", and not explained"
            lines.append(f"{count:,} {status}{fate} ({examples})")
    if (
        study.doubts[str(Status.OUT_OF_DOMAIN)]
        and not screener.engine.settings.include_out_of_domain
    ):
        lines.append("--include-out-of-domain explains the rows that are out of domain too")
    return lines
