cdef enum:
    HYDROGEN = 1
    BORON = 5
    CARBON = 6
    NITROGEN = 7
    OXYGEN = 8
    FLUORINE = 9
    SILICON = 14
    PHOSPHORUS = 15
    SULFUR = 16
    CHLORINE = 17
    ARGON = 18
    ARSENIC = 33
    SELENIUM = 34
    BROMINE = 35
    TELLURIUM = 52
    IODINE = 53

cdef struct Element:
    unsigned char outer_electrons    # 0 unless the native reader knows this element's valences
    unsigned char lowest_valence
    unsigned char highest_valence    # those between go in steps of two
    unsigned char is_metal
    unsigned char takes_any_valence

cdef Element ELEMENTS[119]

cdef int element_named(unsigned char capital, unsigned char small) noexcept nogil
