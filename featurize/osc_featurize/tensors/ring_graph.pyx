"""The ring level of a batch: a node for each small ring, and the links between them."""

cimport cython
from libc.string cimport memset

from osc_featurize.tensors.conjugation cimport ring_class
from osc_featurize.tensors.descriptors cimport (
    CHAIN_BONDS, CHAIN_ELEMENTS, LINK_CLASS, RING_AROMATIC_BONDS, RING_CLASS, RING_DEGREE,
    RING_DOUBLE_BONDS, RING_ELEMENTS, RING_HYDROGENS, RING_SIZE, SHARED_ELEMENTS,
    RING_CONJUGATION, count_up, one, ring_size_field,
)
from osc_featurize.molecule.record cimport Atom, Order, ring_size

from osc_featurize.tensors.conjugation import ring_conjugation
from osc_featurize.tensors.descriptors import link_features, ring_features

cdef struct Step:
    int half
    int along         # backbone bonds passed before this bond
    uint64_t chain    # before this bond

cdef struct Overlap:
    int ring          # the ring in hand, if the rest is about it
    int link
    int atoms
    uint64_t shared


cdef int drop_side_chains(const Molecule* m, short* bonds, int count, short* degrees) noexcept nogil:
    """Remove most of the bonds that lead to no ring from a list, and return how many are left.

    A chain is written from its tip inwards or the other way, so one pass in each direction peels
    it off. `degrees` become those of what is left, and stay 1 for the atoms that were removed.
    """
    cdef int atom, index, bond, is_tip, first = count, kept = 0
    for atom in range(m.atom_count):
        degrees[atom] = m.atoms[atom].degree
    for index in range(count - 1, -1, -1):
        bonds[first - 1] = bond = bonds[index]
        is_tip = degrees[m.target[2 * bond]] == 1
        degrees[m.target[2 * bond + 1]] -= is_tip
        first -= 1 - is_tip
    for index in range(first, count):
        bonds[kept] = bond = bonds[index]
        is_tip = degrees[m.target[2 * bond + 1]] == 1
        degrees[m.target[2 * bond]] -= is_tip
        kept += 1 - is_tip
    return kept


