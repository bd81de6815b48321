"""The periodic table, with the valences that RDKit allows."""

SYMBOLS = tuple(
    """* H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho
    Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm
    Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og""".split()
)

# symbol: outer electrons, lowest valence, highest valence
_MAIN_GROUP = {
    "B": (3, 3, 3), "C": (4, 4, 4), "N": (5, 3, 3), "O": (6, 2, 2), "F": (7, 1, 1),
    "Si": (4, 4, 4), "P": (5, 3, 5), "S": (6, 2, 6), "Cl": (7, 1, 1),
    "Ge": (4, 4, 4), "As": (5, 3, 5), "Se": (6, 2, 6), "Br": (7, 1, 1),
    "Sn": (4, 2, 4), "Te": (6, 2, 6), "I": (7, 1, 5),
}
_NON_METALS = "* H He B C N O F Ne Si P S Cl Ar As Se Br Kr Te I Xe At Rn".split()
_TRANSITION_METALS = (*range(21, 31), *range(39, 49), *range(57, 81))

cdef unsigned char NUMBERS[26][27]

for number, symbol in enumerate(SYMBOLS):
    outer, lowest, highest = _MAIN_GROUP.get(symbol, (0, 0, 0))
    ELEMENTS[number] = Element(
        outer, lowest, highest, symbol not in _NON_METALS, number in _TRANSITION_METALS
    )
    if number:
        NUMBERS[ord(symbol[0]) - 65][ord(symbol[1]) - 96 if len(symbol) > 1 else 0] = number


cdef int element_named(unsigned char capital, unsigned char small) noexcept nogil:
    """The atomic number, or 0 if there is no such symbol. `small` is 0 for a one-letter symbol."""
    return NUMBERS[capital - 65][small - 96 if small else 0]
