"""Says, in a chemist's words, why a record has no molecule."""

from osc_featurize.molecule.elements import SYMBOLS
from osc_featurize.molecule.record import Problem

FIRST_LIMIT = Problem.TOO_LONG
"""Problems from this one on mean too large; those before it mean invalid."""

AMBIGUOUS_ENDS_MARK = "|ends?|"
"""Follows the SMILES of a capped repeat unit whose ends cannot be told."""

_WORDING = {
    Problem.EMPTY: "no SMILES",
    Problem.UNKNOWN_ELEMENT: "unknown element in brackets",
    Problem.BAD_BRACKET: "malformed atom in brackets",
    Problem.UNCLOSED_BRANCH: "unclosed branch",
    Problem.UNCLOSED_RING: "unclosed ring {}",
    Problem.REPEATED_BOND: "ring closure {} repeats a bond or joins an atom to itself",
    Problem.CUT_SHORT: "ends in a bond or a dot",
    Problem.NO_HEAVY_ATOM: "no heavy atom",
    Problem.AROMATIC_OUTSIDE_RING: "aromatic (lower-case) atom outside a ring",
    Problem.NO_KEKULE_FORM: "aromatic rings have no Kekule form; is an [nH] or a charge missing?",
    Problem.REJECTED_BY_RDKIT: "not a SMILES that RDKit can read",
    Problem.NOT_TWO_ENDS: "a polymer needs two * ends, and this has {}; a molecule has none",
    Problem.UNJOINABLE_ENDS: (
        "the two * ends cannot be joined; each needs one bond of the same order to one repeat unit"
    ),
    Problem.AMBIGUOUS_ENDS: "the ends of this repeat unit are ambiguous; mark them with two *",
    Problem.DESCRIBED: "not a plain SMILES",
    Problem.TOO_LONG: "over {:,} characters",
    Problem.TOO_MANY_ATOMS: "over {:,} heavy atoms",
    Problem.TOO_MANY_RINGS: "over {:,} rings",
    Problem.TOO_FUSED: "over {:,} rings in one fused system",
    Problem.TOO_MANY_SYMMETRIC_RINGS: "over {:,} equally small rings",
}


def describe(problem: int, detail: int) -> str:
    """Return the words for a problem and its detail, such as a ring number or a limit."""
    if problem == Problem.STRAY_CHARACTER:
        if detail == ord(" "):
            return "space inside the SMILES"
        if detail == ord("{"):
            return "BigSMILES with end groups; write one repeat unit with two * ends"
        shown = f"'{chr(detail)}'" if 32 < detail < 127 else f"U+{detail:04X}"
        return f"stray character {shown}"
    if problem == Problem.MISPLACED_CHARACTER:
        return f"unexpected '{chr(detail)}'"
    if problem == Problem.VALENCE:
        element, valence = divmod(detail, 1 << 16)
        return f"{SYMBOLS[element]} cannot have valence {valence}"
    return _WORDING[Problem(problem)].format(detail)


class Unreadable(ValueError):
    """A text holds no molecule. The message says why."""

    def __init__(self, problem: int, detail: int = 0) -> None:
        super().__init__(describe(problem, detail))
        self.problem = problem
        self.detail = detail

    @classmethod
    def saying(cls, message: str) -> Unreadable:
        """Return the error for a reason that has no code, such as one that names a label."""
        error = cls(Problem.DESCRIBED)
        error.args = (message,)
        return error
