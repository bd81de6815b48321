"""From SMILES to the molecule record: natively where that is sure to match RDKit, else by it."""

from libc.stdlib cimport free, malloc
from libc.string cimport memcmp

from osc_featurize.rings.aromaticity cimport aromatize
from osc_featurize.molecule.elements cimport CARBON, HYDROGEN
from osc_featurize.rings.kekulize cimport Matching, kekulize, leaves_a_choice
from osc_featurize.molecule.record cimport (
    MAX_CHARACTERS, MAX_FUSED_FOR_RDKIT, MAX_RING_NODE, RING_ROOM, Atom, Order, Problem,
    add_atom, add_bond, clear, fail, ring_size,
)
from osc_featurize.rings.systems cimport find_ring_systems
from osc_featurize.rings.smallest cimport find_rings
from osc_featurize.smiles.polymer cimport close_chain, find_ends
from osc_featurize.smiles.scan cimport scan
from osc_featurize.molecule.valence cimport fill_valences

from osc_featurize.molecule.elements import SYMBOLS
from osc_featurize.molecule.problems import AMBIGUOUS_ENDS_MARK, Unreadable
from osc_featurize.molecule.structure import AtomRecord, Structure

STRUCTURE_FIELDS = ("$", "Sg:", "SgD:", "RG:", "LN:", "m:", "atomProp:")
"""The fields of CXSMILES that can stand for further atoms."""


cdef Problem perceive_rings(Molecule* m) noexcept nogil:
    return find_ring_systems(m) or find_rings(m)


cdef bint is_other_notation(const unsigned char* text, Py_ssize_t length) noexcept nogil:
    """Tells InChI, BigSMILES and SMILES with a CXSMILES part from plain SMILES."""
    while length and text[0] <= c' ':
        text, length = text + 1, length - 1
    while length and text[length - 1] <= c' ':
        length -= 1
    return 0 < length <= MAX_CHARACTERS and (
        text[0] == c'{' or text[length - 1] == c'|' or length > 6 and not memcmp(text, b"InChI=", 6)
    )


cdef void stand_in_for_ends(Molecule* m) noexcept nogil:
    """Gives ends on multiple bonds the elements that follow in the chain.

    Whether a ring is aromatic depends on the element at the end of its exocyclic double bond.
    """
    cdef int side
    cdef Atom* end
    if m.order[m.atoms[m.ends[0]].first >> 1] != Order.SINGLE:
        for side in range(2):
            end = &m.atoms[m.ends[side]]
            end.element = m.atoms[m.target[m.atoms[m.ends[1 - side]].first]].element
            end.bracketed = False


cdef Problem read_natively(
    Molecule* m, const unsigned char* text, Py_ssize_t length, Ends ends
) noexcept nogil:
    cdef Matching matching
    cdef Problem too_large, problem = scan(m, text, length)
    if problem:
        return problem
    if m.stars and ends != Ends.CAPPED:
        problem = find_ends(m)
        if not problem:
            stand_in_for_ends(m)
        elif ends == Ends.CLOSED:
            return problem
        else:
            m.ends[0] = m.ends[1] = -1
    problem = Problem.DECLINED if m.unusual else fill_valences(m)
    too_large = perceive_rings(m)
    if too_large:
        return too_large
    if not problem:
        problem = kekulize(m, &matching)
    if not problem:
        aromatize(m)
        if leaves_a_choice(m, &matching):
            problem = Problem.DECLINED
    if problem == Problem.DECLINED:    # RDKit lists every ring, and tries every set of fused ones
        if m.most_fused > MAX_FUSED_FOR_RDKIT:
            return fail(m, Problem.TOO_FUSED, MAX_FUSED_FOR_RDKIT)
        if m.rings_in_families > RING_ROOM:
            return fail(m, Problem.TOO_MANY_SYMMETRIC_RINGS, RING_ROOM)
    return problem


cdef Problem cap_ends(Molecule* m) noexcept nogil:
    """Turns the * ends into methyl groups, which is what the first feature families learnt."""
    cdef Atom* atom
    cdef int index
    for index in range(m.atom_count if m.stars else 0):
        atom = &m.atoms[index]
        if atom.element == 0 and atom.degree == 1 and not atom.charge:
            if m.order[atom.first >> 1] == Order.SINGLE:
                atom.element, atom.hydrogens, m.capped = CARBON, 3, True
    return Problem.NONE


