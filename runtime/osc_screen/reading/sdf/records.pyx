"""Splits the text of an SD file into records, and each into its molecule, title and fields."""

cimport cython
from libc.stdint cimport int32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memchr, memcmp, memcpy
from libcpp.string cimport string, to_string
from libcpp.vector cimport vector

from osc_screen.reading.sdf.drawing cimport Drawing
from osc_screen.reading.sdf.molfile cimport read_molfile
from osc_screen.reading.sdf.spans cimport Span, ends_with, is_blank, line_at, starts_with, trimmed
from osc_screen.reading.sdf.stereo cimport find_stereochemistry
from osc_screen.reading.sdf.writer cimport write_smiles

from collections import namedtuple

import numpy as np

Records = namedtuple("Records", "columns fields declined")
Records.__doc__ = """These are the records of one block.

`columns` has the SMILES, the ids and then each field, as offsets and bytes. `fields` has their
names. `declined` has the row and the molfile of each record whose SMILES RDKit must write.
"""

cdef enum:
    HEADER_LINES = 3
    SMILES_COLUMN = 0
    ID_COLUMN = 1
    FIRST_FIELD = 2


cdef inline bint is_dollars(Span line) noexcept nogil:
    return starts_with(line, "$$$$", 4) and is_blank(Span(line.start + 4, line.end))


cdef Span bracketed_name(Span line) noexcept nogil:
    """Return the NAME of a line such as `> <NAME> (12)`. It starts at NULL if there is none."""
    cdef Span name = Span(<const char*>memchr(line.start, c'<', line.end - line.start), line.end)
    while name.start and name.end > name.start:
        name.end -= 1
        if name.end[0] == c'>':
            return Span(name.start + 1, name.end)
    return Span(NULL, NULL)


cdef bint is_part_of_a_value(Span dollars, const char* end) noexcept nogil:
    """Tell a value of $$$$, such as a price, by the field or the record's end that follows it."""
    cdef Span line = line_at(dollars.end + 1, end)
    while not is_blank(line):
        if starts_with(line, "M  END", 6):
            return False
        line = line_at(line.end + 1, end)
    line = line_at(line.end + 1, end)
    return starts_with(line, ">", 1) or is_dollars(line)


