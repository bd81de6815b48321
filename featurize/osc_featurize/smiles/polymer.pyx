"""Turns a repeat unit with two * ends into the infinite chain that it stands for.

The unit is reduced to the smallest that repeats, and its two ends are joined by a bond that belongs
to no ring. Message passing on that closed graph gives every atom the state that it has in the
infinite chain, wherever the unit was cut and however many units were written.
"""

from libc.string cimport memcpy, memset

from osc_featurize.molecule.bits cimport scramble
from osc_featurize.molecule.record cimport Atom, Order, add_bond, fail
from osc_featurize.rings.smallest cimport find_rings
from osc_featurize.rings.systems cimport find_ring_systems


cdef struct Search:
    int count
    short order[ATOM_ROOM]       # the atoms that were reached, nearest first
    short distance[ATOM_ROOM]    # in bonds, or -1
    short arrival[ATOM_ROOM]     # the half-bond by which each atom was reached


cdef Problem find_ends(Molecule* m) noexcept nogil:
    """Sets `ends` to the two * atoms, if they can be joined to each other."""
    cdef int index, found = 0
    cdef const Atom* end
    if m.stars == m.atom_count:
        return Problem.NO_HEAVY_ATOM
    if m.stars != 2:
        return fail(m, Problem.NOT_TWO_ENDS, m.stars)
    for index in range(m.atom_count):
        end = &m.atoms[index]
        if end.element == 0:
            if end.degree != 1 or end.charge or m.order[end.first >> 1] > Order.TRIPLE:
                return Problem.UNJOINABLE_ENDS
            m.ends[found] = index
            found += 1
    if m.order[m.atoms[m.ends[0]].first >> 1] != m.order[m.atoms[m.ends[1]].first >> 1]:
        return Problem.UNJOINABLE_ENDS
    return Problem.NONE


cdef void search_from(const Molecule* m, int start, Search* search) noexcept nogil:
    """Searches breadth first. Dative bonds are no part of a backbone."""
    cdef int atom, other, half, head = 0
    memset(search.distance, 0xFF, m.atom_count * sizeof(short))
    search.order[0], search.distance[start], search.count = start, 0, 1
    while head < search.count:
        atom = search.order[head]
        head += 1
        half = m.atoms[atom].first
        while half >= 0:
            other = m.target[half]
            if search.distance[other] < 0 and m.order[half >> 1] != Order.DATIVE:
                search.distance[other], search.arrival[other] = search.distance[atom] + 1, half
                search.order[search.count] = other
                search.count += 1
            half = m.following[half]


cdef void colour_atoms(
    const Molecule* m, Chain* chain, const Search* forward, const Search* backward
) noexcept nogil:
    """Describes each atom by its neighbours and by its distance from its block's two ends."""
    cdef short entry[ATOM_ROOM]
    cdef short exit[ATOM_ROOM]
    cdef uint64_t before[ATOM_ROOM]
    cdef const Atom* atom
    cdef int index, other, block, half
    cdef uint64_t seen
    for index in range(m.atom_count - 1, -1, -1):    # so that each block's nearest atom stays
        entry[chain.block[forward.order[index]]] = forward.distance[forward.order[index]]
        exit[chain.block[backward.order[index]]] = backward.distance[backward.order[index]]
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        block = chain.block[index]
        chain.colour[index] = scramble(
            atom.element | atom.hydrogens << 8 | atom.aromatic << 16
            | <uint64_t><unsigned char>atom.charge << 24
            | <uint64_t>(forward.distance[index] - entry[block]) << 32
            | <uint64_t>(backward.distance[index] - exit[block]) << 48
        )
    for _ in range(3):
        memcpy(before, chain.colour, m.atom_count * sizeof(uint64_t))
        for half in range(2 * m.bond_count):
            index, other = m.target[half ^ 1], m.target[half]
            seen = before[other]
            if m.in_backbone[half >> 1]:    # of the next block only its direction counts
                seen = 8 * (chain.block[other] > chain.block[index])
            chain.colour[index] += scramble(m.order[half >> 1] + seen)


