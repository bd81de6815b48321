"""Applies domains' rules to molecules, without the GIL. domain.py says what the limits mean."""

cimport cython
from libc.stdint cimport int8_t, int32_t

from osc_featurize.tensors.builder cimport Facts
from osc_featurize.tensors.tables cimport address_of
from osc_screen.model.atom_tally cimport MOST_DOMAINS, Tally

import numpy as np

from osc_featurize.tensors import batch as batch_module
from osc_screen.model.atom_tally import AtomTally
from osc_screen.model.reasons import Reason

cdef struct Limits:
    double min_atoms, max_atoms, max_fragments, min_pi_system, largest_bare_system
    double max_novelty, max_role_swap_score, min_chain_share, min_polymer_chain_share, role_bias
    bint radicals, polymers, molecules, broken_backbones, has_role, has_other_role

cdef struct Codes:    # each Reason's code, to which a detail may be added
    int32_t FAR, INSOLUBLE, SIZE, ROLE, BROKEN_BACKBONE, CONJUGATION, NO_POLYMER, POLYMER, RADICAL
    int32_t FRAGMENTS

cdef Codes CODE = {reason.name: reason.code() for reason in Reason}
cdef int ENDLESS = batch_module.ENDLESS


cdef Limits limits_of(domain):
    return Limits(
        min_atoms=domain.min_atoms,
        max_atoms=domain.max_atoms,
        max_fragments=domain.max_fragments,
        min_pi_system=domain.min_pi_system,
        largest_bare_system=domain.largest_bare_system,
        max_novelty=domain.max_novelty,
        max_role_swap_score=domain.max_role_swap_score,
        min_chain_share=domain.min_chain_share,
        min_polymer_chain_share=max(domain.min_chain_share, domain.min_polymer_chain_share),
        role_bias=domain.role.bias if domain.role else 0.0,
        radicals=domain.radicals,
        polymers=domain.polymers,
        molecules=domain.molecules,
        broken_backbones=domain.broken_backbones,
        has_role=domain.role is not None,
        has_other_role=bool(domain.other_role_keys),
    )


cdef int32_t judge(
    const Limits* limits, const Facts* facts, const Tally* tally, int domain
) noexcept nogil:
    """Return the code of the gravest rule that a molecule breaks, or 0."""
    cdef int32_t code = tally.code[domain], system = facts.pi_system
    cdef double atoms = max(facts.atoms, 1), conjugated = max(facts.conjugated_atoms, 1)
    cdef double novelty = tally.novel[domain] / atoms
    cdef double role_swap_score = novelty - tally.novel_to_other_role[domain] / atoms
    cdef double share = limits.min_polymer_chain_share if facts.polymer else limits.min_chain_share
    cdef bint has_few_chains = facts.chain_atoms < share * facts.conjugated_atoms
    if novelty > limits.max_novelty:
        code = max(code, CODE.FAR)
    if has_few_chains and system > limits.largest_bare_system and not facts.fullerene:
        code = max(code, CODE.INSOLUBLE)
    if not limits.min_atoms <= facts.atoms <= limits.max_atoms:
        code = max(code, CODE.SIZE | facts.atoms)
    if limits.has_role and tally.role_weight[domain] / conjugated + limits.role_bias < 0:
        code = max(code, CODE.ROLE)
    if limits.has_other_role and role_swap_score > limits.max_role_swap_score:
        code = max(code, CODE.ROLE)
    if facts.polymer and system < ENDLESS and not limits.broken_backbones:
        code = max(code, CODE.BROKEN_BACKBONE)
    if system < limits.min_pi_system:
        code = max(code, CODE.CONJUGATION | system)
    if not facts.polymer and not limits.molecules:
        code = max(code, CODE.NO_POLYMER)
    if facts.polymer and not limits.polymers:
        code = max(code, CODE.POLYMER)
    if facts.radical and not limits.radicals:
        code = max(code, CODE.RADICAL)
    if facts.fragments > limits.max_fragments:
        code = max(code, CODE.FRAGMENTS)
    return code


@cython.final
cdef class DomainCheck:
    """Checks a batch against up to four domains in little more time than against one."""

    cdef int count
    cdef object atom_tally
    cdef Limits limits[MOST_DOMAINS]

    def __init__(self, domains):
        self.count = len(domains)
        self.atom_tally = AtomTally([domain.atom_rules() for domain in domains])
        for number, domain in enumerate(domains):
            self.limits[number] = limits_of(domain)

    def codes(self, batch):
        """Return what `Domain.check` gives for each domain, as [domains, molecules]."""
        cdef Py_ssize_t domain, row, rows = len(batch)
        codes, counted = np.empty((self.count, rows), np.int32), self.atom_tally.count(batch)
        cdef int32_t* out = <int32_t*>address_of(codes)
        cdef const Tally* tallies = <const Tally*>address_of(counted)
        cdef const Facts* facts = <const Facts*>address_of(batch.facts)
        assert batch.facts.itemsize == sizeof(Facts)
        with nogil:
            for domain in range(self.count):
                for row in range(rows):
                    out[domain * rows + row] = judge(
                        &self.limits[domain], facts + row, tallies + row, domain
                    )
        return codes

    def first_to_vouch(self, batch):
        """Return each molecule's first domain that has it, or -1; and if none, the last one's code.

        A row without a molecule is in no domain.
        """
        codes = self.codes(batch)
        firsts = np.empty(len(batch), np.int8)
        cdef int32_t* code = <int32_t*>address_of(codes)
        cdef int8_t* first = <int8_t*>address_of(firsts)
        cdef const Facts* facts = <const Facts*>address_of(batch.facts)
        cdef Py_ssize_t domain, row, rows = len(firsts)
        with nogil:
            for row in range(rows):
                first[row] = -1
                for domain in range(self.count - 1, -1, -1):
                    if not (code[domain * rows + row] | facts[row].problem):
                        first[row] = domain
                code[(self.count - 1) * rows + row] *= first[row] < 0
        return firsts, codes[self.count - 1]

    def novelty(self, batch):
        """Return what `Domain.novelty` gives for each domain, as [domains, molecules]."""
        novel = self.atom_tally.count(batch)["novel"].T[: self.count]
        return novel / np.maximum(batch.facts["atoms"], 1)
