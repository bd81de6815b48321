"""Finds the fragments, the cyclic bonds and the fused systems, and checks the limits on rings."""

from osc_featurize.molecule.record cimport ATOM_ROOM, BOND_ROOM, MAX_FUSED, MAX_RINGS, Order, fail


cdef int grow_forest(Molecule* m, bint across_dative) noexcept nogil:
    """Sets a breadth-first spanning forest and returns its number of trees."""
    cdef short queue[ATOM_ROOM]
    cdef int root, atom, other, half, head = 0, tail = 0, trees = 0
    for atom in range(m.atom_count):
        m.atoms[atom].depth = -1
    m.closure_count = 0
    for root in range(m.atom_count):
        if m.atoms[root].depth >= 0:
            continue
        trees += 1
        m.atoms[root].depth, m.atoms[root].up = 0, -1
        queue[tail] = root
        tail += 1
        while head < tail:
            atom = queue[head]
            head += 1
            half = m.atoms[atom].first
            while half >= 0:
                other = m.target[half]
                if across_dative or m.order[half >> 1] != Order.DATIVE:
                    if m.atoms[other].depth < 0:
                        m.atoms[other].depth = m.atoms[atom].depth + 1
                        m.atoms[other].up = half ^ 1
                        queue[tail] = other
                        tail += 1
                    elif half != m.atoms[atom].up and atom < other:
                        m.closures[m.closure_count] = half >> 1
                        m.closure_count += 1
                half = m.following[half]
    return trees


cdef int closed_path(const Molecule* m, int closure, short* bonds) noexcept nogil:
    """Writes the bonds of the cycle that a closure makes in the forest, and returns how many."""
    cdef int bond = m.closures[closure], count = 1, up
    cdef int a = m.target[2 * bond], b = m.target[2 * bond + 1]
    bonds[0] = bond
    while a != b:
        if m.atoms[a].depth < m.atoms[b].depth:
            a, b = b, a
        up = m.atoms[a].up
        bonds[count] = up >> 1
        count += 1
        a = m.target[up]
    return count


cdef inline int leader(const Molecule* m, int closure) noexcept nogil:
    while m.system[closure] != closure:
        closure = m.system[closure]
    return closure


cdef Problem find_ring_systems(Molecule* m) noexcept nogil:
    cdef short path[ATOM_ROOM]
    cdef short owner[BOND_ROOM]
    cdef short size[MAX_RINGS]
    cdef int closure, step, bond, mine, other, met
    if not m.has_forest:
        m.fragments = grow_forest(m, True)
    if m.closure_count > MAX_RINGS:
        return fail(m, Problem.TOO_MANY_RINGS, MAX_RINGS)
    if not m.has_forest:
        grow_forest(m, False)

    for closure in range(m.closure_count):
        m.system[closure] = mine = met = closure
        for step in range(closed_path(m, closure, path)):
            bond = path[step]
            if not m.cyclic[bond]:
                m.cyclic[bond] = True
                m.atoms[m.target[2 * bond]].in_ring = m.atoms[m.target[2 * bond + 1]].in_ring = True
                owner[bond] = closure
            elif owner[bond] != met:
                met = owner[bond]
                other = leader(m, met)
                m.system[max(mine, other)] = min(mine, other)
                mine = min(mine, other)

    m.most_fused = 0
    for closure in range(m.closure_count):
        m.system[closure] = mine = m.system[m.system[closure]]
        if mine == closure:
            size[mine], m.next_closure[mine] = 1, -1
        else:
            size[mine] += 1
            m.next_closure[closure] = m.next_closure[mine]
            m.next_closure[mine] = closure
        m.most_fused = max(m.most_fused, size[mine])
    if m.most_fused > MAX_FUSED:
        return fail(m, Problem.TOO_FUSED, MAX_FUSED)
    return Problem.NONE