@cython.final
cdef class RingGraph:
    """This collects the rings and links of a batch, molecule by molecule."""

    def __cinit__(self):
        self.ring_types, self.link_types = Numbering(), Numbering()
        self.ring_type, self.ring_atoms, self.ring_links = Table(), Table(), Table()
        self.ring_molecule, self.molecule_rings = Table(), Table()
        self.link_type, self.link_atoms = Table(), Table()
        self.link_source, self.link_target = Table(), Table()

    cdef void select(self, const Molecule* m) noexcept nogil:
        """Picks the molecule's ring nodes, and lists each atom's."""
        cdef int ring, member, atom, field, count = 0, memberships = 0
        memset(self.ring_counts, 0, m.atom_count * sizeof(uint64_t))
        memset(self.first, 0xFF, m.atom_count * sizeof(short))
        for ring in range(m.ring_count):
            if ring_size(m, ring) > MAX_RING_NODE:
                continue
            field = ring_size_field(ring_size(m, ring))
            for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
                atom = m.ring_atoms[member]
                self.ring_counts[atom] = count_up(self.ring_counts[atom], field)
                self.memberships[memberships] = Membership(count, self.first[atom])
                self.first[atom] = memberships
                memberships += 1
            self.source[count], self.degree[count] = ring, 0
            count += 1
        self.count = count

    cdef int add_link(self, int source, int target) except -1 nogil:
        cdef int link = self.links
        self.links += 1
        self.link_source.put(0, link, self.rings + source)
        self.link_target.put(0, link, self.rings + target)
        self.ring_links.put(self.degree[target], self.rings + target, link + 1)
        self.degree[target] += 1
        return link

    cdef int link_fused(self, const Molecule* m) except -1 nogil:
        """Links each ring with the later ones that share atoms with it, in both directions."""
        cdef Overlap overlaps[RING_ROOM]
        cdef short met[RING_ROOM]
        cdef Overlap* overlap
        cdef int ring, source, other, member, atom, entry, count, kind
        for ring in range(self.count):
            overlaps[ring].ring = -1
        for ring in range(self.count - 1):
            count, source = 0, self.source[ring]
            for member in range(m.ring_start[source], m.ring_start[source + 1]):
                atom = m.ring_atoms[member]
                entry = self.first[atom]
                while self.memberships[entry].ring > ring:
                    other = self.memberships[entry].ring
                    entry = self.memberships[entry].following
                    overlap = &overlaps[other]
                    if overlap.ring != ring:
                        overlap[0] = Overlap(ring, self.add_link(ring, other), 0, 0)
                        self.add_link(other, ring)
                        met[count] = other
                        count += 1
                    self.link_atoms.put(overlap.atoms, overlap.link, self.nodes[atom] + 1)
                    self.link_atoms.put(overlap.atoms, overlap.link + 1, self.nodes[atom] + 1)
                    overlap.atoms += 1
                    overlap.shared += one(SHARED_ELEMENTS + LINK_CLASS[m.atoms[atom].element])
            for other in range(count):
                overlap = &overlaps[met[other]]
                kind = self.link_types.number(overlap.shared)
                self.link_type.put(0, overlap.link, kind)
                self.link_type.put(0, overlap.link + 1, kind)
        return 0

    cdef int link_across(self, int start, int end, uint64_t chain) except -1 nogil:
        """Links, in this direction, the rings of two atoms that a chain joins."""
        cdef int link, other, entry = self.first[start]
        while entry >= 0:
            other = self.first[end]
            while other >= 0:
                link = self.add_link(self.memberships[entry].ring, self.memberships[other].ring)
                self.link_type.put(0, link, self.link_types.number(chain))
                self.link_atoms.put(0, link, self.nodes[start] + 1)
                other = self.memberships[other].following
            entry = self.memberships[entry].following
        return 0

    cdef int link_chains(self, const Molecule* m) except -1 nogil:
        """Follows the acyclic bonds out of each ring atom, as far as the next ring atoms.

        Dative bonds are no part of a chain: they close no ring, so one could lead in a circle.
        A backbone without rings is a circle too, and is followed for one unit in each direction.
        """
        cdef Step steps[2 * MAX_ATOMS]
        cdef short degrees[MAX_ATOMS]
        cdef short acyclic[MAX_ATOMS]
        cdef short exits[2 * MAX_ATOMS]
        cdef const Atom* reached
        cdef int bond, half, start, pending, onward, index, along, chain_bonds = 0, count = 0
        cdef uint64_t chain
        for bond in range(m.bond_count):
            acyclic[chain_bonds] = bond
            chain_bonds += (m.cyclic[bond] == 0) & (m.order[bond] != Order.DATIVE)
        chain_bonds = drop_side_chains(m, acyclic, chain_bonds, degrees)
        for index in range(2 * chain_bonds):
            exits[count] = half = 2 * acyclic[index >> 1] + (index & 1)
            count += self.first[m.target[half ^ 1]] >= 0
        for index in range(count):
            start = m.target[exits[index] ^ 1]
            steps[0], pending = Step(exits[index], 0, 0), 1
            while pending:
                pending -= 1
                half, along = steps[pending].half, steps[pending].along
                if m.backbone_bonds and m.in_backbone[half >> 1]:
                    along += 1
                    if along > m.backbone_bonds:
                        continue
                chain = count_up(steps[pending].chain, CHAIN_BONDS + min(m.order[half >> 1], 4) - 1)
                reached = &m.atoms[m.target[half]]
                if reached.in_ring:
                    self.link_across(start, m.target[half], chain)
                    continue
                chain = count_up(chain, CHAIN_ELEMENTS + LINK_CLASS[reached.element])
                onward = reached.first
                while onward >= 0:
                    steps[pending] = Step(onward, along, chain)
                    pending += (
                        (onward != half ^ 1) & (m.order[onward >> 1] != Order.DATIVE)
                        & (degrees[m.target[onward]] > 1)
                    )
                    onward = m.following[onward]
        return 0

    cdef int add(self, const Molecule* m, int row, const int32_t* nodes) except -1 nogil:
        """Adds the selected rings as those of molecule `row`."""
        cdef int ring, slot, start, size, atom, order, hydrogens
        cdef int32_t* members
        cdef uint64_t key
        self.nodes = nodes
        self.link_fused(m)
        self.link_chains(m)
        for ring in range(self.count):
            start, size = m.ring_start[self.source[ring]], ring_size(m, self.source[ring])
            key = size * one(RING_SIZE) + min(self.degree[ring], 15) * one(RING_DEGREE)
            hydrogens = 0
            members = self.ring_atoms.claim(size, self.rings + ring, 1)
            for slot in range(size):
                atom, order = m.ring_atoms[start + slot], m.order[m.ring_bonds[start + slot]]
                members[slot * self.ring_atoms.room] = nodes[atom] + 1
                hydrogens += m.atoms[atom].hydrogens
                key += (
                    one(RING_ELEMENTS + RING_CLASS[m.atoms[atom].element])
                    + (order == Order.DOUBLE) * one(RING_DOUBLE_BONDS)
                    + (order == Order.AROMATIC) * one(RING_AROMATIC_BONDS)
                )
            key += min(hydrogens, 15) * one(RING_HYDROGENS)
            if self.conjugation:
                key += ring_class(m, self.conjugation, self.source[ring]) * one(RING_CONJUGATION)
            self.ring_type.put(0, self.rings + ring, self.ring_types.number(key))
            self.ring_molecule.put(0, self.rings + ring, row)
            self.molecule_rings.put(ring, row, self.rings + ring + 1)
        self.rings += self.count
        return 0

    cdef take(self, dict tensors, int molecules):
        types = self.ring_types.take()
        if self.conjugation:
            tensors["ring_conjugation"] = ring_conjugation(types)
        tensors.update(
            ring_types=ring_features(types),
            ring_type=self.ring_type.take_vector(self.rings),
            ring_atoms=self.ring_atoms.take(self.rings),
            ring_links=self.ring_links.take(self.rings),
            ring_molecule=self.ring_molecule.take_vector(self.rings),
            link_types=link_features(self.link_types.take()),
            link_type=self.link_type.take_vector(self.links),
            link_source=self.link_source.take_vector(self.links),
            link_target=self.link_target.take_vector(self.links),
            link_atoms=self.link_atoms.take(self.links),
            molecule_rings=self.molecule_rings.take(molecules),
        )
        self.rings = self.links = 0
