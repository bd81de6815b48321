"""The distinct atom environments of a batch, at each radius.

After k rounds of message passing an atom's state depends only on what lies within k bonds of it.
A library repeats such environments all the time, so the network computes each of them once.
"""

cimport cython

from osc_featurize.molecule.bits cimport scramble
from osc_featurize.tensors.descriptors cimport bond_kind
from osc_featurize.tensors.tables cimport Entry

from osc_featurize.tensors.descriptors import atom_features

cdef uint64_t BOND_WEIGHT[7]
for order in range(7):
    BOND_WEIGHT[order] = scramble(bond_kind(order) + 1) | 1


@cython.final
cdef class Environments:
    """This numbers the environments of one radius, and holds those of the smaller ones."""

    def __cinit__(self, int radius):
        self.radius = radius
        self.inner = Environments(radius - 1) if radius else None
        self.numbering = Numbering()
        self.centres, self.neighbours, self.bond_kinds = Table(), Table(), Table()

    cdef void describe(self, const Molecule* m, const uint64_t* atom_types) noexcept nogil:
        """Sets the keys: the type itself at radius 0, and beyond it a 64-bit hash."""
        cdef uint64_t hashed[MAX_ATOMS]
        cdef const uint64_t* inner = hashed
        cdef uint64_t* keys = self.keys
        cdef int atom, bond, a, b
        if self.radius == 0:
            for atom in range(m.atom_count):
                keys[atom] = atom_types[atom]
            return
        self.inner.describe(m, atom_types)
        for atom in range(m.atom_count):
            keys[atom] = hashed[atom] = scramble(self.inner.keys[atom])
        for bond in range(m.bond_count):    # sums, so that the order of neighbours cannot matter
            a, b = m.target[2 * bond], m.target[2 * bond + 1]
            keys[a] += inner[b] * BOND_WEIGHT[m.order[bond]]
            keys[b] += inner[a] * BOND_WEIGHT[m.order[bond]]

    cdef int add(self, const Molecule* m, int atom) except -1 nogil:
        cdef int row = self.numbering.add(self.keys[atom]), slot = 0, half = m.atoms[atom].first
        if self.radius:
            self.centres.put(0, row, self.inner.number(m, atom))
            while half >= 0:
                self.neighbours.put(slot, row, self.inner.number(m, m.target[half]) + 1)
                self.bond_kinds.put(slot, row, bond_kind(m.order[half >> 1]))
                half, slot = m.following[half], slot + 1
        return row

    cdef int number_all(self, const Molecule* m, int32_t* numbers) except -1 nogil:
        """Most keys lie where the search for them starts, and are taken without a branch."""
        cdef short others[MAX_ATOMS]
        cdef const Entry* entry
        cdef int atom, index, count = 0
        for atom in range(m.atom_count):
            entry = &self.numbering.entries[self.numbering.home(self.keys[atom])]
            numbers[atom], others[count] = entry.number - 1, atom
            count += (entry.key != self.keys[atom]) | (entry.number == 0)
        for index in range(count):
            numbers[others[index]] = self.number(m, others[index])
        return 0

    cdef list take(self, dict tensors):
        """Adds this radius and the smaller ones to `tensors`, and returns their keys."""
        keys = self.numbering.take()
        if self.radius == 0:
            tensors["atom_types"] = atom_features(keys)
            return [keys]
        smaller = self.inner.take(tensors)
        tensors[f"centres_{self.radius}"] = self.centres.take_vector(len(keys))
        tensors[f"neighbours_{self.radius}"] = self.neighbours.take(len(keys))
        tensors[f"bond_kinds_{self.radius}"] = self.bond_kinds.take(len(keys))
        return [*smaller, keys]
