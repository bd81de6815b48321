"""Reads a run of SMILES into one batch, without the GIL."""

from libc.stdint cimport int64_t
from libc.string cimport memset
from libcpp.vector cimport vector

from osc_featurize.tensors.builder cimport Builder, Facts
from osc_featurize.molecule.record cimport Molecule, Problem
from osc_featurize.smiles.reader cimport Reader
from osc_featurize.tensors.tables cimport copy_of

from osc_featurize.tensors.batch import FACTS

cdef enum:
    USUAL_WIDTH = 24    # a molecule with more rings, or more bonds to one atom, shortens its batch

cdef class Batcher:
    """A batcher reads SMILES and hands each molecule to a builder. It serves one thread."""

    cdef Reader reader
    cdef Builder builder
    cdef vector[Facts] facts

    def __cinit__(self, Builder builder):
        self.reader = Reader()
        self.builder = builder

    def read(self, const unsigned char[::1] text, const int64_t[::1] offsets, double max_atoms):
        """Takes SMILES until the batch is full, and at least one. Returns a Batch's fields."""
        cdef const Molecule* m = self.reader.molecule
        cdef Facts facts
        cdef Py_ssize_t row, start
        cdef int atom, widest = USUAL_WIDTH
        cdef double atoms = 0
        messages = {}
        self.facts.clear()
        with nogil:
            for row in range(offsets.shape[0] - 1):
                memset(&facts, 0, sizeof(Facts))
                start = offsets[row]
                facts.problem = self.reader.read(
                    &text[start], offsets[row + 1] - start, self.builder.ends
                )
                facts.native = self.reader.native
                if facts.problem:
                    facts.detail = m.detail
                else:
                    facts.atoms, facts.fragments, facts.capped = m.atom_count, m.fragments, m.capped
                    widest = max(widest, m.ring_count)
                    for atom in range(m.atom_count):
                        facts.radical |= m.atoms[atom].radicals != 0
                        widest = max(widest, m.atoms[atom].degree)
                # The widest row pads all the others, so it is charged to all of them.
                atoms += max(facts.atoms, 4)
                if row and atoms * widest > max_atoms * USUAL_WIDTH:
                    break
                if not facts.problem:
                    self.builder.add(m, row)
                    self.builder.add_facts(m, &facts)
                elif facts.problem == Problem.DESCRIBED:
                    with gil:
                        messages[row] = self.reader.message
                self.facts.push_back(facts)
        tensors, keys = self.builder.take(self.facts.size())
        return tensors, keys, copy_of(self.facts.data(), self.facts.size(), FACTS), messages
