"""Molecules typed on the command line, as names of materials or as SMILES."""

from collections.abc import Sequence

import pyarrow as pa

from osc_screen import arrow, materials
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.reading.choosing import choose_smiles_columns
from osc_screen.reading.columns import Evidence, evidence_of
from osc_screen.reading.frames import MemorySource
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.source import Source, text_schema
from osc_screen.reading.streams import Stream


class TypedSource(MemorySource):
    """This source holds the molecules that were typed."""


def open_molecules(texts: Sequence[str], wanted: ColumnRequest, name: str = "-m") -> Source:
    """Open names of materials and SMILES as a table with the columns smiles and id.

    A material's id is its usual name, and a SMILES's id is its position, counted from 1.
    `name` is what messages call the table.
    """
    found = [materials.find(text) for text in texts]
    smiles, ids = [], []
    for position, (text, material) in enumerate(zip(texts, found, strict=True), start=1):
        if not material and evidence_of([text])[0] < Evidence.SHORT:
            refuse_near_miss(text, "a SMILES")
        smiles.append(material.smiles if material else text.strip())
        ids.append(material.name if material else str(position))

    # A named material is known to be a molecule or a polymer, whatever the other inputs are.
    molecules = [material.name for material in found if material and not material.is_polymer]
    if all(found):
        wanted = wanted._replace(repeat_units=False)
    elif molecules and wanted.repeat_units:
        raise WrongCall(
            f"{molecules[0]} is no repeat unit; give it in a run without --repeat-units"
        )
    schema = text_schema(["smiles", "id"])
    unaided = wanted._replace(smiles_columns=())
    choice = choose_smiles_columns(name, schema.names, {0: Evidence.CLEAR}, unaided)
    records = pa.RecordBatch.from_arrays([arrow.strings(smiles), arrow.strings(ids)], schema=schema)
    return TypedSource(Stream(name, b""), schema, choice, records)


def refuse_near_miss(text: str, expected: str) -> None:
    """Raise ScreenError if a text that is not what was expected is nearly a material's name."""
    if similar := materials.suggestion(text):
        raise ScreenError(
            f"{text} is neither {expected} nor a named material; did you mean {similar}? "
            "osc-screen --list-materials shows all the names"
        )
