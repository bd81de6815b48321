"""The molecule record that both readers fill and every graph builder reads."""

cdef enum:
    MAX_CHARACTERS = 20000
    MAX_ATOMS = 2000
    MAX_RINGS = 500              # bonds - atoms + fragments
    MAX_FUSED = 150
    MAX_FUSED_FOR_RDKIT = 45
    MAX_RING_NODE = 12           # larger rings multiply, and are no nodes of the ring graph
    MAX_FUSING_RING = 24         # larger rings are aromatic only on their own
    # Buffer sizes. Hydrogens that the scanner cannot fold take room until RDKit has read them.
    ATOM_ROOM = 4000
    BOND_ROOM = 4500
    RING_ROOM = 1000
    MEMBER_ROOM = 34000
    ARC_ROOM = 40000

cpdef enum Problem:
    # Why a record has no molecule. problems.py words them.
    NONE = 0
    EMPTY
    STRAY_CHARACTER
    MISPLACED_CHARACTER
    UNKNOWN_ELEMENT
    BAD_BRACKET
    UNCLOSED_BRANCH
    UNCLOSED_RING
    REPEATED_BOND
    CUT_SHORT
    NO_HEAVY_ATOM
    VALENCE
    AROMATIC_OUTSIDE_RING
    NO_KEKULE_FORM
    REJECTED_BY_RDKIT
    NOT_TWO_ENDS
    UNJOINABLE_ENDS
    AMBIGUOUS_ENDS
    DESCRIBED                    # in words that come with it
    TOO_LONG
    TOO_MANY_ATOMS
    TOO_MANY_RINGS
    TOO_FUSED
    TOO_MANY_SYMMETRIC_RINGS
    DECLINED                     # never leaves the reader: RDKit is asked instead

cdef enum Order:
    UNWRITTEN = 0
    SINGLE = 1
    DOUBLE = 2
    TRIPLE = 3
    AROMATIC = 4
    DATIVE = 5                   # closes no ring
    UNUSUAL = 6

cdef struct Atom:
    unsigned char element        # 0 for *
    signed char charge
    unsigned char hydrogens
    unsigned char aromatic
    unsigned char bracketed      # its hydrogens are all written
    unsigned char radicals
    unsigned char in_ring        # of any size
    unsigned char donates        # dative bonds that start here
    unsigned char needs_double   # written in lower case, and owed a double bond
    short degree
    short valence                # bond orders, an aromatic one counting 1, without hydrogens
    short aromatic_bonds         # as written
    short first                  # half-bond, or -1
    short up                     # half-bond to its parent in the spanning forest, or -1
    short depth

cdef struct Arc:
    short start
    short end
    short bond

cdef struct Molecule:
    int detail                   # of the problem: a character, a ring number, an element, a limit
    bint unusual                 # holds something that only RDKit can judge
    bint has_forest              # `up`, `depth` and `closures` are set
    bint has_folded_hydrogens
    bint capped                  # had * ends
    int fragments
    int stars
    int ends[2]                  # the two * of a repeat unit, or -1
    # In a polymer's closed unit the last bond joins the ends, and the backbone's acyclic bonds
    # are counted and marked. A molecule has none, and its marks mean nothing.
    int backbone_bonds
    unsigned char in_backbone[BOND_ROOM]

    int atom_count
    Atom atoms[ATOM_ROOM]

    # Bond b is the half-bonds 2b and 2b + 1. Half-bond h leads from target[h ^ 1] to target[h].
    int bond_count
    short target[2 * BOND_ROOM]
    short following[2 * BOND_ROOM]
    unsigned char order[BOND_ROOM]
    unsigned char cyclic[BOND_ROOM]

    # Bonds outside the spanning forest. Those of one fused system form a chain.
    int closure_count
    short closures[BOND_ROOM]
    short system[MAX_RINGS]      # the first closure of each closure's system
    short next_closure[MAX_RINGS]
    int most_fused

    # Ring r holds ring_atoms[ring_start[r]:ring_start[r + 1]], and ring_bonds alike, in any order.
    int ring_count
    int ring_start[RING_ROOM + 1]
    short ring_atoms[MEMBER_ROOM]
    short ring_bonds[MEMBER_ROOM]

    # Rings of over MAX_FUSING_RING atoms can be exponentially many, so each family of them is kept
    # as arcs, ordered around the ring: every way from the first arc's start back to it is a ring.
    int family_count
    int family_start[RING_ROOM + 1]
    Arc arcs[ARC_ROOM]
    double rings_in_families


cdef inline void clear(Molecule* m) noexcept nogil:
    m.detail = m.atom_count = m.bond_count = m.closure_count = 0
    m.unusual = m.has_forest = m.has_folded_hydrogens = m.capped = False
    m.fragments = 1
    m.stars = m.backbone_bonds = 0
    m.ends[0] = m.ends[1] = -1


cdef inline Problem fail(Molecule* m, Problem problem, int detail) noexcept nogil:
    m.detail = detail
    return problem


cdef inline Atom* add_atom(Molecule* m, int element, bint aromatic) noexcept nogil:
    cdef Atom* atom = &m.atoms[m.atom_count]
    atom[0] = Atom(element, 0, 0, aromatic, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1, 0)
    m.atom_count += 1
    m.stars += element == 0
    return atom


cdef inline int add_bond(Molecule* m, int a, int b, int order) noexcept nogil:
    cdef int bond = m.bond_count
    cdef int weight = order if order <= TRIPLE else 1
    cdef Atom* start = &m.atoms[a]
    cdef Atom* end = &m.atoms[b]
    m.bond_count = bond + 1
    m.order[bond] = order
    m.cyclic[bond] = False
    m.target[2 * bond] = b
    m.target[2 * bond + 1] = a
    m.following[2 * bond] = start.first
    start.first = 2 * bond
    m.following[2 * bond + 1] = end.first    # in a polymer, `end` may be `start`
    end.first = 2 * bond + 1
    start.degree += 1
    end.degree += 1
    start.valence += weight
    end.valence += weight
    start.aromatic_bonds += order == AROMATIC
    end.aromatic_bonds += order == AROMATIC
    return bond


cdef inline int ring_size(const Molecule* m, int ring) noexcept nogil:
    return m.ring_start[ring + 1] - m.ring_start[ring]
