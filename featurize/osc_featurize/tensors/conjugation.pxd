from osc_featurize.molecule.record cimport MAX_ATOMS, Molecule


cdef enum:
    INFINITE = 30000    # the size of a system that runs along a polymer's backbone
    MOLECULE_FEATURES = 11


cdef struct Conjugation:
    short system[MAX_ATOMS]    # the atom that stands for each atom's pi system, or -1
    short size[MAX_ATOMS]      # of each atom's pi system, or 0
    signed char electrons[MAX_ATOMS]    # that each atom gives to its system
    int largest                # the main systems are those of this size
    int second                 # the next size
    int main_atoms             # in the main systems; for a polymer, in one unit
    int pi_atoms
    int chain_atoms            # saturated and acyclic, with at least two heavy neighbours
    int branches
    int chain_heteroatoms
    int saturated_ring_atoms


cdef void find_conjugation(const Molecule* m, Conjugation* found) noexcept nogil
cdef void describe_molecule(const Conjugation* found, float* features) noexcept nogil
cdef int ring_class(const Molecule* m, const Conjugation* found, int ring) noexcept nogil
