"""Structures as drawing programs save them: with labels, R groups, query atoms and brackets.

RDKit reads an atom that is labelled OMe as the carbon under the label. Here each label is either
expanded or kept as a CXSMILES label, for which the featurizer reports the row as invalid.
"""

import re

from rdkit import Chem
from rdkit.Chem import rdqueries

from osc_featurize.smiles.abbreviations import expand_label
from osc_featurize.smiles.sgroups import NotExpandable, apply_brackets, brackets_of

_LABEL = "atomLabel"
_LABEL_PROPERTIES = ("molFileAlias", _LABEL, "dummyLabel")
_END = re.compile(r"\*|star_e|_AP\d*|Pol(_p)?")
_R_GROUP = re.compile(r"_?R#?(\d*)")
_MISREAD_SYMBOLS = set("A AH Q QH X XH M MH L LP CN CO HO NH NO".split())
_GROUPS_NAMED_LIKE_ELEMENTS = {18: "Ar", 59: "Pr", 89: "Ac", 90: "Th", 117: "Ts"}


def _unusual_atom_query() -> Chem.QueryAtom:
    query = rdqueries.AtomNumEqualsQueryAtom(0)
    others = [rdqueries.HasPropQueryAtom(name) for name in _LABEL_PROPERTIES]
    others += map(rdqueries.AtomNumEqualsQueryAtom, _GROUPS_NAMED_LIKE_ELEMENTS)
    for other in others:
        query.ExpandQuery(other, Chem.CompositeQueryType.COMPOSITE_OR)
    return query


_UNUSUAL_ATOM = _unusual_atom_query()


def label_misread_symbols(mol: Chem.Mol, molfile: str) -> None:
    """Label the atoms whose symbols RDKit misreads: AH as a plain `*`, and CN as copernicium."""
    if "M  V30" in molfile:
        atom_lines = molfile.partition("BEGIN ATOM")[2].partition("END ATOM")[0]
        symbols = re.findall(r"(?m)^M  V30 \d+ (\S+) ", atom_lines)
    else:
        symbols = [line[31:34].strip() for line in molfile.split("\n")[4:]]
    for index, symbol in enumerate(symbols[: mol.GetNumAtoms()]):
        if symbol in _MISREAD_SYMBOLS:
            atom = mol.GetAtomWithIdx(index)
            if symbol != "L" or not atom.HasQuery():  # a list is better named by its elements
                atom.SetProp(_LABEL, symbol)


def is_plain(mol: Chem.Mol) -> bool:
    """Tell quickly that a molecule has nothing but ordinary atoms and bonds."""
    return not (
        mol.HasQuery()
        or len(Chem.GetMolSubstanceGroups(mol))
        or mol.HasProp("_molLinkNodes")
        or len(mol.GetAtomsMatchingQuery(_UNUSUAL_ATOM))
    )


def expanded_smiles(mol: Chem.Mol, slots: bool = False) -> str:
    """Return the SMILES with every label and bracket expanded, or raise NotExpandable.

    With `slots`, the R group R1 becomes `[*:1]` and R becomes `*`; otherwise they are refused.
    """
    edited = _with_labels(mol)
    _refuse_variable_bonds(mol)
    brackets = brackets_of(mol)
    for index in range(mol.GetNumAtoms()):
        if edited.GetAtomWithIdx(index).HasProp(_LABEL):
            added = _expand_atom(edited, index, slots)
            for bracket in brackets:
                if index in bracket.atoms:
                    bracket.atoms.update(added)
    apply_brackets(edited, brackets)
    # Only now, since a polymer's end groups are gone whatever their labels were.
    if labels := _labels(edited):
        raise NotExpandable(labels[0])
    return written(edited)


def smiles_as_drawn(mol: Chem.Mol) -> str:
    """Return the expanded SMILES, or else a CXSMILES with the labels that stand in the way."""
    try:
        return expanded_smiles(mol)
    except NotExpandable as obstacle:
        labelled = _with_labels(mol)
        if str(obstacle) not in _labels(labelled):
            labelled.AddAtom(_labelled_atom(str(obstacle)))
    parameters = Chem.SmilesWriteParams()
    parameters.canonical = False
    return str(Chem.MolToCXSmiles(labelled, parameters, Chem.CXSmilesFields.CX_ATOM_LABELS))


def written(mol: Chem.Mol) -> str:
    """Return a molecule's SMILES without hydrogen atoms, and without judging its valences."""
    if mol.GetNumHeavyAtoms() < mol.GetNumAtoms():
        mol = Chem.RemoveHs(mol, sanitize=False)
    return str(Chem.MolToSmiles(mol, canonical=False))


