"""Adds the cage family's features to the tensors that every family has."""

from libcpp.vector cimport vector

from osc_featurize.cage.atoms cimport CAGE_FEATURES, describe_atoms
from osc_featurize.cage.backbone cimport BACKBONE_FEATURES, describe_backbone
from osc_featurize.cage.reacting_groups cimport GROUP_KINDS, choose_group, reacting_group
from osc_featurize.molecule.record cimport Molecule
from osc_featurize.tensors.builder cimport Builder
from osc_featurize.tensors.tables cimport take_matrix


cdef class CageBuilder(Builder):
    """This builder adds the cage paper's atom features, the reacting groups and their paths."""

    cdef vector[float] cage_features, backbone_features, reacting_groups

    def __cinit__(self, bint merge):
        if merge:
            raise ValueError("cage features differ between atoms that merging would join")

    cdef int add(self, const Molecule* m, int row) except -1 nogil:
        cdef int sites[GROUP_KINDS][3]
        cdef int atom, group, chosen
        cdef size_t first = self.atoms
        cdef float* counts
        Builder.add(self, m, row)
        self.cage_features.resize(<size_t>self.atoms * CAGE_FEATURES)
        self.backbone_features.resize(<size_t>self.atoms * BACKBONE_FEATURES)
        self.reacting_groups.resize((row + 1) * GROUP_KINDS)
        describe_atoms(m, &self.cage_features[first * CAGE_FEATURES])

        counts = &self.reacting_groups[row * GROUP_KINDS]
        for atom in range(m.atom_count):
            group = reacting_group(m, atom)
            if group >= 0:
                if counts[group] < 3:
                    sites[group][<int>counts[group]] = atom
                counts[group] += 1
        chosen = choose_group(counts)
        describe_backbone(
            m,
            sites[max(chosen, 0)],
            <int>counts[chosen] if chosen >= 0 else 0,
            &self.backbone_features[first * BACKBONE_FEATURES],
        )
        return 0

    cdef tuple take(self, int molecules):
        atoms = self.atoms
        tensors, keys = Builder.take(self, molecules)
        tensors.update(
            cage_features=take_matrix(self.cage_features, atoms, CAGE_FEATURES),
            backbone_features=take_matrix(self.backbone_features, atoms, BACKBONE_FEATURES),
            reacting_groups=take_matrix(self.reacting_groups, molecules, GROUP_KINDS),
        )
        return tensors, keys
