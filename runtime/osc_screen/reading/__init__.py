"""The table reader that all commands share: any input file as blocks of records."""

from osc_screen.reading.formats import open_source
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.source import Block, Source
from osc_screen.reading.typed import open_molecules

__all__ = ["Block", "ColumnRequest", "Source", "open_molecules", "open_source"]
