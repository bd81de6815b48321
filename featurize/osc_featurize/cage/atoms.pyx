"""The atom features of the cage paper (Yuan et al., 2022)."""

from osc_featurize.molecule.elements cimport NITROGEN
from osc_featurize.molecule.record cimport Atom, Order
from osc_featurize.molecule.valence cimport usual_valence

from osc_featurize.molecule.elements import SYMBOLS

cdef enum:    # where each one-hot starts
    ELEMENT = 0
    DEGREE = 11
    EXPLICIT_VALENCE = 17
    IMPLICIT_VALENCE = 23
    AROMATIC = 29
    OWN = 30

_ELEMENTS = "Cl Si C B O Br F S N H".split()
cdef unsigned char ELEMENT_SLOT[119]
for number, symbol in enumerate(SYMBOLS):
    ELEMENT_SLOT[number] = _ELEMENTS.index(symbol) if symbol in _ELEMENTS else len(_ELEMENTS)

BOND_ORDERS = (0.0, 1.0, 2.0, 3.0, 1.5, 1.0)
"""These follow the bond kinds of the tensors, in which 0 is an empty slot."""
cdef float WEIGHT[7]
WEIGHT = (*BOND_ORDERS, 1.0)


cdef inline int slot(int value, int lowest) noexcept nogil:
    """Return a value's place among six. A value that is not listed takes the last."""
    return value - lowest if 0 <= value - lowest < 6 else 5


cdef void describe_alone(const Molecule* m, const Atom* atom, float* row) noexcept nogil:
    # The paper's valences are RDKit's, which depend on spelling. These are the usual spelling's.
    cdef int written = atom.hydrogens if atom.aromatic and atom.element == NITROGEN else 0
    cdef int half = atom.first, aromatic_bonds = 0, valence = written
    while half >= 0:
        aromatic_bonds += m.order[half >> 1] == Order.AROMATIC
        valence += <int>WEIGHT[m.order[half >> 1]]
        half = m.following[half]
    if aromatic_bonds:    # does one of them stand for a double bond?
        valence += valence + atom.hydrogens - written < usual_valence(atom)
    row[ELEMENT + ELEMENT_SLOT[atom.element]] = 1
    row[DEGREE + slot(atom.degree, 0)] = 1
    row[EXPLICIT_VALENCE + slot(valence, 1)] = 1
    row[IMPLICIT_VALENCE + slot(atom.hydrogens - written, 0)] = 1
    row[AROMATIC] = atom.aromatic


cdef void append_neighbours(const Molecule* m, float* features, int known) noexcept nogil:
    """Append A X to the first `known` columns X, each row scaled from 0 to 1."""
    cdef float* row
    cdef const float* other
    cdef float low, high
    cdef int atom, half, column
    for atom in range(m.atom_count):
        row = features + atom * CAGE_FEATURES + known
        half = m.atoms[atom].first
        while half >= 0:
            other = features + m.target[half] * CAGE_FEATURES
            for column in range(known):
                row[column] += WEIGHT[m.order[half >> 1]] * other[column]
            half = m.following[half]
        low = high = row[0]
        for column in range(known):
            low, high = min(low, row[column]), max(high, row[column])
        if high > low:
            for column in range(known):
                row[column] = (row[column] - low) / (high - low)


cdef void describe_atoms(const Molecule* m, float* features) noexcept nogil:
    """Fill in each atom's features. `features` is [atoms, CAGE_FEATURES] and all zero."""
    cdef int atom
    for atom in range(m.atom_count):
        describe_alone(m, &m.atoms[atom], features + atom * CAGE_FEATURES)
    append_neighbours(m, features, OWN)
    append_neighbours(m, features, 2 * OWN)