@cython.final
cdef class Splitter:
    """A splitter goes through one block. It reads the molecules only if it has a drawing."""

    cdef const char* next
    cdef const char* end
    cdef long long line_number    # of the next line
    cdef int rows
    cdef Drawing* drawing
    cdef vector[string] fields, columns
    cdef vector[vector[int32_t]] offsets
    cdef vector[int] last_row    # in which each field was seen
    cdef vector[int] declined_rows
    cdef vector[string] declined_molfiles

    def __cinit__(self, bytes text, long long first_line, list fields, bint reads_molecules):
        self.next, self.end = text, <const char*>text + len(text)
        self.line_number, self.fields = first_line, fields
        self.last_row.resize(self.fields.size(), -1)
        self.columns.resize(FIRST_FIELD + self.fields.size())
        self.offsets.resize(self.columns.size(), vector[int32_t](1))
        if reads_molecules:
            self.drawing = <Drawing*>malloc(sizeof(Drawing))
            if self.drawing == NULL:
                raise MemoryError

    def __dealloc__(self):
        free(self.drawing)

    cdef inline Span take_line(self) noexcept nogil:
        cdef Span line = line_at(self.next, self.end)
        self.next = line.end + (line.end < self.end)
        self.line_number += 1
        return line

    cdef int split(self) except -1 nogil:
        cdef size_t column
        while self.next < self.end:
            if self.take_record():
                self.rows += 1
                for column in range(self.offsets.size()):
                    self.offsets[column].push_back(self.columns[column].size())
        return 0

    cdef int take_record(self) except -1 nogil:
        """Read up to the next $$$$, and return 0 if there was nothing before it."""
        cdef long long first_line = self.line_number
        cdef Span line, molfile = Span(self.next, self.next)
        cdef bint has_fields = False
        while self.next < self.end:
            line = self.take_line()
            if is_dollars(line):
                break
            molfile.end = line.end
            if starts_with(line, "M  END", 6):
                has_fields = not ends_with(line, "$$$$", 4)
                break
        if is_blank(molfile):
            return 0
        if self.drawing:
            self.add_molecule(molfile, first_line)
        if has_fields:
            self.take_fields()
        return 1

    cdef int add_molecule(self, Span molfile, long long first_line) except -1 nogil:
        """Find the header by the counts line, since editors add and remove its blank lines."""
        cdef Span[4 * HEADER_LINES] lines
        cdef Span title
        cdef string rest
        cdef int index, counts = HEADER_LINES
        lines[0] = line_at(molfile.start, molfile.end)
        for index in range(1, 4 * HEADER_LINES):
            lines[index] = line_at(lines[index - 1].end + 1, molfile.end)
        for index in range(4 * HEADER_LINES):
            if lines[index].end - lines[index].start >= 39 and (
                ends_with(lines[index], " V2000", 6) or ends_with(lines[index], " V3000", 6)
            ):
                counts = index
                if index >= HEADER_LINES:
                    break
        title = trimmed(lines[max(counts - HEADER_LINES, 0)])
        if counts < HEADER_LINES and (lines[0].start[0] == c' ' or not counts):
            title.end = title.start    # the first line is the program's, or the counts
        if title.start < title.end:
            self.columns[ID_COLUMN].append(title.start, title.end - title.start)
        else:
            self.columns[ID_COLUMN].append(to_string(first_line))

        if not (
            read_molfile(self.drawing, lines[counts].start, molfile.end)
            and find_stereochemistry(self.drawing)
            and write_smiles(self.drawing, self.columns[SMILES_COLUMN])
        ):
            title.start = lines[max(counts - HEADER_LINES, 0)].start
            rest.assign(max(HEADER_LINES - counts, 0), c'\n')
            rest.append(title.start, molfile.end - title.start)
            self.declined_rows.push_back(self.rows)
            self.declined_molfiles.push_back(rest)
        return 0

    cdef int take_fields(self) except -1 nogil:
        cdef Span line, name, value = Span(NULL, NULL)
        cdef bint is_in_value = False
        cdef int field = -1
        while self.next < self.end:
            line = self.take_line()
            if is_dollars(line) and not (is_in_value and is_part_of_a_value(line, self.end)):
                break
            name = bracketed_name(line) if starts_with(line, ">", 1) else Span(NULL, NULL)
            if not name.start and starts_with(line, ">", 1) and not is_in_value:
                name = trimmed(Span(line.start + 1, line.end))    # such as "> DT12"
            if name.start:
                self.add_value(field, value)
                field, value = self.field_called(name), Span(self.next, self.next)
                is_in_value = True
            elif is_blank(line):
                is_in_value = False
            else:
                value.end = line.end
        return self.add_value(field, value)

    cdef int field_called(self, Span name) except -1 nogil:
        """Return the first field of this name that the record has not filled, or a new one."""
        cdef size_t field, length = name.end - name.start
        for field in range(self.fields.size()):
            if self.last_row[field] != self.rows and self.fields[field].size() == length:
                if not memcmp(self.fields[field].data(), name.start, length):
                    self.last_row[field] = self.rows
                    return field
        self.fields.push_back(string(name.start, length))
        self.last_row.push_back(self.rows)
        return self.fields.size() - 1

    cdef int add_value(self, int field, Span value) except -1 nogil:
        if self.drawing and 0 <= field < <int>self.columns.size() - FIRST_FIELD:
            value = trimmed(value)
            self.columns[FIRST_FIELD + field].append(value.start, value.end - value.start)
        return 0


def read_records(bytes text, long long first_line, list fields):
    """Return the Records of text in UTF-8 with line feeds, which starts at this line of its file.

    There is a column for each of `fields`, in which a name stands as often as a record repeats it.
    Fields that are not among them are added to the names, but get no column.
    """
    cdef Splitter splitter = Splitter(text, first_line, fields, True)
    cdef int32_t[::1] view
    with nogil:
        splitter.split()
    columns = []
    for column in range(splitter.columns.size()):
        offsets = np.empty(splitter.rows + 1, np.int32)
        view = offsets
        memcpy(&view[0], splitter.offsets[column].data(), len(offsets) * sizeof(int32_t))
        columns.append((offsets, splitter.columns[column]))
    declined = list(zip(splitter.declined_rows, splitter.declined_molfiles))
    return Records(columns, splitter.fields, declined)


def field_names(bytes text, list fields):
    """Return `fields`, followed by the further fields that the text's records have."""
    cdef Splitter splitter = Splitter(text, 1, fields, False)
    with nogil:
        splitter.split()
    return splitter.fields
