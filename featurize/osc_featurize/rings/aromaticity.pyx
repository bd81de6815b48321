"""RDKit's aromaticity: 4n + 2 electrons on the rim of a ring, or of up to six fused rings."""

from libc.string cimport memset
from libcpp.vector cimport vector

from osc_featurize.molecule.elements cimport (
    ARGON, CARBON, ELEMENTS, OXYGEN, SELENIUM, SULFUR, TELLURIUM, Element,
)
from osc_featurize.molecule.record cimport (
    ATOM_ROOM, BOND_ROOM, MAX_FUSING_RING, RING_ROOM, Arc, Atom, Order, ring_size,
)
from osc_featurize.molecule.valence cimport usual_valence

cdef enum:
    BARRED = -8192          # so low that the sum over any ring with such an atom is negative
    MAX_COMBINED = 6
    LARGE_RING = 9

cdef struct Perception:
    short electrons[ATOM_ROOM]
    unsigned char aromatic[BOND_ROOM]
    # The set of fused rings being tried.
    short chosen[MAX_COMBINED]
    unsigned char atom_uses[ATOM_ROOM]
    unsigned char bond_uses[BOND_ROOM]
    unsigned char offered[RING_ROOM]
    int neighbour_start[RING_ROOM + 1]
    const short* neighbours


cdef inline bint draws_from(int element, int other) noexcept nogil:
    cdef int surplus = ELEMENTS[element].outer_electrons - ELEMENTS[other].outer_electrons
    return surplus > 0 or surplus == 0 and element < other


cdef int pi_electrons(const Atom* atom, int multiple_bonds, int exocyclic) noexcept nogil:
    """`exocyclic` is the element across a double bond that leaves the rings, or 0."""
    cdef const Element* element = &ELEMENTS[atom.element]
    cdef int partners = atom.degree - atom.donates + atom.hydrogens, spare
    if (
        element.lowest_valence < 2 or partners > 3 or multiple_bonds > 1
        or atom.element > ARGON and atom.element != SELENIUM and atom.element != TELLURIUM
        or atom.valence + atom.hydrogens > usual_valence(atom)
        or atom.radicals and (atom.element != CARBON or atom.charge)
    ):
        return BARRED
    spare = (
        element.lowest_valence - partners - atom.radicals
        + max(element.outer_electrons - element.lowest_valence - atom.charge, 0)
    )
    if spare > 1 and atom.valence - atom.degree > 1:    # a triple bond gives one
        spare = 1
    if spare < 0:
        return BARRED
    if exocyclic:
        spare -= spare > 0 and draws_from(exocyclic, atom.element)
        return 2 - spare % 2 if spare else 0
    if spare > 1:
        return 2 - spare % 2
    if multiple_bonds:
        return 1
    return 0 if spare == 1 and atom.charge == 1 else BARRED


cdef void count_electrons(const Molecule* m, short* electrons) noexcept nogil:
    cdef unsigned char multiple[ATOM_ROOM]
    cdef unsigned char exocyclic[ATOM_ROOM]
    cdef const Atom* atom
    cdef int bond, index, a, b
    cdef bint is_multiple
    memset(multiple, 0, m.atom_count)
    memset(exocyclic, 0, m.atom_count)
    for bond in range(m.bond_count):
        a, b = m.target[2 * bond], m.target[2 * bond + 1]
        is_multiple = (m.order[bond] == Order.DOUBLE) | (m.order[bond] == Order.TRIPLE)
        multiple[a] += is_multiple
        multiple[b] += is_multiple
        if is_multiple > m.cyclic[bond]:
            exocyclic[a], exocyclic[b] = m.atoms[b].element, m.atoms[a].element
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        electrons[index] = 1
        # The commonest ring atom, a plain carbon or nitrogen in one double bond, needs no more.
        if atom.in_ring & (
            (multiple[index] != 1) | (atom.element >> 1 != CARBON >> 1)
            | ((exocyclic[index] | atom.charge | atom.radicals | atom.donates) != 0)
        ):
            electrons[index] = pi_electrons(atom, multiple[index], exocyclic[index])


