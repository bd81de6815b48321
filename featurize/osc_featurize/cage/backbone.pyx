"""Features of a precursor's backbone, the shortest paths between its reacting atoms, or sites.

Whether a cage holds its shape depends above all on how long, how floppy and how bent these paths
are, which a few rounds of message passing cannot see. Each number is a share of a total for the
molecule, placed on the atoms that cause it, so that summing over atoms gives the total.
"""

from libc.math cimport log
from libc.string cimport memset

from osc_featurize.molecule.elements cimport CARBON, NITROGEN, OXYGEN
from osc_featurize.molecule.record cimport MAX_ATOMS, Atom, Order

SITE_FEATURE = LOG_LENGTH
"""The column that is positive on the sites alone."""

cdef enum:
    # Along a path, averaged over the paths.
    BONDS = 0
    ROTATABLE = 1
    FREELY_ROTATABLE = 2     # not between two unsaturated atoms, nor an amide's
    CYCLIC = 3
    AROMATIC = 4
    CROSSINGS = 5            # of rings by 1, 2, 3 and more bonds: ortho, meta, para
    CHAIN_SP3 = 9
    RING_SP3 = 10
    QUATERNARY = 11
    UNBRANCHED = 12
    HETEROATOMS = 13
    # On the sites.
    LOG_LENGTH = 14
    SHORT = 15               # paths of at most 3, 4, 5 and 7 bonds
    UNEQUAL = 19             # longest path less shortest
    # On any atom.
    CROWDING = 20            # sites 2, 3 and 4 bonds away
    SIDE = 23                # 1, 2, 3 and more bonds from the backbone
    SIDE_ROTATABLE = 27
    DONOR = 28
    ACCEPTOR = 29
    AROMATIC_ATOM = 30
    ATOM = 31
    FAR = 0x7F7F

cdef int SHORT_LIMITS[4]
SHORT_LIMITS = (3, 4, 5, 7)


cdef void spread(const Molecule* m, short* distance) noexcept nogil:
    """Fill in distances from the atoms that have distance 0; the others start at FAR."""
    cdef short queue[MAX_ATOMS]
    cdef int atom, half, head = 0, tail = 0
    for atom in range(m.atom_count):
        if distance[atom] == 0:
            queue[tail] = atom
            tail += 1
    while head < tail:
        atom = queue[head]
        head += 1
        half = m.atoms[atom].first
        while half >= 0:
            if distance[m.target[half]] == FAR:
                distance[m.target[half]] = distance[atom] + 1
                queue[tail] = m.target[half]
                tail += 1
            half = m.following[half]


cdef inline bint is_unsaturated(const Atom* atom) noexcept nogil:
    return atom.element == CARBON and atom.degree + atom.hydrogens < 4


cdef inline bint is_rotatable(const Molecule* m, int bond) noexcept nogil:
    return m.order[bond] == Order.SINGLE and not m.cyclic[bond]


