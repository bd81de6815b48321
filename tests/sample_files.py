"""The same few records, as people lay them out and save them."""

import bz2
import csv
import gzip
import io
import lzma
from compression import zstd

import openpyxl
from rdkit import Chem

from osc_export.probes import oligomers

DTBT = "c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1"
RECORDS = [
    (DTBT, "007"),
    ("c1cccc1", "1e5"),
    ("CCO", "NA"),
    ("c1ccc2cc3ccccc3cc2c1", "anthracène – 9,10"),  # noqa: RUF001
    *((smiles, f"chain {n}") for n, smiles in enumerate(oligomers(30))),
]
SMI = "".join(f"{smiles} {name}\n" for smiles, name in RECORDS)


def table(delimiter=",", header=("smiles", "id"), order=(0, 1), **options):
    text = io.StringIO()
    rows = [header, *RECORDS] if header else RECORDS
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n", **options)
    writer.writerows([row[at] for at in order] for row in rows)
    return text.getvalue()


CSV = table()


SAVED = {
    "as it is": str.encode,
    "CR LF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", "\n\n  \n")).encode(),
    "comments": lambda text: (
        "# my smiles, v2\n" + text.replace("\n", "\n# checked, twice\n")
    ).encode(),
    "gzip": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: zstd.compress(text.encode()),
    "gzipped UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
}
LAID_OUT = {
    "plain.smi": SMI,
    "header.smi": "SMILES Name\n" + SMI,
    "title.smi": "Candidates for March\n\nsmiles\tid\n" + SMI,
    "tabs.txt": "".join(f"  {smiles}\t\t{name} \n" for smiles, name in RECORDS),
    "really_csv.smi": CSV,
    "really_smi.csv": SMI,
    "plain.csv": CSV,
    "semicolons.csv": table(";"),
    "excel.csv": "sep=;\n" + table(";"),
    "tabs.tsv": table("\t"),
    "second.txt": table("\t", order=(1, 0)),
    "second.csv": table(order=(1, 0)),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "title.csv": "SMILES of our candidates,\nMarch 2026,\n,\n" + CSV + ",\n,\n",
    "padded.csv": table(";").replace(";", " ; ").replace("\n", " \n "),
    "spaced.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "empty_columns.csv": CSV.replace("\n", ",,\n"),
    "unquoted_comma.csv": CSV.replace('"', ""),
}


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def sd_file(v3000=False):
    text = io.StringIO()
    with Chem.SDWriter(text) as writer:
        writer.SetForceV3000(v3000)
        for number, (smiles, name) in enumerate([RECORDS[0], *RECORDS[2:]]):
            mol = Chem.MolFromSmiles(smiles)
            mol = Chem.AddHs(mol) if number % 2 else mol
            mol.SetProp("_Name", name)
            if number == 20:
                mol.SetProp("late field", "two\nlines")
            writer.write(mol)
    return text.getvalue()


def pairs(rows, smiles="smiles", name="id"):
    """Return each row's SMILES and name, to compare with RECORDS."""
    return [(row[smiles], row[name]) for row in rows]
