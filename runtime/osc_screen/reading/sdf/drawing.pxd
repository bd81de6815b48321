"""The atoms and bonds of one molfile, which its reader, stereochemistry and writer share.

Each step returns False for a molfile that it declines, which RDKit then reads.
"""

cdef enum:
    MAX_ATOMS = 999
    MAX_BONDS = 1200
    MAX_DEGREE = 4

    HYDROGEN = 1
    CARBON = 6
    NITROGEN = 7
    SILICON = 14

cdef struct Atom:
    float position[3]
    int element
    int charge
    int stated_valence    # 0 if the file states none
    int hydrogens         # those drawn and those implied
    int degree            # drawn hydrogen atoms count
    int bonds[MAX_DEGREE]
    int neighbours[MAX_DEGREE]
    bint is_stereocentre

cdef struct Bond:
    int start
    int end
    int order
    bint is_crossed    # a double bond that may be cis or trans
    int slope          # from start to end: 1 for /, -1 for \, and 0 if no double bond needs one
    bint shows_slope

cdef struct Drawing:
    int atom_count
    int bond_count
    Atom atoms[MAX_ATOMS]
    Bond bonds[MAX_BONDS]
