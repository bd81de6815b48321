from libc.stdint cimport int32_t

cdef enum:
    MOST_DOMAINS = 4

cdef struct Tally:    # what an atom or a molecule earns in each domain, as atom_tally.TALLY
    int32_t code[MOST_DOMAINS]          # the gravest of an element, a bond or an environment
    int32_t novel[MOST_DOMAINS]         # atoms whose largest environment is new
    int32_t novel_to_other_role[MOST_DOMAINS]
    int32_t role_weight[MOST_DOMAINS]
