"""A table or a .smi file, laid out in any way, gives what the clean one gives."""

import csv
import io

import pytest

from generate import read_csv
from sample_files import DTBT, LAID_OUT, RECORDS, pairs, table


@pytest.mark.parametrize("name", LAID_OUT)
def test_laid_out_in_any_way(read, screen, name):
    assert pairs(read(name, LAID_OUT[name])) == RECORDS
    assert pairs(read_csv(screen("-", stdin=LAID_OUT[name].encode()).stdout)) == RECORDS


@pytest.mark.parametrize("header", ["SMILES", "Canonical_Smiles", "structure", "mol A"])
def test_the_smiles_column_has_any_name(labelled, header):
    found = labelled(table(header=(header, "id"), order=(1, 0)))
    assert list(zip(*found.smiles, found.names, strict=True)) == RECORDS


def test_no_molecule_is_eaten_as_a_header(result):
    for first in (DTBT, "CO", "c1cccc1", "C1CC(", "CC?O"):
        for name, rest in (("a.smi", " x\nCCO y"), ("a.csv", "\nCCO\nCCN"), ("b.csv", ",x\nCCO,y")):
            assert result(name, first + rest)[0]["smiles"] == first


def test_an_id_is_the_name_else_the_line_number(result, small_blocks):
    lines = ["smiles", "", "CCO", "# no", "C* |$;R1$| with  spaces", "CC |^1:0|", *["C"] * 600]
    rows = [(row["smiles"], row["id"]) for row in result("a.smi", "\r\n".join(lines))]
    assert rows[:3] == [("CCO", "3"), ("C* |$;R1$|", "with  spaces"), ("CC |^1:0|", "6")]
    assert [name for _, name in rows[3:]] == [str(line) for line in range(7, 607)]


