import json

import pandas as pd
import pytest
from click.testing import CliRunner

import osc_train
from osc_export.probes import oligomers
from osc_screen import ScreenError
from osc_screen.model.inputs import Inputs
from osc_train.cli.evaluate import main

TERTHIOPHENE = "c1csc(-c2ccc(-c3cccs3)s2)c1"


def evaluate(path, *arguments, status=0):
    result = CliRunner().invoke(main, [str(path), *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def test_errors_of_the_labelled_outputs_on_one_split(tmp_path, cep):
    smiles = oligomers(60)
    levels = cep.run(Inputs.of([smiles])).column("homo")
    rows = [
        f"{text},{homo + (0.25 if n % 2 else 2)},{'test' if n % 2 else 'train'}"
        for n, (text, homo) in enumerate(zip(smiles, levels, strict=True))
    ]
    path = tmp_path / "data.csv"
    path.write_text("\n".join(["smiles,HOMO,split", *rows, "C1CC,-5,test", "CCO,deep,test"]))
    result = evaluate(path, "--model", "cep", "--split", "test", "--json")
    [(name, found)] = json.loads(result.stdout).items()
    assert (name, found["n"], found["coverage"]) == ("homo", 30, 0)
    assert (found["mae"], found["spearman"]) == pytest.approx((0.25, 1), abs=1e-3)
    assert "such as 'deep'" in result.stderr
    assert "| homo | 60 |" in evaluate(path, "--model", "cep").stdout
    assert "no rows whose split is 'valid'" in evaluate(path, "--split", "valid", status=1).stderr


def test_the_ok_rows_are_scored_apart(cep):
    smiles = [TERTHIOPHENE, "CCCCCCO"]
    frame = pd.DataFrame({"smiles": smiles, "pce": cep.run(Inputs.of([smiles])).column("pce")})
    frame["pce"] += [1, 3]
    scores = osc_train.evaluate(frame, "cep")
    assert scores.metrics["pce"]["mae"] == pytest.approx(2)
    assert (scores.ok_metrics["pce"]["mae"], scores.ok_share) == pytest.approx((1, 0.5))
    assert scores.to_dict()["pce"]["ok_n"] == 1
    assert "| pce, ok rows | 1 | 1.00 |" in str(scores)

    routed = osc_train.evaluate(frame)
    assert (routed.metrics["pce"]["n"], routed.metrics["pce"]["mae"]) == pytest.approx((1, 1))
    assert "1 labelled row got no number" in routed.remarks[-1]


def test_auto_takes_pairs_to_their_model():
    cages = {"building_block": ["O=Cc1cc(C=O)cc(C=O)c1"], "linker": ["NCCN"], "collapsed": [0]}
    assert osc_train.evaluate(cages).metrics["collapsed"]["accuracy"] == 1


def test_labels_are_found_by_name_and_a_wrong_sign_is_pointed_out(tmp_path):
    (tmp_path / "a.csv").write_text(f"smiles,homo,PCE (%),y\n{TERTHIOPHENE},5.3,3 ± 0.1,4\n")
    result = evaluate(tmp_path / "a.csv", "--json")
    assert json.loads(result.stdout)["pce"]["mae"] == pytest.approx(1.015, abs=0.01)
    assert "no column for lumo" in result.stderr
    assert "homo is positive in 1 of 1 rows" in result.stderr
    found = json.loads(evaluate(tmp_path / "a.csv", "--targets", "y=pce", "--json").stdout)
    assert list(found) == ["pce"]
    assert found["pce"]["mae"] == pytest.approx(2.015, abs=0.01)


def test_an_absurd_label_stops_the_evaluation():
    labels = [-999, *(-5 - n / 20 for n in range(9))]
    with pytest.raises(ScreenError, match="record 1 has -999"):
        osc_train.evaluate({"smiles": oligomers(10), "homo": labels}, "cep")


def test_a_table_without_labels_is_refused_and_predictions_are_none(tmp_path, screen):
    (tmp_path / "a.smi").write_text(TERTHIOPHENE)
    screen("a.smi", "-o", "predicted.csv")
    for name in ("a.smi", "predicted.csv"):
        assert "no labels under the model's names" in evaluate(tmp_path / name, status=1).stderr
