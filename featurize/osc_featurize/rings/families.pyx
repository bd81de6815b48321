"""The smallest rings of any fused system, by Vismara's families of relevant cycles.

A smallest ring is two shortest paths from its highest-ranked atom, the root, that meet in a bond or
an atom. Rings that differ only in the choice of those paths are one family, and one member decides
for all whether they are sums of shorter cycles.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset
from libcpp.algorithm cimport reverse, sort
from libcpp.vector cimport vector

from osc_featurize.molecule.record cimport (
    ARC_ROOM, ATOM_ROOM, BOND_ROOM, MAX_FUSED, MAX_FUSING_RING, MEMBER_ROOM, RING_ROOM, Arc, fail,
)

cdef enum:
    WORDS = (MAX_FUSED + 63) // 64
    OUTSIDE = -2
    IN_FOREST = -1

cdef struct Cycle:    # the set of closures in it, which determines the rest
    uint64_t words[WORDS]

cdef struct Family:
    Cycle member
    short size
    short root
    short left        # half-bonds that end where the paths meet; equal if they meet in that bond
    short right

cdef struct Search:
    short closure[BOND_ROOM]    # its number in the system, IN_FOREST or OUTSIDE
    short rank[ATOM_ROOM]
    short distance[ATOM_ROOM]
    short first_step[ATOM_ROOM]
    short reached[ATOM_ROOM]
    int reached_count
    Cycle path[ATOM_ROOM]


cdef inline void toggle(Cycle* cycle, const Cycle* other) noexcept nogil:
    cdef int word
    for word in range(WORDS):
        cycle.words[word] ^= other.words[word]


cdef inline void cross(Cycle* cycle, const Search* s, int half) noexcept nogil:
    cdef int closure = s.closure[half >> 1]
    if closure >= 0:
        cycle.words[closure >> 6] ^= 1ULL << (closure & 63)


cdef void spread(const Molecule* m, Search* s, int root, int radius) noexcept nogil:
    """Shortest paths from the root through atoms of lower rank."""
    cdef int head, atom, other, half
    for head in range(s.reached_count):
        s.distance[s.reached[head]] = -1
    s.reached[0], s.reached_count, s.distance[root], s.first_step[root] = root, 1, 0, root
    memset(&s.path[root], 0, sizeof(Cycle))
    head = 0
    while head < s.reached_count and s.distance[s.reached[head]] < radius:
        atom = s.reached[head]
        head += 1
        half = m.atoms[atom].first
        while half >= 0:
            other = m.target[half]
            if (
                s.closure[half >> 1] != OUTSIDE
                and s.distance[other] < 0 and s.rank[other] < s.rank[root]
            ):
                s.distance[other] = s.distance[atom] + 1
                s.first_step[other] = other if atom == root else s.first_step[atom]
                s.path[other] = s.path[atom]
                cross(&s.path[other], s, half)
                s.reached[s.reached_count] = other
                s.reached_count += 1
            half = m.following[half]


cdef inline bint leads_to(
    const Molecule* m, const Search* s, int half, int distance
) noexcept nogil:
    return s.closure[half >> 1] != OUTSIDE and s.distance[m.target[half]] == distance


cdef inline void propose(
    const Molecule* m, const Search* s, int left, int right, vector[Family]& families
) noexcept nogil:
    cdef Family family
    cdef int a = m.target[left ^ 1], b = m.target[right if left == right else right ^ 1]
    if s.first_step[a] == s.first_step[b]:
        return
    family.member = s.path[a]
    toggle(&family.member, &s.path[b])
    cross(&family.member, s, left)
    if left != right:
        cross(&family.member, s, right)
    family.size = 2 * s.distance[a] + (1 if left == right else 2)
    family.root, family.left, family.right = s.reached[0], left, right
    families.push_back(family)


cdef void propose_all(const Molecule* m, const Search* s, vector[Family]& families) noexcept nogil:
    cdef int index, atom, distance, half, second
    for index in range(1, s.reached_count):
        atom = s.reached[index]
        distance = s.distance[atom]
        half = m.atoms[atom].first
        while half >= 0:
            if leads_to(m, s, half, distance) and half & 1:
                propose(m, s, half, half, families)
            elif leads_to(m, s, half, distance - 1):
                second = m.following[half]
                while second >= 0:
                    if leads_to(m, s, second, distance - 1):
                        propose(m, s, half ^ 1, second ^ 1, families)
                    second = m.following[second]
            half = m.following[half]


cdef void trace_to_root(
    const Molecule* m, const Search* s, int start, vector[Arc]& arcs
) noexcept nogil:
    """Appends the arcs of all shortest paths from `start` to the root, in the order walked."""
    cdef size_t first = arcs.size(), done = arcs.size(), earlier
    cdef int atom = start, half
    while s.distance[atom] > 0:
        half = m.atoms[atom].first
        while half >= 0:
            if leads_to(m, s, half, s.distance[atom] - 1):
                arcs.push_back(Arc(atom, m.target[half], half >> 1))
            half = m.following[half]
        while True:    # on to the next atom that no earlier arc has led to
            atom = arcs[done].end
            earlier = done
            while (
                earlier > first and arcs[earlier - 1].end != atom
                and s.distance[arcs[earlier - 1].end] == s.distance[atom]
            ):
                earlier -= 1
            done += 1
            if earlier == first or arcs[earlier - 1].end != atom:
                break


cdef void trace(const Molecule* m, Search* s, const Family* f, vector[Arc]& arcs) noexcept nogil:
    cdef size_t index
    spread(m, s, f.root, f.size // 2)
    arcs.clear()
    trace_to_root(m, s, m.target[f.left ^ 1], arcs)
    reverse(arcs.begin(), arcs.end())
    for index in range(arcs.size()):
        arcs[index].start, arcs[index].end = arcs[index].end, arcs[index].start
    arcs.push_back(Arc(m.target[f.left ^ 1], m.target[f.left], f.left >> 1))
    if f.left != f.right:
        arcs.push_back(Arc(m.target[f.right], m.target[f.right ^ 1], f.right >> 1))
    trace_to_root(m, s, arcs.back().end, arcs)


cdef bint add_rings(
    Molecule* m, const vector[Arc]& arcs, Arc* walked, int steps, size_t first
) noexcept nogil:
    """Adds every ring that goes on from the arcs walked so far. False if there is no room."""
    cdef int start = m.ring_start[m.ring_count], step
    cdef int atom = walked[steps - 1].end if steps else arcs[0].start
    cdef size_t index
    if steps and atom == arcs[0].start:
        if m.ring_count == RING_ROOM or start + steps >= MEMBER_ROOM:
            return False
        for step in range(steps):
            m.ring_atoms[start + step] = walked[step].start
            m.ring_bonds[start + step] = walked[step].bond
        m.ring_count += 1
        m.ring_start[m.ring_count] = start + steps
        return True
    for index in range(first, arcs.size()):
        if arcs[index].start == atom:
            walked[steps] = arcs[index]
            if not add_rings(m, arcs, walked, steps + 1, index + 1):
                return False
    return True


cdef bint add_family(Molecule* m, const vector[Arc]& arcs) noexcept nogil:
    cdef double ways[ATOM_ROOM]
    cdef int start = m.family_start[m.family_count], root = arcs[0].start
    cdef size_t index
    if m.family_count == RING_ROOM or start + arcs.size() > ARC_ROOM:
        return False
    for index in range(arcs.size()):
        m.arcs[start + index] = arcs[index]
        ways[arcs[index].end] = 0
    for index in range(arcs.size()):
        ways[arcs[index].end] += 1 if arcs[index].start == root else ways[arcs[index].start]
    m.rings_in_families += ways[root]
    m.family_count += 1
    m.family_start[m.family_count] = start + arcs.size()
    return True


cdef struct Basis:    # in echelon form: no cycle holds the pivot of an earlier one
    int rank
    Cycle cycles[MAX_FUSED]
    int pivot_word[MAX_FUSED]
    uint64_t pivot[MAX_FUSED]


cdef int eliminate(const Basis* basis, int start, int stop, Cycle* cycle) noexcept nogil:
    """Returns the first word of the cycle that is left, or -1 if nothing is."""
    cdef int row, word
    for row in range(start, stop):
        if cycle.words[basis.pivot_word[row]] & basis.pivot[row]:
            toggle(cycle, &basis.cycles[row])
    for word in range(WORDS):
        if cycle.words[word]:
            return word
    return -1


cdef bint is_shorter(const Family& a, const Family& b) noexcept nogil:
    return a.size < b.size


cdef Problem find_ring_families(
    Molecule* m, int system, const short* bonds, int bond_count
) noexcept nogil:
    cdef Search s
    cdef Basis basis
    cdef Arc walked[MAX_FUSING_RING]
    cdef vector[Family] families
    cdef vector[Arc] arcs
    cdef Family* family
    cdef int index, atom, word, wanted = 0, size = 0, shorter = 0, closure = system

    for index in range(m.bond_count):
        s.closure[index] = OUTSIDE
    memset(s.rank, 0, m.atom_count * sizeof(short))
    memset(s.distance, 0xFF, m.atom_count * sizeof(short))
    for index in range(bond_count):
        s.closure[bonds[index]] = IN_FOREST
        s.rank[m.target[2 * bonds[index]]] += 1
        s.rank[m.target[2 * bonds[index] + 1]] += 1
    while closure >= 0:
        s.closure[m.closures[closure]] = wanted
        wanted += 1
        closure = m.next_closure[closure]
    for atom in range(m.atom_count):    # every ring holds a fusion atom, so only those are roots
        s.rank[atom] = atom + 1 if s.rank[atom] > 2 else 0
    s.reached_count = 0
    for atom in range(m.atom_count):
        if s.rank[atom]:
            spread(m, &s, atom, ATOM_ROOM)
            propose_all(m, &s, families)

    sort(families.begin(), families.end(), is_shorter)
    basis.rank = 0
    for index in range(<int>families.size()):
        family = &families[index]
        if family.size > size:
            if basis.rank == wanted:
                break
            size, shorter = family.size, basis.rank
        if eliminate(&basis, 0, shorter, &family.member) < 0:
            continue
        word = eliminate(&basis, shorter, basis.rank, &family.member)
        if word >= 0:
            basis.cycles[basis.rank] = family.member
            basis.pivot_word[basis.rank] = word
            basis.pivot[basis.rank] = family.member.words[word] & ~(family.member.words[word] - 1)
            basis.rank += 1
        trace(m, &s, family, arcs)
        if not (
            add_rings(m, arcs, walked, 0, 0) if size <= MAX_FUSING_RING else add_family(m, arcs)
        ):
            return fail(m, Problem.TOO_MANY_SYMMETRIC_RINGS, RING_ROOM)
    return Problem.NONE
