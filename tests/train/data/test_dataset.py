from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from osc_export.probes import oligomers
from osc_screen import ScreenError
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import prepare
from osc_train.data.identity import scaffolds

ALKANES = ["C" * length for length in range(1, 31)]


@pytest.fixture
def table(tmp_path):
    def make(*lines):
        (tmp_path / "data.csv").write_text("\n".join(lines), encoding="utf-8")
        return LabelledTable.read(str(tmp_path / "data.csv"), ColumnRequest(None))

    return make


def label_of(data, smiles):
    everything = data.train + data.valid + data.test
    [labels] = everything.labels[everything.smiles[:, 0] == smiles]
    return labels.tolist()


def test_labels_as_people_type_them(table):
    rows = [f"{number};{smiles};{number},5;" for number, smiles in enumerate(ALKANES)]
    rows += ["30;CCO;n/a;\N{MINUS SIGN}5,25", "31;CCN;about 3;1", "32;C1CC;1;1", "33;CCS;;"]
    data = prepare(
        table("id;SMILES;PCE (%);homo", *rows, "34;CCCl;1;2"), ["PCE (%)=pce", "homo"], seed=1
    )
    assert data.targets == ["pce", "homo"]
    assert label_of(data, "CCC")[0] == 2.5
    np.testing.assert_equal(label_of(data, "CCO"), [np.nan, -5.25])
    remarks = "\n".join(data.remarks)
    assert "no number in 1 cell, such as 'about 3'" in remarks
    assert "record 33: unclosed ring 1" in remarks
    assert "1 row without a label" in remarks


def test_a_comma_that_could_be_either_is_refused(table):
    with pytest.raises(ScreenError, match="decimal mark or a thousands separator"):
        prepare(table("smiles\tmass", *(f"{smiles}\t1,250" for smiles in ALKANES)), ["mass"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.250", "2"], [1.25, 2]),
        (["-5,250", "\N{EN DASH}5,500"], [-5.25, -5.5]),  # semicolons go with decimal commas
        (["-5.25", "1.5e-1", "7"], [-5.25, np.float32(0.15), 7]),
        (["3.25%", "4 %"], [3.25, 4]),
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1,250", "1,234.5"], [1250, 1234.5]),
        (["1.250", "1.234,5", "1\u00a0234,5"], [1250, 1234.5, 1234.5]),
        (["2.5", "3,5", "-.5E1", "TRUE"], [2.5, 3.5, -5, 1]),
    ],
)
def test_decimal_marks_and_separators(table, cells, values):
    found, unread = table("smiles;y", *(f"CCO;{cell}" for cell in cells)).labels("y")
    assert (found.tolist(), unread) == (values, [])


def test_a_split_keeps_its_records_numbers(table):
    assert table("smiles,split", "CCO,train", "CCN,test").only("test").names == ["2"]


def test_a_footnote_is_no_digit(table):
    assert table("smiles,y", "CCO,5.2\N{SUPERSCRIPT ONE}").labels("y")[1] == [
        "5.2\N{SUPERSCRIPT ONE}"
    ]


def test_a_column_of_solvents_makes_no_pair_and_roles_drop_the_word_smiles(table):
    chains = oligomers(30)
    rows = (f"{n},{s},{n / 2},{('CB', 'CF', 'CB/CN')[n % 3]}" for n, s in enumerate(chains))
    data = prepare(table("Unnamed: 0,Structure,pce,solvent", *rows))
    assert (data.inputs, data.targets) == (["smiles"], ["pce"])
    rows = (f"{s},{chains[0]},{n / 2}" for n, s in enumerate(chains))
    assert prepare(table("Acceptor SMILES,smiles_donor,y", *rows)).inputs == ["donor", "acceptor"]


def test_without_targets_every_column_of_numbers_but_ids_is_learnt(table):
    rows = (f"{n},{smiles},{n / 2},paper {n},298" for n, smiles in enumerate(ALKANES))
    assert prepare(table("id,smiles,pce,source,kelvin", *rows)).targets == ["pce"]


def test_replicates_are_averaged_and_never_straddle_a_split(table):
    rows = [f"{smiles},{n},{('train', 'Val', 'test')[n % 3]}" for n, smiles in enumerate(ALKANES)]
    data = prepare(table("smiles,y,split", "OCC,1,test", "C(O)C,4,train", "CCO,5,train", *rows))
    assert label_of(data, "OCC") == [4.5]  # and the test row's label is not learnt
    assert "OCC" in data.train.smiles
    assert (len(data.train), len(data.valid), len(data.test)) == (11, 10, 10)


def test_scaffolds_are_split_six_two_two(table):
    data = prepare(table("smiles,y", *(f"{smiles},{len(smiles)}" for smiles in oligomers(1400))))
    parts = [set(scaffolds(part.smiles[:, 0])) for part in (data.train, data.valid, data.test)]
    assert len(set.union(*parts)) == sum(map(len, parts))
    sizes = np.array([len(data.train), len(data.valid), len(data.test)])
    np.testing.assert_allclose(sizes / sizes.sum(), [0.6, 0.2, 0.2], atol=0.02)


def test_a_small_table_is_cut_into_folds_that_share_no_scaffold(table):
    data = prepare(table("smiles,y", *(f"{smiles},{len(smiles)}" for smiles in oligomers(300))))
    assert not data.valid + data.test
    parts = [set(scaffolds(data.train.smiles[data.folds == fold, 0])) for fold in range(5)]
    assert len(set.union(*parts)) == sum(map(len, parts))
    assert np.ptp(np.bincount(data.folds)) <= 2


