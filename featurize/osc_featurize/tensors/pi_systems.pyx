"""Lists the atoms and bonds of pi systems, from which a Hückel matrix is built."""

from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from osc_featurize.molecule.record cimport MAX_ATOMS, Molecule, Order
from osc_featurize.smiles.reader cimport Ends, Reader
from osc_featurize.tensors.conjugation cimport INFINITE, Conjugation, find_conjugation

import numpy as np


cdef object as_rows(vector[int32_t]& values, int columns):
    content = (<const char*>values.data())[:values.size() * sizeof(int32_t)]
    return np.frombuffer(content, np.int32).reshape(-1, columns)


def list_pi_systems(const unsigned char[::1] text, const int64_t[::1] offsets):
    """Return a row for each pi atom, and one for each bond between two of them.

    An atom's row holds its molecule, its node in a batch of the same texts that is not merged, the
    row of its system's first atom, its electrons, and whether its system is endless. A bond's
    holds the rows of its two atoms, its order, whether it is in a ring, and whether it closes a
    repeat unit.
    """
    cdef Reader reader = Reader()
    cdef const Molecule* m = reader.molecule
    cdef Conjugation found
    cdef vector[int32_t] atoms, bonds
    cdef int32_t listed[MAX_ATOMS]
    cdef int row, atom, bond, a, b, nodes = 0, count = 0
    for row in range(offsets.shape[0] - 1):
        if reader.read(&text[offsets[row]], offsets[row + 1] - offsets[row], Ends.CLOSED):
            continue
        find_conjugation(m, &found)
        for atom in range(m.atom_count):
            if found.system[atom] >= 0:
                listed[atom] = count
                count += 1
                atoms.push_back(row)
                atoms.push_back(nodes + atom)
                atoms.push_back(listed[found.system[atom]])
                atoms.push_back(found.electrons[atom])
                atoms.push_back(found.size[atom] == INFINITE)
        for bond in range(m.bond_count):
            a, b = m.target[2 * bond], m.target[2 * bond + 1]
            if found.system[a] >= 0 and found.system[b] >= 0 and m.order[bond] <= Order.AROMATIC:
                bonds.push_back(listed[a])
                bonds.push_back(listed[b])
                bonds.push_back(m.order[bond])
                bonds.push_back(m.cyclic[bond])
                bonds.push_back((m.backbone_bonds > 0) & (bond == m.bond_count - 1))
        nodes += m.atom_count
    return as_rows(atoms, 5), as_rows(bonds, 5)