cdef class Reader:
    """Reads one text at a time into the record that it owns, so it serves one thread."""

    def __cinit__(self):
        self.molecule = <Molecule*>malloc(sizeof(Molecule))
        if self.molecule == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.molecule)

    cdef int read(self, const unsigned char* text, Py_ssize_t length, Ends ends) except -1 nogil:
        """Fills the record and returns its Problem."""
        if is_other_notation(text, length):
            with gil:
                return self.read_notation(text, length, ends)
        return self.read_smiles(text, length, ends)

    cdef int read_smiles(
        self, const unsigned char* text, Py_ssize_t length, Ends ends
    ) except -1 nogil:
        cdef Molecule* m = self.molecule
        cdef int side, problem = read_natively(m, text, length, ends)
        self.native = problem != Problem.DECLINED
        if not self.native:
            with gil:
                problem = self.read_by_rdkit(text, length)
        if problem:
            return problem
        if m.stars == m.atom_count:
            return Problem.NO_HEAVY_ATOM
        if ends == Ends.CAPPED:
            return cap_ends(m)
        if m.ends[0] < 0:
            return Problem.NONE
        if ends == Ends.CLOSED:
            return close_chain(m, &self.chain)
        for side in range(2):
            m.atoms[m.ends[side]].element = m.atoms[m.ends[side]].hydrogens = 0
        return Problem.NONE

    cdef int read_notation(self, const unsigned char* text, Py_ssize_t length, Ends ends) except -1:
        cdef str given = text[:length].decode(errors="replace").strip()
        cdef bytes plain
        self.native = True
        if given.endswith(AMBIGUOUS_ENDS_MARK):
            return fail(self.molecule, Problem.AMBIGUOUS_ENDS, 0)
        if given.endswith("|") and not any(field in given for field in STRUCTURE_FIELDS):
            return self.read_smiles(text, length, ends)
        from osc_featurize.smiles.notations import plain_smiles    # slow to import, seldom needed

        try:
            plain = plain_smiles(given).encode()
        except Unreadable as error:
            self.native, self.message = False, str(error)
            return fail(self.molecule, error.problem, error.detail)
        problem = self.read_smiles(plain, len(plain), ends)
        self.native = False
        return problem

    cdef int read_by_rdkit(self, const unsigned char* text, Py_ssize_t length) except -1:
        from osc_featurize.smiles.rdkit_reader import read_with_rdkit    # slow to import

        cdef Molecule* m = self.molecule
        cdef Atom* atom
        cdef Problem problem
        ends = [end for end in m.ends if end >= 0]
        stand_ins = [SYMBOLS[m.atoms[end].element] for end in ends if m.atoms[end].element]
        # RDKit's reader leaves out the hydrogen atoms that the scanner kept.
        ends = [
            sum([m.atoms[index].element != HYDROGEN for index in range(end)]) for end in ends
        ]
        try:
            atoms, bonds, loose_fragments = read_with_rdkit(text[:length].strip(), stand_ins)
        except Unreadable as error:
            return fail(m, error.problem, error.detail)
        clear(m)
        for record in atoms:    # no more than the scanner had room for
            atom = add_atom(m, record.element, record.aromatic)
            atom.charge = max(-127, min(record.charge, 127))
            atom.hydrogens = min(record.hydrogens, 255)
            atom.radicals = min(record.radicals, 255)
        for start, end, order in bonds:
            add_bond(m, start, end, order)
        if ends:
            if ends[1] >= m.atom_count:
                return Problem.UNJOINABLE_ENDS
            m.ends = ends
        problem = perceive_rings(m)
        m.fragments += loose_fragments
        return problem

    cdef read_or_raise(self, str smiles, Ends ends):
        cdef bytes text = smiles.encode(errors="surrogatepass")
        cdef int problem = self.read(text, len(text), ends)
        if problem == Problem.DESCRIBED:
            raise Unreadable.saying(self.message)
        if problem:
            raise Unreadable(problem, self.molecule.detail)

    def unit_atoms(self, str smiles):
        """Return, for each heavy atom as written, its number in a batch's molecule, or -1 for *.

        Where several units of a polymer are written, an atom of each stands for the same one.
        """
        cdef Chain* chain = &self.chain
        self.read_or_raise(smiles, Ends.CLOSED)
        if not self.molecule.backbone_bonds:
            return list(range(self.molecule.atom_count))
        numbers = [chain.in_unit[atom] for atom in range(chain.written_atoms)]
        alike = {}    # the atoms of each colour in each block
        for atom in range(chain.written_atoms):
            alike.setdefault((chain.block[atom], chain.colour[atom]), []).append(atom)
        for (block, colour), atoms in alike.items():
            if chain.period < block <= chain.blocks:
                for atom, twin in zip(atoms, alike[(block - 1) % chain.period + 1, colour]):
                    numbers[atom] = chain.in_unit[twin]
        return numbers

    def structure(self, str smiles, str ends="capped"):
        """Return one molecule as Python objects, or raise Unreadable.

        A repeat unit's `ends` are "capped" with methyl, "closed" into the smallest unit with the
        closing bond last, or "kept" as atoms of element 0.
        """
        cdef Molecule* m = self.molecule
        cdef Atom* atom
        cdef int index
        self.read_or_raise(smiles, <Ends><int>("capped", "closed", "kept").index(ends))
        atoms, bonds, rings = [], [], []
        for index in range(m.atom_count):
            atom = &m.atoms[index]
            atoms.append(AtomRecord(
                atom.element, atom.charge, atom.hydrogens, bool(atom.aromatic), atom.radicals
            ))
        for index in range(m.bond_count):
            bonds.append((m.target[2 * index + 1], m.target[2 * index], m.order[index]))
        for index in range(m.ring_count):
            if ring_size(m, index) <= MAX_RING_NODE:
                rings.append(frozenset(
                    [m.ring_atoms[k] for k in range(m.ring_start[index], m.ring_start[index + 1])]
                ))
        return Structure(atoms, bonds, rings)