@pytest.mark.parametrize(
    ("header", "row", "targets", "message"),
    [
        ("smiles,y", "{s},{n}", ["z"], "has no column 'z'"),
        ("smiles,y,z", "{s},{n},1", ["y=a", "z=a"], "a name of its own"),
        ("smiles,y,split", "{s},{n},test", [], "no rows to train on"),
        ("smiles,y", "{s},high", [], "no column of numbers"),
        ("smiles,y,split", "{s},{n},fold1", [], "split column .* holds 'fold1'"),
        ("smiles,y,good", "{s},{n},{odd}", [], r"classes \(good\) or values"),
        ("smiles,y,z", "{s},{n},1", ["z"], "only the value 1 for z"),
        ("smiles,status", "{s},{n}", [], "cannot be called status"),
    ],
)
def test_mistakes_are_named(table, header, row, targets, message):
    rows = (row.format(s=smiles, n=n, odd=n % 2) for n, smiles in enumerate(ALKANES))
    with pytest.raises(ScreenError, match=message):
        prepare(table(header, *rows), targets)


def sheet(**columns):
    """Six devices of each of five molecules."""
    rng = np.random.default_rng(0)
    smiles = np.repeat(oligomers(5), 6).tolist()
    frame = {"smiles": smiles, "PCE (%)": rng.uniform(5, 15, 30).round(2).tolist()}
    cells = {name: [cell(n) for n in range(30)] for name, cell in columns.items()}
    return LabelledTable.of(frame | cells, ColumnRequest(None))


def test_every_column_of_a_labs_sheet_is_accounted_for():
    data = prepare(
        sheet(
            device=lambda n: f"D{n}",
            code=lambda n: f"x{n}y",
            made=lambda n: f"2024-03-{n + 1:02}",
            paper=lambda n: f"10.1000/{n}",
            remark=lambda n: "fine" if n % 2 else "a pinhole",
            solvent=lambda n: ("CF", "CB", "")[n % 3],
            anneal=lambda n: ("RT", "100", "120", "80")[n % 4],
            ratio=lambda n: f"1:{1 + n % 2}",
            mass=lambda n: n // 6,
            rpm=lambda n: 3000,
            FF=lambda n: 60 + n % 7,
            EQE=lambda n: 70 + n % 5,
        )
    )
    assert data.targets == ["pce", "ff"]
    assert data.train.labels[:, 1].max() == pytest.approx(0.66)
    kinds = {condition.name: condition.kind for condition in data.conditions}
    assert kinds == {"solvent": "category", "anneal": "number", "ratio": "ratio"}
    [unused] = [remark for remark in data.remarks if remark.startswith("not used")]
    assert unused == (
        "not used: device [an id]; code [an id]; made [a date]; paper [a reference]; "
        "remark [free text]; mass [does not vary for the same molecules]; "
        "rpm [the same in every row]; EQE [a result, but no target]"
    )


def test_a_result_is_never_taken_for_a_condition():
    table = sheet(Voc=lambda n: 0.8 + n % 4 / 100, solvent=lambda n: "AB"[n % 2])
    copied = [f"{2 * float(cell):.1f}" for cell in table.cells("PCE (%)")]
    table = replace(table, records=table.records.append_column("power", pa.array(copied)))
    assert [condition.name for condition in prepare(table, ["pce"]).conditions] == ["solvent"]


def test_only_rows_with_equal_conditions_are_replicates():
    table = sheet(solvent=lambda n: ("CF", "cf ", "CB")[n % 3], anneal=lambda n: 100)
    data = prepare(table)
    assert len(data.train) == 10
    first = table.labels("PCE (%)")[0][:6]
    own = data.train.labels[data.train.smiles[:, 0] == table.smiles[0][0], 0]
    assert sorted(own) == pytest.approx(sorted([first[[0, 1, 3, 4]].mean(), first[2::3].mean()]))
    assert len(set(zip(data.train.smiles[:, 0], data.folds, strict=True))) == 5
    assert [own.name for own in prepare(table, conditions=["Solvent", "anneal"]).conditions] == [
        "solvent",
        "anneal",
    ]
    with pytest.raises(ScreenError, match="5 usable examples"):
        prepare(table, conditions=[])


def test_a_third_component_is_a_condition():
    donors, acceptors = oligomers(12, 1), oligomers(12, 2)
    third = ["", acceptors[0], acceptors[1]] * 4
    frame = {"donor": donors, "acceptor": acceptors, "third": third, "pce": list(range(12))}
    [condition] = prepare(LabelledTable.of(frame, ColumnRequest(None))).conditions
    assert (condition.name, condition.kind, len(condition.categories)) == ("third", "molecule", 2)


@pytest.mark.parametrize(("name", "absurd"), [("pce", "1e6"), ("homo", "-999"), ("y", "-999")])
def test_an_absurd_label_is_refused_by_its_record(table, name, absurd):
    rows = [f"{smiles},{absurd if n == 3 else n / 7}" for n, smiles in enumerate(ALKANES)]
    with pytest.raises(ScreenError, match=f"record 4 has {absurd}"):
        prepare(table(f"smiles,{name}", *rows))


def test_a_pair_without_molecules_is_reported_once(table):
    rows = [f"{smiles},{smiles},{n}" for n, smiles in enumerate(oligomers(12))]
    data = prepare(table("donor,acceptor,y", ",,1", ",,2", *rows))
    [remark] = [line for line in data.remarks if "cannot be read" in line]
    assert remark.startswith("left out 2 rows")


def test_the_rows_that_choose_the_weights_do_not_calibrate(table):
    data = prepare(table("smiles,y", *(f"{smiles},{len(smiles)}" for smiles in oligomers(1400))))
    choosing, calibrating = (set(part.smiles[:, 0]) for part in (data.choosing, data.calibrating))
    assert 0 < len(choosing) < len(calibrating)
    assert len(choosing | calibrating) == len(choosing) + len(calibrating) == len(data.valid)
