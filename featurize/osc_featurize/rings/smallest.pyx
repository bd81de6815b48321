"""Finds RDKit's symmetrized smallest rings: the cycles that are no sum of shorter ones.

Most fused systems have one obvious set of smallest rings, which a few operations on bit sets find
and prove. The others go to the general search in ring_families.pyx.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from osc_featurize.molecule.bits cimport count_bits, lowest_bit
from osc_featurize.molecule.record cimport ATOM_ROOM, BOND_ROOM, MEMBER_ROOM, RING_ROOM, fail
from osc_featurize.rings.families cimport find_ring_families
from osc_featurize.rings.systems cimport closed_path

cdef enum:
    WORD = 64
    MAX_TRIED_IN_FULL = 10    # rings; every sum of them is tried


cdef inline bint add_ring(Molecule* m, const short* bonds, int size, short* seen_in) noexcept nogil:
    cdef int ring = m.ring_count, start = m.ring_start[m.ring_count]
    cdef int end = start, step, side, atom
    if ring == RING_ROOM or start + size >= MEMBER_ROOM:
        return False
    for step in range(size):
        m.ring_bonds[start + step] = bonds[step]
        for side in range(2):
            atom = m.target[2 * bonds[step] + side]
            m.ring_atoms[end] = atom
            end += seen_in[atom] != ring
            seen_in[atom] = ring
    m.ring_count += 1
    m.ring_start[m.ring_count] = end
    return True


cdef void shorten(uint64_t* cycles, int* sizes, int count) noexcept nogil:
    cdef bint changed = True
    cdef int i, j, size
    while changed:
        changed = False
        for i in range(count):
            for j in range(i):
                if cycles[i] & cycles[j]:
                    size = count_bits(cycles[i] ^ cycles[j])
                    if size < sizes[i] and sizes[i] >= sizes[j]:
                        cycles[i] ^= cycles[j]
                        sizes[i], changed = size, True
                    elif size < sizes[j]:
                        cycles[j] ^= cycles[i]
                        sizes[j], changed = size, True


cdef bint are_the_only_rings(
    const uint64_t* cycles, const int* sizes, int count, int bond_count
) noexcept nogil:
    cdef int i, total = 0, longest = 0
    cdef uint64_t chosen, bonds = 0
    for i in range(count):
        total += sizes[i]
        longest = max(longest, sizes[i])
    if total - bond_count == count - 1:    # joined bond by bond into a tree, as in anthracene
        return True
    if count > MAX_TRIED_IN_FULL:
        return False
    for i in range(1, 1 << count):    # Gray code: one ring comes or goes at each step
        bonds ^= cycles[lowest_bit(i)]
        chosen = i ^ (i >> 1)
        if chosen & (chosen - 1) and count_bits(bonds) <= longest:
            return False
    return True


cdef Problem add_fused_rings(Molecule* m, int system, short* bit, short* seen_in) noexcept nogil:
    """`bit` is -1 for each bond of the system."""
    cdef short path[ATOM_ROOM]
    cdef short bonds[BOND_ROOM]
    cdef uint64_t cycles[WORD]
    cdef int sizes[WORD]
    cdef uint64_t cycle
    cdef int closure = system, count = 0, bond_count = 0, size, step, bond, ring
    while closure >= 0:
        size = closed_path(m, closure, path)
        cycle = 0
        for step in range(size):
            bond = path[step]
            if bit[bond] < 0:
                bit[bond] = bond_count
                bonds[bond_count] = bond
                bond_count += 1
            cycle |= 1ULL << (bit[bond] % WORD)
        if bond_count <= WORD:
            cycles[count], sizes[count] = cycle, size
        count += 1
        closure = m.next_closure[closure]

    if bond_count <= WORD:
        shorten(cycles, sizes, count)
    if bond_count > WORD or not are_the_only_rings(cycles, sizes, count, bond_count):
        return find_ring_families(m, system, bonds, bond_count)
    for ring in range(count):
        cycle = cycles[ring]
        for step in range(sizes[ring]):
            path[step] = bonds[lowest_bit(cycle)]
            cycle &= cycle - 1
        if not add_ring(m, path, sizes[ring], seen_in):
            return fail(m, Problem.TOO_MANY_SYMMETRIC_RINGS, RING_ROOM)
    return Problem.NONE


cdef Problem find_rings(Molecule* m) noexcept nogil:
    cdef short path[ATOM_ROOM]
    cdef short seen_in[ATOM_ROOM]
    cdef short bit[BOND_ROOM]
    cdef Problem problem
    cdef int closure
    m.ring_count = m.ring_start[0] = m.family_count = m.family_start[0] = 0
    m.rings_in_families = 0
    memset(seen_in, 0xFF, m.atom_count * sizeof(short))
    memset(bit, 0xFF, m.bond_count * sizeof(short))
    for closure in range(m.closure_count):
        if m.system[closure] != closure:
            continue
        if m.next_closure[closure] >= 0:
            problem = add_fused_rings(m, closure, bit, seen_in)
            if problem:
                return problem
        elif not add_ring(m, path, closed_path(m, closure, path), seen_in):
            return fail(m, Problem.TOO_MANY_SYMMETRIC_RINGS, RING_ROOM)
    return Problem.NONE
