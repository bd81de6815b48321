"""Finds a molecule's pi systems: the sets of atoms that are conjugated with each other.

An atom belongs to one if it is unsaturated, or if it offers a lone pair or an empty orbital to an
unsaturated neighbour. The main system is the largest, or the one along a polymer's backbone.
"""

from libc.stdint cimport uint64_t

from osc_featurize.molecule.elements cimport CARBON
from osc_featurize.molecule.record cimport BOND_ROOM, Atom, Order
from osc_featurize.tensors.descriptors cimport RING_CONJUGATION
from osc_featurize.tensors.pi_electrons cimport count_electrons

import numpy as np

MOLECULE_CONJUGATION_FEATURES = MOLECULE_FEATURES
RING_CONJUGATION_FEATURES = 8


# A processor cannot foresee which way a test on an atom goes, so the loops below add up the tests'
# outcomes instead of branching on them. A list grows by one if its newest item passes.
cdef inline bint is_conjugated(
    const Molecule* m, const Conjugation* found, int bond
) noexcept nogil:
    cdef int a = m.target[2 * bond], b = m.target[2 * bond + 1]
    return ((found.electrons[a] | found.electrons[b]) >= 0) & (m.order[bond] != Order.DATIVE)


cdef inline int leader(short* system, int atom) noexcept nogil:
    while system[atom] != atom:
        system[atom] = system[system[atom]]
        atom = system[atom]
    return atom


cdef inline bint join(const Molecule* m, short* system, int bond) noexcept nogil:
    """Makes one system of those at a bond's ends, and tells whether they were two."""
    cdef int a = leader(system, m.target[2 * bond]), b = leader(system, m.target[2 * bond + 1])
    system[max(a, b)] = min(a, b)
    return a != b


cdef int join_systems(
    const Molecule* m, Conjugation* found, const short* pi_atoms
) noexcept nogil:
    """Points each pi atom to the first atom of its system. Returns an endless system's, or -1."""
    cdef short* system = found.system
    cdef short bonds[BOND_ROOM]
    cdef int bond, index, a, b, count = 0, endless = -1
    cdef int closing = m.bond_count - 1 if m.backbone_bonds else m.bond_count
    for bond in range(closing):
        bonds[count] = bond
        count += is_conjugated(m, found, bond)
    # Following any one earlier neighbour leaves few bonds between atoms of different leaders.
    for index in range(count):
        a, b = m.target[2 * bonds[index]], m.target[2 * bonds[index] + 1]
        system[max(a, b)] = min(a, b)
    for index in range(found.pi_atoms):
        system[pi_atoms[index]] = system[system[pi_atoms[index]]]
    for index in range(count):
        bond = bonds[index]
        if system[m.target[2 * bond]] != system[m.target[2 * bond + 1]]:
            join(m, system, bond)
    if m.backbone_bonds and is_conjugated(m, found, closing) and not join(m, system, closing):
        endless = leader(system, m.target[2 * closing])
    for index in range(found.pi_atoms):
        system[pi_atoms[index]] = system[system[pi_atoms[index]]]
    return endless


cdef void find_conjugation(const Molecule* m, Conjugation* found) noexcept nogil:
    cdef short* system = found.system
    cdef short pi_atoms[MAX_ATOMS]
    cdef short leaders[MAX_ATOMS]
    cdef const Atom* own
    cdef int atom, index, size, is_saturated, is_chain, endless, pi_count = 0, systems = 0
    cdef int in_rings = 0, in_chains = 0, branches = 0, heteroatoms = 0
    cdef int largest = 0, second = 0, main_atoms = 0
    count_electrons(m, found.electrons)
    for atom in range(m.atom_count):
        own = &m.atoms[atom]
        is_saturated = found.electrons[atom] < 0
        system[atom], found.size[atom] = atom | -is_saturated, 0    # -1 if it is saturated
        pi_atoms[pi_count] = atom
        pi_count += 1 - is_saturated
        is_chain = is_saturated & (own.in_ring == 0) & (own.degree > 1)
        in_rings += is_saturated & (own.in_ring != 0)
        in_chains += is_chain
        branches += is_chain & (own.degree > 2)
        heteroatoms += is_chain & (own.element != CARBON)
    found.pi_atoms, found.saturated_ring_atoms, found.chain_atoms = pi_count, in_rings, in_chains
    found.branches, found.chain_heteroatoms = branches, heteroatoms

    endless = join_systems(m, found, pi_atoms)
    for index in range(pi_count):
        atom = pi_atoms[index]
        found.size[system[atom]] += 1
        leaders[systems] = atom
        systems += system[atom] == atom
    for index in range(systems):
        atom = leaders[index]
        size = INFINITE if atom == endless else found.size[atom]
        if size > largest:
            second, largest, main_atoms = largest, size, 0
        if size == largest:
            main_atoms += found.size[atom]
        else:
            second = max(second, size)
        found.size[atom] = size
    found.largest, found.second, found.main_atoms = largest, second, main_atoms
    for index in range(pi_count):
        found.size[pi_atoms[index]] = found.size[system[pi_atoms[index]]]


cdef inline float saturating(float count, float halfway) noexcept nogil:
    """Rises from 0 to 1, so that no molecule lies far outside what a network has seen."""
    return count / (count + halfway)


cdef void describe_molecule(const Conjugation* found, float* features) noexcept nogil:
    """Writes the features. For a polymer all but the first two are the same for any unit."""
    cdef bint is_endless = found.largest == INFINITE
    cdef float main = max(found.main_atoms, 1)
    features[0] = 8 / main if is_endless else 8 / max(main, 4)    # turns a sum into a mean
    features[1] = 8 / main if is_endless else 0.125               # leaves a molecule's sum a sum
    features[2] = 1 if is_endless else saturating(found.largest, 24)
    features[3] = 0 if is_endless else 2 - 2 * saturating(found.largest, 6)
    features[4] = is_endless
    features[5] = main / max(found.pi_atoms, 1)
    features[6] = saturating(found.second, 12)
    features[7] = 2 * saturating(found.chain_atoms, main)
    features[8] = 2 * saturating(found.branches, main / 12)
    features[9] = 2 * saturating(found.chain_heteroatoms, main / 12)
    features[10] = 2 * saturating(found.saturated_ring_atoms, main / 12)


cdef int ring_class(const Molecule* m, const Conjugation* found, int ring) noexcept nogil:
    """Returns four bits: 8 if the ring touches a main system, plus a class of its system's size."""
    cdef int member, size = 0
    for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
        size = max(size, found.size[m.ring_atoms[member]])
    return (
        8 * (0 < size == found.largest) + (size > 0) + (size > 7) + (size > 13) + (size > 22)
        + (size > 36) + (size > 60) + (size == INFINITE)
    )


def ring_conjugation(const uint64_t[::1] types):
    """Return, for each ring type, which classes of size its pi system reaches and if it is main."""
    features = np.empty((types.shape[0], RING_CONJUGATION_FEATURES), np.float32)
    cdef float[:, ::1] out = features
    cdef Py_ssize_t row
    cdef int step, bits
    with nogil:
        for row in range(types.shape[0]):
            bits = types[row] >> 4 * RING_CONJUGATION
            for step in range(7):
                out[row, step] = 0.5 * ((bits & 7) > step)
            out[row, 7] = bits >> 3
    return features
