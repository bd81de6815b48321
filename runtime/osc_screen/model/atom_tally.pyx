"""Adds up what each molecule's atoms earn in several domains at once, without the GIL.

Each distinct environment of a batch is looked up once, in one table for all the domains.
"""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset
from libcpp.vector cimport vector

from osc_featurize.molecule.bits cimport prefetch
from osc_featurize.tensors.tables cimport address_of

from itertools import chain

import numpy as np

from osc_featurize.tensors.layout import RADIUS
from osc_screen.model.reasons import Reason

TALLY = np.dtype([
    (name, np.int32, MOST_DOMAINS)
    for name in ("code", "novel", "novel_to_other_role", "role_weight")
])

cdef enum:    # the lists that an environment can be on
    STRICT = 1
    FAMILIAR = 2
    OF_OTHER_ROLE = 4
    WEIGHED = 8

cdef enum:
    ELEMENT_BITS = 7
    LOOK_AHEAD = 16    # the table is too large for the cache, so entries are fetched early

cdef struct Entry:    # about one environment; all zeros in a free place
    uint64_t key
    uint32_t lists      # a byte for each domain
    uint32_t weights    # the row of `role_weights`

cdef int32_t ELEMENT = Reason.ELEMENT.code(), BOND = Reason.BOND.code()
cdef int32_t ENVIRONMENT = Reason.ENVIRONMENT.code()


cdef inline void add(Tally* total, const Tally* part) noexcept nogil:
    cdef Tally given = part[0]    # a copy, so that the compiler knows the two to be apart
    cdef int domain
    for domain in range(MOST_DOMAINS):
        total.code[domain] = max(total.code[domain], given.code[domain])
        total.novel[domain] += given.novel[domain]
        total.novel_to_other_role[domain] += given.novel_to_other_role[domain]
        total.role_weight[domain] += given.role_weight[domain]