@pytest.mark.parametrize(
    ("text", "column", "statuses"),
    [
        ("name,Canonical SMILES,solvent/a,not found,CCO/b,not found,CCO/c,@,CCO", 1, "iio"),
        ("Isomeric SMILES,solvent/" + ",CB/" * 120 + "@,CB", 0, "i" * 120 + "o"),
        ("Name,Canonical SMILES/foo,SMILES not found/y,@", 1, "io"),
        ("name,canonical,remark/foo,,no SMILES/y,@,", 1, "io"),
        ("#,Name,Canonical SMILES,PCE/1,a,@,2/2,b,@,3", 2, "oo"),
        ("# of rings,canonical_smiles/4,@", 1, "o"),
        ("No.,SMILES,Conc./1,@,/2,@,", 1, "oo"),
        ("id,OSC,y/a,@,1/b,@,2", 1, "oo"),
        ("dye,structure/C101,@/N719,@", 1, "oo"),
        ("key,FF,formula/CB,1,@/NO,2,@", 2, "oo"),
        ("smiles,tag/@,V2000/@,V3000/@,V2000", 0, "ooo"),
        ("name,smiles/a,@/b,@/2,2-bithiophene,@/foo,CCO,@", 1, "ooii"),
        ("id,smiles,y/a,@,1/b,@,1/A,B,@,1", 1, "ooi"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_headers_and_columns_are_told_apart(result, text, column, statuses):
    rows = result("a.csv", text.replace("/", "\n").replace("@", DTBT))
    header = text.partition("/")[0].split(",")
    assert list(rows[0])[: len(header) + 1] == [*header, "pce"]
    assert "".join(row["status"][0] for row in rows) == statuses
    assert all(row[header[column]] == DTBT for row in rows if row["status"] == "ok")


def test_a_placeholder_in_the_first_row_is_no_header(result):
    for cell in ("n/a", "TBD", "not found", "?"):
        assert result("a.csv", f"m1,{cell}\nm2,{DTBT}")[0]["column_1"] == "m1"
    assert result("a.smi", f"Invalid_SMILES m1\n{DTBT} m2")[0]["id"] == "m1"


def test_smi_files_with_odd_headers_and_names(result):
    for header in ("Canonical SMILES", "Isomeric SMILES\tName", "SMILES Name"):
        assert [row["id"] for row in result("a", f"{header}\n{DTBT} 2,2,5-x")] == ["2,2,5-x"]
    assert result("a.smi", f"Mol Name\n{DTBT} a", "--smiles-column", "Mol")[0]["id"] == "a"
    assert result("a.txt", f"smiles\tyield\n{DTBT}\t5")[0]["yield"] == "5"


def test_an_output_can_be_screened_again(screen, result, tmp_path):
    (tmp_path / "a.csv").write_text(f"name,canonical\nfoo,\ny,{DTBT}")
    rows = result("b.csv", screen("a.csv").stdout)
    assert [(row["name"], row["pce_input"]) for row in rows] == [("foo", ""), ("y", rows[1]["pce"])]


def test_bad_rows_keep_their_places(result):
    rows = result(
        "a.csv",
        f'id,smiles,x\n1,,a\n#2,{DTBT}\n3,CCO\u00a0,"two\nlines"\n4,C1CC,d\n5\n6,CCO,5" wafer\n',
    )
    assert [(row["id"], row["status"], row["x"]) for row in rows] == [
        ("1", "invalid", "a"),
        ("#2", "ok", ""),
        ("3", "invalid", "two\nlines"),
        ("4", "invalid", "d"),
        ("5", "invalid", ""),
        ("6", "out_of_domain", '5" wafer'),
    ]
    assert [row["status"] for row in result("b.csv", 'smiles\nCCO\n""\n\nCCN')][1:] == [
        "invalid",
        "out_of_domain",
    ]


def test_cells_of_many_lines_cross_block_ends(result, small_blocks):
    notes = [
        f'line one\n"{n}", line two' + "\n" * (n % 5) + "x" * (n * 7 % 900) for n in range(150)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([("remark", "smiles"), *((note, "CCO") for note in notes)])
    assert [row["remark"] for row in result("a.csv", text.getvalue())] == notes


def test_repeated_and_clashing_column_names(result):
    [row] = result("a.csv", f",smiles,pce,pce,status\n0,{DTBT},1,2,new")
    assert list(row.items())[:5] == [
        ("column_1", "0"),
        ("smiles", DTBT),
        ("pce_input", "1"),
        ("pce_2", "2"),
        ("status_input", "new"),
    ]


def test_several_inputs_give_all_their_columns(screen, tmp_path):
    (tmp_path / "a.smi").write_text("CCO one")
    (tmp_path / "b.csv").write_text("source,SMILES\npaper,CCN")
    rows = read_csv(screen("a.smi", "b.csv").stdout)
    assert [list(row.values())[:3] for row in rows] == [["CCO", "one", ""], ["CCN", "", "paper"]]


def test_an_endless_line_is_one_row(result):
    rows = result("a.smi", f"CCO\n{'C(' * 5_000_000} name\r\nCCN")
    assert [(row["id"], row["note"]) for row in rows[1:2]] == [("2", "over 20,000 characters")]
    assert (rows[2]["smiles"], rows[2]["id"]) == ("CCN", "3")


ERRORS = "#N/A #VALUE! #DIV/0! #NAME? #NV #WERT! #¡VALOR! #¿NOMBRE? #N/D #ЗНАЧ! #YOK #I/T #名前?"


@pytest.mark.parametrize("error", ERRORS.split())
def test_a_spreadsheets_error_value_is_no_comment(read, error):
    cells = [error, DTBT, error, DTBT]
    for name, header, tail in (
        ("a.csv", "smiles,id\n", ",x"),
        ("b.csv", "", ""),
        ("a.smi", "", " x"),
    ):
        text = header + "".join(f"{cell}{tail}\n# NOTE!\n#C/C=C/C{tail}\n" for cell in cells)
        assert [row["smiles"] for row in read(name, text)] == cells


def test_inchi_is_a_column_of_molecules_unless_there_are_smiles(labelled):
    ethanol = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"
    assert labelled(f'name,InChI\na,"{ethanol}"').smiles == [[ethanol]]
    assert labelled(f"{ethanol} a\n{ethanol} b", "a.txt").smiles == [[ethanol] * 2]
    assert labelled(f'InChI,structure\n"{ethanol}",{DTBT}').smiles == [[DTBT]]