def _labels(mol: Chem.Mol) -> list[str]:
    return [atom.GetProp(_LABEL) for atom in mol.GetAtoms() if atom.HasProp(_LABEL)]


def _labelled_atom(label: str) -> Chem.Atom:
    atom = Chem.Atom(0)
    atom.SetProp(_LABEL, re.sub(r"[;$|\n]", "?", label))
    return atom


def _label_of(atom: Chem.Atom) -> str:
    """Return what stands in the drawing in place of an element, or nothing."""
    for name in _LABEL_PROPERTIES:
        if atom.HasProp(name) and (label := str(atom.GetProp(name)).strip()):
            return "" if label == atom.GetSymbol() and atom.GetAtomicNum() else label
    if atom.HasQuery():
        smarts = str(atom.GetSmarts())
        if smarts in ("*", "[!#1]"):  # RDKit makes the latter of a * in CXSMILES
            return "*"
        # A list of elements carries its first one's number. Other queries only restrict an element.
        if not atom.GetAtomicNum() or "," in smarts or "!#" in smarts:
            symbol_of = Chem.GetPeriodicTable().GetElementSymbol
            return re.sub(r"#(\d+)", lambda number: symbol_of(int(number[1])), smarts)
    return _GROUPS_NAMED_LIKE_ELEMENTS.get(atom.GetAtomicNum(), "") if atom.GetDegree() else ""


def _with_labels(mol: Chem.Mol) -> Chem.RWMol:
    """Return a copy without S-groups, in which each labelled atom is a `*` with that label."""
    labels = {atom.GetIdx(): _label_of(atom) for atom in mol.GetAtoms()}
    for group in Chem.GetMolSubstanceGroups(mol):
        # A superatom that the drawing program did not understand has one atom under its label.
        if group.GetProp("TYPE") == "SUP" and len(group.GetAtoms()) == 1 and group.HasProp("LABEL"):
            [index] = group.GetAtoms()
            if mol.GetAtomWithIdx(index).GetAtomicNum() in (0, 6):
                labels[index] = group.GetProp("LABEL")
    is_by_rdkit = mol.HasProp("_MolFileInfo") and "RDKit" in mol.GetProp("_MolFileInfo")
    if is_by_rdkit and list(labels.values()).count("R") == 2:  # it writes a polymer's ends so
        labels = {index: "*" if label == "R" else label for index, label in labels.items()}
    edited = Chem.RWMol(mol)
    Chem.ClearMolSubstanceGroups(edited)
    for index, label in labels.items():
        if label:
            atom = Chem.Atom(0) if _END.fullmatch(label) else _labelled_atom(label)
            atom.SetAtomMapNum(mol.GetAtomWithIdx(index).GetAtomMapNum())
            edited.ReplaceAtom(index, atom)
    return edited


def _refuse_variable_bonds(mol: Chem.Mol) -> None:
    if mol.HasProp("_molLinkNodes"):
        raise NotExpandable("link node")
    for bond in mol.GetBonds():
        if bond.HasProp("_MolFileBondEndPts"):
            raise NotExpandable("bond to any of several atoms")
        if bond.HasQuery():
            raise NotExpandable("query bond")


def _expand_atom(mol: Chem.RWMol, index: int, slots: bool) -> range:
    """Put the label's group, if it has one, in its atom's place, and return the new atoms."""
    atom, first_new = mol.GetAtomWithIdx(index), mol.GetNumAtoms()
    label = atom.GetProp(_LABEL)
    if slots and (slot := _R_GROUP.fullmatch(label)):
        atom.SetAtomMapNum(int(slot[1] or atom.GetAtomMapNum()))
        atom.ClearProp(_LABEL)
        return range(0)
    orders = sum(bond.GetBondTypeAsDouble() for bond in atom.GetBonds())
    smiles = expand_label(label, int(orders)) if orders in (1, 2, 3, 4) else None
    if not smiles:
        return range(0)
    group = Chem.MolFromSmiles(smiles, sanitize=False)
    mol.ReplaceAtom(index, group.GetAtomWithIdx(0))
    numbers = [index, *map(mol.AddAtom, list(group.GetAtoms())[1:])]
    for bond in group.GetBonds():
        mol.AddBond(
            numbers[bond.GetBeginAtomIdx()], numbers[bond.GetEndAtomIdx()], bond.GetBondType()
        )
    return range(first_new, mol.GetNumAtoms())