@cython.final
cdef class AtomTally:
    """Tallies atoms by the AtomRules of up to four domains. Many threads may use it at once."""

    cdef vector[Entry] entries    # by open addressing, and at most half full
    cdef vector[int32_t] role_weights    # a row has one for each domain; the first row is zeros
    cdef int strict_radius[MOST_DOMAINS]
    # In these two, each domain has a bit that is set for what it has not seen.
    cdef unsigned char unseen_elements[1 << ELEMENT_BITS]
    cdef unsigned char unseen_bonds[1 << 2 * ELEMENT_BITS]

    def __init__(self, rules):
        if len(rules) > MOST_DOMAINS:
            raise ValueError(f"at most {MOST_DOMAINS} domains can be checked at once")
        lists = [(own.strict_keys, own.novelty_keys, own.other_role_keys) for own in rules]
        keys = sum(map(len, chain(*lists))) + sum(len(own.role_keys) for own in rules)
        self.entries.resize(2 * keys + 1)
        self.role_weights.resize(MOST_DOMAINS)
        for domain, own in enumerate(rules):
            mark_unseen(self.unseen_elements, sizeof(self.unseen_elements), domain, own.elements)
            if own.bonds is not None:
                mark_unseen(self.unseen_bonds, sizeof(self.unseen_bonds), domain, own.bonds)
            self.strict_radius[domain] = -1 if own.strict_radius is None else own.strict_radius
            self.put_on_list(domain, STRICT, own.strict_keys)
            self.put_on_list(domain, FAMILIAR, own.novelty_keys)
            self.put_on_list(domain, OF_OTHER_ROLE, own.other_role_keys)
            self.put_on_list(domain, WEIGHED, own.role_keys)
            for key, weight in zip(own.role_keys.tolist(), own.role_weights, strict=True):
                self.weigh(domain, key, weight)

    cdef inline size_t home(self, uint64_t key) noexcept nogil:
        return ((key * 0x9E3779B97F4A7C15ULL) >> 32) * self.entries.size() >> 32

    cdef inline Entry* entry(self, uint64_t key) noexcept nogil:
        """Return the key's entry, or the free one where it belongs."""
        cdef size_t place = self.home(key)
        while (self.entries[place].key != key) & (self.entries[place].lists != 0):
            place = place + 1 if place + 1 < self.entries.size() else 0
        return &self.entries[place]

    cdef put_on_list(self, int domain, int which, const uint64_t[::1] keys):
        cdef Entry* entry
        cdef Py_ssize_t index
        for index in range(keys.shape[0]):
            self.fetch_ahead(keys, index)
            entry = self.entry(keys[index])
            entry.key = keys[index]
            entry.lists |= <uint32_t>which << 8 * domain

    cdef weigh(self, int domain, uint64_t key, int32_t weight):
        cdef Entry* entry = self.entry(key)
        if not entry.weights:
            entry.weights = self.role_weights.size() // MOST_DOMAINS
            self.role_weights.resize(self.role_weights.size() + MOST_DOMAINS)
        self.role_weights[entry.weights * MOST_DOMAINS + domain] = weight

    cdef inline void fetch_ahead(self, const uint64_t[::1] keys, Py_ssize_t index) noexcept nogil:
        prefetch(&self.entries[self.home(keys[min(index + LOOK_AHEAD, keys.shape[0] - 1)])])

    def count(self, batch):
        """Return a TALLY for each molecule of a batch."""
        tensors = batch.tensors
        cdef const uint64_t[::1] types = batch.environment_keys[0]
        cdef const uint64_t[::1] near = batch.environment_keys[1], far = batch.environment_keys[2]
        cdef const int32_t[::1] near_centres = tensors["centres_1"]
        cdef const int32_t[::1] far_centres = tensors["centres_2"]
        cdef const int32_t[:, ::1] neighbours = tensors["neighbours_1"]
        cdef const int32_t[::1] environments = tensors["atom_environment"]
        cdef const int32_t[:, ::1] group_atoms = tensors["group_atoms"]
        cdef const int32_t[:, ::1] molecule_groups = tensors["molecule_groups"]
        tallies = np.empty(molecule_groups.shape[1], TALLY)
        cdef Tally* totals = <Tally*>address_of(tallies)
        cdef vector[Tally] by_type, by_near, by_far
        cdef Py_ssize_t row, slot
        cdef int element, other, bond
        assert RADIUS == 2
        with nogil:
            by_type.resize(types.shape[0])
            for row in range(types.shape[0]):
                element = types[row] & 255
                blame(&by_type[row], self.unseen_elements[element], ELEMENT | element)
                self.look_up(&by_type[row], types[row], 0, element)
            by_near.resize(near.shape[0])
            for row in range(near.shape[0]):
                self.fetch_ahead(near, row)
                by_near[row], element = by_type[near_centres[row]], types[near_centres[row]] & 255
                self.look_up(&by_near[row], near[row], 1, element)
                for slot in range(neighbours.shape[0]):
                    if neighbours[slot, row]:
                        other = types[neighbours[slot, row] - 1] & 255
                        bond = min(element, other) + 1 << ELEMENT_BITS | max(element, other) + 1
                        blame(&by_near[row], self.unseen_bonds[bond], BOND | bond)
            by_far.resize(far.shape[0])
            for row in range(far.shape[0]):
                self.fetch_ahead(far, row)
                by_far[row] = by_near[far_centres[row]]
                self.look_up(&by_far[row], far[row], 2, types[near_centres[far_centres[row]]] & 255)
            memset(totals, 0, molecule_groups.shape[1] * sizeof(Tally))
            add_atoms(totals, by_far.data(), environments, group_atoms, molecule_groups)
        return tallies[: len(batch)]

    cdef inline void look_up(
        self, Tally* tally, uint64_t key, int radius, int element
    ) noexcept nogil:
        """Add what an environment earns beyond the smaller one at its centre."""
        cdef Entry known = self.entry(key)[0]
        cdef int domain, lists, is_unseen
        for domain in range(MOST_DOMAINS):
            lists = known.lists >> 8 * domain & 255
            tally.role_weight[domain] += self.role_weights[known.weights * MOST_DOMAINS + domain]
            tally.novel[domain] = lists & FAMILIAR == 0
            tally.novel_to_other_role[domain] = lists & OF_OTHER_ROLE == 0
            is_unseen = (radius == self.strict_radius[domain]) & (lists & STRICT == 0)
            tally.code[domain] = max(tally.code[domain], is_unseen * (ENVIRONMENT | element))


cdef mark_unseen(unsigned char* marks, int count, int domain, seen):
    cdef int index
    for index in range(count):
        marks[index] |= 1 << domain
    for index in seen:
        if 0 <= index < count:
            marks[index] &= ~(1 << domain)


cdef inline void blame(Tally* tally, int domains, int32_t code) noexcept nogil:
    """Give a code to the domains whose bits are set."""
    cdef int domain
    for domain in range(MOST_DOMAINS):
        tally.code[domain] = max(tally.code[domain], code * (domains >> domain & 1))


cdef void add_atoms(
    Tally* by_molecule,
    const Tally* by_environment,
    const int32_t[::1] environments,
    const int32_t[:, ::1] group_atoms,
    const int32_t[:, ::1] molecule_groups,
) noexcept nogil:
    cdef Py_ssize_t row, slot, place, group, atom
    for row in range(molecule_groups.shape[1]):
        for slot in range(molecule_groups.shape[0]):
            group = molecule_groups[slot, row]
            if not group:
                break
            for place in range(group_atoms.shape[0]):
                atom = group_atoms[place, group - 1]
                if atom:
                    add(&by_molecule[row], &by_environment[environments[atom - 1]])