cdef int shortest_period(const Molecule* m, const Chain* chain) noexcept nogil:
    """Returns the number of blocks after which the chain repeats in the same direction."""
    cdef uint64_t keys[ATOM_ROOM]
    cdef int atom, period, block
    memset(keys, 0, (chain.blocks + 2) * sizeof(uint64_t))
    for atom in range(m.atom_count):
        keys[chain.block[atom]] += scramble(chain.colour[atom])
    for period in range(1, chain.blocks // 2 + 1):
        if chain.blocks % period == 0:
            block = period + 1
            while block <= chain.blocks and keys[block] == keys[block - period]:
                block += 1
            if block > chain.blocks:
                return period
    return chain.blocks


cdef Problem keep_one_unit(Molecule* m, Chain* chain) noexcept nogil:
    """Drops the ends and all blocks after the first period, and closes what is left."""
    cdef int atom, bond, a, b, first = 0, last = 0, kept = 0, bonds = m.bond_count
    cdef int fragments = m.fragments, joint = m.order[m.atoms[m.ends[0]].first >> 1]
    cdef Atom* own
    cdef Problem problem
    for atom in range(m.atom_count):
        chain.in_unit[atom] = -1
        if 1 <= chain.block[atom] <= chain.period:
            chain.in_unit[atom], own = kept, &m.atoms[kept]
            own[0] = m.atoms[atom]
            own.degree = own.valence = own.aromatic_bonds = own.in_ring = 0
            own.first = -1
            kept += 1
    m.atom_count, m.bond_count = kept, 0
    for bond in range(bonds):    # a bond only ever moves to a place that has been read
        a, b = m.target[2 * bond + 1], m.target[2 * bond]
        if chain.block[a] > chain.block[b]:
            a, b = b, a
        if chain.in_unit[a] >= 0 and chain.in_unit[b] >= 0:
            m.in_backbone[m.bond_count] = m.in_backbone[bond]
            add_bond(m, chain.in_unit[a], chain.in_unit[b], m.order[bond])
        elif chain.in_unit[b] >= 0:
            first = chain.in_unit[b]
        elif chain.in_unit[a] >= 0:
            last = chain.in_unit[a]
    m.has_forest = False
    problem = find_ring_systems(m) or find_rings(m)
    m.in_backbone[add_bond(m, last, first, joint)] = True
    m.backbone_bonds, m.fragments = chain.period, fragments
    return problem


cdef Problem close_chain(Molecule* m, Chain* chain) noexcept nogil:
    """Replaces a perceived molecule whose `ends` are set by its closed, smallest unit."""
    cdef Search forward, backward
    cdef int index, half, atom = m.ends[1]
    search_from(m, m.ends[0], &forward)
    if forward.distance[atom] < 2 or m.atoms[m.ends[0]].degree + m.atoms[atom].degree != 2:
        return Problem.UNJOINABLE_ENDS
    memset(m.in_backbone, 0, m.bond_count)
    while atom != m.ends[0]:
        half = forward.arrival[atom]
        m.in_backbone[half >> 1] = not m.cyclic[half >> 1]
        atom = m.target[half ^ 1]
    for atom in range(m.atom_count):
        chain.block[atom] = atom != m.ends[0]    # counter-ions and metals stay in the first block
    for index in range(1, forward.count):
        atom = forward.order[index]
        half = forward.arrival[atom]
        chain.block[atom] = chain.block[m.target[half ^ 1]] + m.in_backbone[half >> 1]
    chain.written_atoms = m.atom_count
    chain.period = chain.blocks = chain.block[m.ends[1]] - 1
    if forward.count == m.atom_count and not has_dative_bond(m):
        search_from(m, m.ends[1], &backward)
        colour_atoms(m, chain, &forward, &backward)
        chain.period = shortest_period(m, chain)
    return keep_one_unit(m, chain)


cdef bint has_dative_bond(const Molecule* m) noexcept nogil:
    cdef int bond
    for bond in range(m.bond_count):
        if m.order[bond] == Order.DATIVE:
            return True
    return False
