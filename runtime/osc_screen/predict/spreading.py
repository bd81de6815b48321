"""Shares one large Python call between threads."""

from collections.abc import Callable

from osc_screen.model.inputs import Inputs
from osc_screen.parallel import ordered_map
from osc_screen.predict.engine import Engine
from osc_screen.predict.predictions import Predictions

MOLECULES_A_TASK = 8192
PAIRS_A_TASK = 65536
FEWEST_A_TASK = 256


def in_spans[Result](
    run: Callable[[int, int], Result], rows: int, most: int, threads: int
) -> list[Result]:
    """Call `run(start, stop)` for spans of at most `most` rows, or for one empty span."""
    size = min(most, max(FEWEST_A_TASK, -(-rows // threads)))
    spans = [(start, min(start + size, rows)) for start in range(0, rows or 1, size)]
    return list(ordered_map(lambda span: run(*span), spans, min(threads, len(spans))))


def predict_in_parts[Result](
    engine: Engine,
    inputs: Inputs,
    convert: Callable[[Predictions], Result],
    threads: int,
    embeddings: bool = False,
    as_grid: bool = False,
) -> list[Result]:
    """Predict for all the rows, or all their combinations, and convert each part on its thread."""
    if not engine.manifest.has_head:
        [texts] = inputs.molecules

        def run_molecules(start: int, stop: int) -> Result:
            return convert(engine.run(Inputs([texts.slice(start, stop)]), embeddings))

        return in_spans(run_molecules, len(texts), MOLECULES_A_TASK, threads)
    crossing = engine.cross(inputs, as_grid, threads)

    def run_combinations(start: int, stop: int) -> Result:
        return convert(engine.run_part(crossing, start, stop, embeddings))

    return in_spans(run_combinations, len(crossing), PAIRS_A_TASK, threads)