cdef void bar_ethers(const Molecule* m, short* electrons) noexcept nogil:
    """An ether's O or S gives no electrons unless it is in a ring of under nine atoms."""
    cdef unsigned char in_small_ring[ATOM_ROOM]
    cdef const Atom* atom
    cdef int ring, member, index
    memset(in_small_ring, 0, m.atom_count)
    for ring in range(m.ring_count):
        for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
            in_small_ring[m.ring_atoms[member]] |= ring_size(m, ring) < LARGE_RING
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        if atom.element in (OXYGEN, SULFUR) and not atom.charge and not in_small_ring[index]:
            electrons[index] = BARRED


cdef inline bint is_settled(const Molecule* m, const Perception* p, int ring) noexcept nogil:
    cdef int member
    for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
        if not p.aromatic[m.ring_bonds[member]]:
            return False
    return True


cdef inline int use_ring(const Molecule* m, Perception* p, int ring, int change) noexcept nogil:
    """Adds a ring to the set or takes it out; returns the change in electrons on the rim."""
    cdef int member, atom, before, gained = 0
    for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
        atom = m.ring_atoms[member]
        before = p.atom_uses[atom]
        p.atom_uses[atom] += change
        p.bond_uses[m.ring_bonds[member]] += change
        gained += p.electrons[atom] * ((before == 0) - (before == 2))    # in three it is buried
    return gained


cdef bint try_sets(
    const Molecule* m, Perception* p, int size, int electrons, short* offers, int first, int last
) noexcept nogil:
    """Tries each connected set that adds some of offers[first:last] to the `size` rings chosen.

    Stops, returning True, as soon as the first ring chosen is aromatic all round.
    """
    cdef int offer, ring, held, total, index, member, end
    cdef bint settled = False
    for offer in range(first, last):
        p.chosen[size] = ring = offers[offer]
        total = electrons + use_ring(m, p, ring, 1)
        if total % 4 == 2:
            for index in range(size + 1):
                held = p.chosen[index]
                for member in range(m.ring_start[held], m.ring_start[held + 1]):
                    p.aromatic[m.ring_bonds[member]] |= p.bond_uses[m.ring_bonds[member]] == 1
            settled = is_settled(m, p, p.chosen[0])
        if not settled and size + 1 < MAX_COMBINED:
            end = last
            for index in range(p.neighbour_start[ring], p.neighbour_start[ring + 1]):
                if not p.offered[p.neighbours[index]]:
                    p.offered[p.neighbours[index]] = True
                    offers[end] = p.neighbours[index]
                    end += 1
            settled = try_sets(m, p, size + 1, total, offers, offer + 1, end)
            for index in range(last, end):
                p.offered[offers[index]] = False
        use_ring(m, p, ring, -1)
        if settled:
            break
    return settled


cdef int keep_fused(const Molecule* m, Perception* p, short* rings, int count) noexcept nogil:
    """Drops the rings that share no bond with another. Keeps none if the rest are all settled."""
    cdef int index, ring, member, shared, kept = 0
    cdef bint settled = True
    memset(p.bond_uses, 0, m.bond_count)
    for index in range(count):
        for member in range(m.ring_start[rings[index]], m.ring_start[rings[index] + 1]):
            p.bond_uses[m.ring_bonds[member]] = min(p.bond_uses[m.ring_bonds[member]] + 1, 2)
    for index in range(count):
        ring, shared = rings[index], 0
        for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
            shared |= p.bond_uses[m.ring_bonds[member]]
        if shared & 2:
            rings[kept] = ring
            kept += 1
            settled = settled and is_settled(m, p, ring)
    return 0 if settled else kept


