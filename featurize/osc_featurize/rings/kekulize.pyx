"""Places the double bonds of lower-case atoms: a perfect matching, by Edmonds' blossoms."""

from libc.string cimport memset

from osc_featurize.molecule.record cimport Order

cdef struct Tree:    # of alternating paths from an unmatched atom
    short parent[ATOM_ROOM]
    short base[ATOM_ROOM]
    unsigned char outer[ATOM_ROOM]
    unsigned char marked[ATOM_ROOM]
    short queue[ATOM_ROOM]
    int tail


cdef inline void enqueue(Tree* tree, int atom) noexcept nogil:
    if not tree.outer[atom]:
        tree.outer[atom] = True
        tree.queue[tree.tail] = atom
        tree.tail += 1


cdef void mark_side(Tree* tree, const short* partner, int atom, int base, int child) noexcept nogil:
    while tree.base[atom] != base:
        tree.marked[tree.base[atom]] = tree.marked[tree.base[partner[atom]]] = True
        tree.parent[atom] = child
        child = partner[atom]
        atom = tree.parent[child]


cdef void shrink_blossom(Tree* tree, const short* partner, int a, int b, int count) noexcept nogil:
    cdef int atom = tree.base[a], base = tree.base[b]
    memset(tree.marked, 0, count)
    tree.marked[atom] = True
    while partner[atom] >= 0:
        atom = tree.base[tree.parent[partner[atom]]]
        tree.marked[atom] = True
    while not tree.marked[base]:
        base = tree.base[tree.parent[partner[base]]]
    memset(tree.marked, 0, count)
    mark_side(tree, partner, a, base, b)
    mark_side(tree, partner, b, base, a)
    for atom in range(count):
        if tree.marked[tree.base[atom]]:
            tree.base[atom] = base
            enqueue(tree, atom)


cdef bint augment(const Molecule* m, Matching* matching, int root) noexcept nogil:
    """Gives `root` a partner by shifting double bonds along a path, if there is one."""
    cdef Tree tree
    cdef short* partner = matching.partner
    cdef int head = 0, atom, other, half, displaced
    for atom in range(m.atom_count):
        tree.base[atom] = atom
    memset(tree.parent, 0xFF, m.atom_count * sizeof(short))
    memset(tree.outer, 0, m.atom_count)
    tree.tail = 0
    enqueue(&tree, root)
    while head < tree.tail:
        atom = tree.queue[head]
        head += 1
        half = m.atoms[atom].first
        while half >= 0:
            other = m.target[half]
            if (
                matching.usable[half >> 1]
                and partner[atom] != other and tree.base[atom] != tree.base[other]
            ):
                if tree.outer[other]:
                    shrink_blossom(&tree, partner, atom, other, m.atom_count)
                elif tree.parent[other] < 0:
                    tree.parent[other] = atom
                    if partner[other] < 0:
                        while other >= 0:
                            atom = tree.parent[other]
                            displaced = partner[atom]
                            partner[atom], partner[other] = other, atom
                            other = displaced
                        return True
                    enqueue(&tree, partner[other])
            half = m.following[half]
    return False


cdef Problem kekulize(Molecule* m, Matching* matching) noexcept nogil:
    cdef short* partner = matching.partner
    cdef int bond, atom, a, b, index, count = 0
    cdef bint written, usable, free
    memset(partner, 0xFF, m.atom_count * sizeof(short))
    for bond in range(m.bond_count):
        a, b = m.target[2 * bond], m.target[2 * bond + 1]
        written = m.order[bond] == Order.AROMATIC
        usable = written & m.cyclic[bond] & m.atoms[a].needs_double & m.atoms[b].needs_double
        m.order[bond] = Order.SINGLE if written else m.order[bond]
        matching.usable[bond] = usable
        matching.bonds[count] = bond
        count += usable
        free = usable & (partner[a] < 0) & (partner[b] < 0)
        partner[a] = b if free else partner[a]
        partner[b] = a if free else partner[b]
    matching.bond_count = count

    for atom in range(m.atom_count):
        if m.atoms[atom].aromatic > m.atoms[atom].in_ring:
            return Problem.AROMATIC_OUTSIDE_RING
        if m.atoms[atom].needs_double & (partner[atom] < 0) and not augment(m, matching, atom):
            return Problem.NO_KEKULE_FORM
        m.atoms[atom].aromatic = False
        m.atoms[atom].valence += m.atoms[atom].needs_double
    for index in range(count):
        bond = matching.bonds[index]
        m.order[bond] += partner[m.target[2 * bond]] == m.target[2 * bond + 1]
    return Problem.NONE


cdef bint can_avoid(const Molecule* m, Matching* matching, int a, int b) noexcept nogil:
    """Can `a` and `b`, whose bond is set aside, both be matched otherwise?"""
    matching.partner[a] = matching.partner[b] = -1
    if augment(m, matching, a):
        return True
    matching.partner[a], matching.partner[b] = b, a
    return False


cdef bint leaves_a_choice(const Molecule* m, Matching* matching) noexcept nogil:
    """Is a bond that did not become aromatic double in some Kekule forms and single in others?

    RDKit's answer then depends on the order of its search. The matching is spoiled if so.
    """
    cdef int index, bond, a, b, half
    cdef unsigned char usable[8]    # an atom owed a double bond has three bonds at most
    cdef int slot
    for index in range(matching.bond_count):
        bond = matching.bonds[index]
        if m.order[bond] == Order.AROMATIC:
            continue
        a, b = m.target[2 * bond], m.target[2 * bond + 1]
        # Leave `a` only the bonds that would make this one change.
        half, slot = m.atoms[a].first, 0
        while half >= 0:
            usable[slot] = matching.usable[half >> 1]
            matching.usable[half >> 1] &= (half >> 1 == bond) != (matching.partner[a] == b)
            half, slot = m.following[half], slot + 1
        if can_avoid(m, matching, a, matching.partner[a]):
            return True
        half, slot = m.atoms[a].first, 0
        while half >= 0:
            matching.usable[half >> 1] = usable[slot]
            half, slot = m.following[half], slot + 1
    return False