cdef void describe_path(
    const Molecule* m, const short* from_a, const short* from_b, int length, float weight,
    float* features,
) noexcept nogil:
    """Where several shortest paths run side by side, their atoms and bonds share each step."""
    cdef short atoms_at[MAX_ATOMS]
    cdef short bonds_at[MAX_ATOMS]
    cdef short crossing[MAX_ATOMS]    # how many bonds long the passage through this step's rings is
    cdef const Atom* atom
    cdef const Atom* other
    cdef float* row
    cdef float share
    cdef int index, half, bond, step, end, side
    memset(atoms_at, 0, (length + 1) * sizeof(short))
    memset(bonds_at, 0, (length + 1) * sizeof(short))
    memset(crossing, 0, (length + 1) * sizeof(short))
    for index in range(m.atom_count):
        if from_a[index] + from_b[index] == length:
            atoms_at[from_a[index]] += 1
    for half in range(2 * m.bond_count):
        step = from_a[m.target[half ^ 1]]
        if step + 1 + from_b[m.target[half]] == length:
            bonds_at[step] += 1
            crossing[step] = m.cyclic[half >> 1]
    step = 0
    while step < length:
        end = step
        while crossing[end]:
            end += 1
        for index in range(step, end):
            crossing[index] = end - step
        step = end + 1

    for half in range(2 * m.bond_count):
        bond, step = half >> 1, from_a[m.target[half ^ 1]]
        if step + 1 + from_b[m.target[half]] != length:
            continue
        share = weight / bonds_at[step] / 2
        atom = &m.atoms[m.target[half]]
        other = &m.atoms[m.target[half ^ 1]]
        for side in range(2):
            row = features + m.target[half ^ side] * BACKBONE_FEATURES
            row[BONDS] += share
            row[ROTATABLE] += share * is_rotatable(m, bond)
            row[FREELY_ROTATABLE] += share * (
                is_rotatable(m, bond) and not (
                    is_unsaturated(atom) and (is_unsaturated(other) or other.element != CARBON)
                    or is_unsaturated(other) and atom.element != CARBON
                )
            )
            row[AROMATIC] += share * (m.order[bond] == Order.AROMATIC)
            if crossing[step]:
                row[CYCLIC] += share
                row[CROSSINGS + min(crossing[step], 4) - 1] += share / crossing[step]
    for index in range(m.atom_count):
        if from_a[index] + from_b[index] == length:
            atom = &m.atoms[index]
            row = features + index * BACKBONE_FEATURES
            share = weight / atoms_at[from_a[index]]
            if atom.degree + atom.hydrogens == 4:
                row[RING_SP3 if atom.in_ring else CHAIN_SP3] += share
            row[QUATERNARY] += share * (atom.degree == 4)
            row[UNBRANCHED] += share * (atom.degree == 2 and not atom.in_ring)
            row[HETEROATOMS] += share * (atom.element != CARBON)


cdef void describe_backbone(
    const Molecule* m, const int* sites, int site_count, float* features
) noexcept nogil:
    """Describe the paths between at most three sites. `features` must be all zero."""
    cdef short distance[3][MAX_ATOMS]
    cdef short from_backbone[MAX_ATOMS]
    cdef const Atom* atom
    cdef float* row
    cdef float weight = 1.0 / 3 if site_count == 3 else 1.0
    cdef int a, b, side, index, length, longest = 0, shortest = FAR
    memset(from_backbone, 0x7F, m.atom_count * sizeof(short))
    for a in range(site_count):
        memset(distance[a], 0x7F, m.atom_count * sizeof(short))
        distance[a][sites[a]] = 0
        spread(m, distance[a])
        for b in range(a):
            length = distance[a][sites[b]]
            if length == FAR:
                continue
            longest, shortest = max(longest, length), min(shortest, length)
            describe_path(m, distance[a], distance[b], length, weight, features)
            for index in range(m.atom_count):
                if distance[a][index] + distance[b][index] == length:
                    from_backbone[index] = 0
            for side in range(2):
                row = features + sites[b if side else a] * BACKBONE_FEATURES
                row[LOG_LENGTH] += weight / 2 * log(length)
                for index in range(4):
                    row[SHORT + index] += weight / 2 * (length <= SHORT_LIMITS[index])
    for a in range(site_count):
        features[sites[a] * BACKBONE_FEATURES + UNEQUAL] = max(longest - shortest, 0) / 3.0
    spread(m, from_backbone)

    for index in range(m.atom_count):
        atom = &m.atoms[index]
        row = features + index * BACKBONE_FEATURES
        for a in range(site_count):
            if 2 <= distance[a][index] <= 4:
                row[CROWDING + distance[a][index] - 2] += 1.0 / site_count
        if from_backbone[index]:
            row[SIDE + min(from_backbone[index], 4) - 1] = 1
            row[SIDE_ROTATABLE] = not atom.in_ring and atom.degree > 1
        row[ACCEPTOR] = atom.element == NITROGEN or atom.element == OXYGEN
        row[DONOR] = row[ACCEPTOR] * (atom.hydrogens > 0)
        row[AROMATIC_ATOM] = atom.aromatic
        row[ATOM] = 1
