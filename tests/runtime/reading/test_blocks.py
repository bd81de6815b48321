"""How a text file is cut into blocks."""

from osc_screen.reading import ColumnRequest, open_source
from osc_screen.reading.text import BLOCK_BYTES
from sample_files import DTBT

LINE = f"{DTBT}\n"


def source_of(tmp_path, size):
    (tmp_path / "a.smi").write_text(LINE * (size // len(LINE)))
    return open_source(str(tmp_path / "a.smi"), ColumnRequest())


def row_counts(blocks):
    return [(block.number, len(block.load())) for block in blocks]


def test_a_short_file_is_shared_between_many_threads(tmp_path):
    _, rows = zip(*row_counts(source_of(tmp_path, 1_000_000).blocks()), strict=True)
    assert max(rows) < sum(rows) / 4


def test_a_long_files_blocks_stop_growing_and_are_the_same_from_any_span(tmp_path):
    source = source_of(tmp_path, 12 * BLOCK_BYTES)
    counts = row_counts(source.blocks())
    assert max(rows for _, rows in counts) == BLOCK_BYTES // len(LINE)
    assert [own for span in source.spans() for own in row_counts(source.blocks(span))] == counts