cdef void try_fused(const Molecule* m, Perception* p, short* rings, int count) noexcept nogil:
    """`rings` could all be aromatic. Two of them are fused if they share exactly one bond."""
    cdef vector[short] neighbours
    cdef short offers[RING_ROOM]
    cdef int index, other, ring, member, shared
    count = keep_fused(m, p, rings, count)
    if not count:
        return
    memset(p.atom_uses, 0, m.atom_count)
    memset(p.bond_uses, 0, m.bond_count)
    memset(p.offered, 0, m.ring_count)
    neighbours.reserve(4 * count)
    for index in range(count):
        ring = rings[index]
        p.neighbour_start[ring] = neighbours.size()
        use_ring(m, p, ring, 1)
        for other in range(count):
            shared = 0
            for member in range(m.ring_start[rings[other]], m.ring_start[rings[other] + 1]):
                shared += p.bond_uses[m.ring_bonds[member]]
            if shared == 1:
                neighbours.push_back(rings[other])
        use_ring(m, p, ring, -1)
        p.neighbour_start[ring + 1] = neighbours.size()
    p.neighbours = neighbours.data()
    for index in range(count):
        offers[0] = ring = rings[index]
        if not is_settled(m, p, ring):
            p.offered[ring] = True    # and it stays so once every set that holds it has been tried
            p.offered[ring] = not try_sets(m, p, 0, 0, offers, 0, 1)


cdef inline int add_modulo_four(int remainders, int electrons) noexcept nogil:
    """`remainders` is a bit set of sums modulo four."""
    return 0 if electrons < 0 else (remainders * 17) >> (4 - electrons) & 15


cdef void try_family(Perception* p, const Arc* arcs, int count) noexcept nogil:
    """Marks each bond that lies on an aromatic ring of the family, without listing the rings."""
    cdef unsigned char before[ATOM_ROOM]    # sums from the root to this atom, both included
    cdef unsigned char after[ATOM_ROOM]     # sums from this atom on, without the root
    cdef int index, remainder, root = arcs[0].start
    cdef Arc arc
    for index in range(count):
        before[arcs[index].end] = after[arcs[index].end] = 0
    before[root], after[root] = add_modulo_four(1, p.electrons[root]), 1
    for index in range(count):
        arc = arcs[index]
        if arc.end != root:
            before[arc.end] |= add_modulo_four(before[arc.start], p.electrons[arc.end])
    for index in range(count - 1, -1, -1):
        arc = arcs[index]
        if arc.start != root:
            after[arc.start] |= add_modulo_four(after[arc.end], p.electrons[arc.start])
        for remainder in range(4):
            if before[arc.start] >> remainder & after[arc.end] >> (6 - remainder) % 4 & 1:
                p.aromatic[arc.bond] = True


cdef void aromatize(Molecule* m) noexcept nogil:
    """Takes a Kekule form with its rings."""
    cdef Perception p
    cdef short candidates[RING_ROOM]
    cdef int ring, member, total, bond, family, count = 0
    cdef bint all_aromatic = True, has_large_ring = m.family_count, marked
    count_electrons(m, p.electrons)
    for ring in range(m.ring_count):
        has_large_ring |= ring_size(m, ring) >= LARGE_RING
    if has_large_ring:
        bar_ethers(m, p.electrons)
    memset(p.aromatic, 0, m.bond_count)
    for ring in range(m.ring_count):
        total = 0
        for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
            total += p.electrons[m.ring_atoms[member]]
        if total < 0:
            continue
        if total % 4 == 2:
            for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
                p.aromatic[m.ring_bonds[member]] = True
        else:
            all_aromatic = False
        if ring_size(m, ring) <= MAX_FUSING_RING:
            candidates[count] = ring
            count += 1
    if not all_aromatic and m.most_fused > 1:
        try_fused(m, &p, candidates, count)
    for family in range(m.family_count):
        try_family(
            &p, &m.arcs[m.family_start[family]], m.family_start[family + 1] - m.family_start[family]
        )
    for bond in range(m.bond_count):
        marked = p.aromatic[bond] & (m.order[bond] != Order.TRIPLE)
        m.order[bond] = Order.AROMATIC if marked else m.order[bond]
        m.atoms[m.target[2 * bond]].aromatic |= marked
        m.atoms[m.target[2 * bond + 1]].aromatic |= marked
