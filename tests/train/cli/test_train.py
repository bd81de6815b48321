import csv
import shutil
from itertools import product

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from click.testing import CliRunner
from rdkit import Chem
from rdkit.Chem import Descriptors

from osc_export.probes import AWKWARD, oligomers
from osc_featurize import featurize
from osc_screen import Screener, ScreenError
from osc_screen.model.folder import ModelFolder
from osc_screen.model.inputs import Inputs
from osc_screen.model.learnt import is_among, keys_of
from osc_screen.molecules import canonical
from osc_train.cli.train import main
from osc_train.data.examples import Examples
from osc_train.families.loading import load_model
from osc_train.fit.fitting import Recipe, Schedule
from osc_train.fit.presets import fast_ringformer
from osc_train.networks.cage import FEATURES
from osc_train.networks.running import predict

BLOCKS = [f"O=C{arm}c1cc({arm}C=O)cc({arm}C=O)c1" for arm in ("", "C", "CC", "C=C", "CCC", "COC")]
LINKERS = [f"N{'C' * n}{side}CN" for n in range(1, 9) for side in ("", "(C)", "(F)", "(CC)", "(O)")]


def train(folder, rows, *arguments, status=0):
    with (folder / "data.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    words = [str(folder / "data.csv"), "-o", str(folder / "model"), *map(str, arguments)]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def with_splits(rows):
    header, *rows = rows
    names = ("train", "train", "train", "valid", "test")
    return [(*header, "split"), *((*row, names[n % 5]) for n, row in enumerate(rows))]


def descriptors(count):
    """Each row has only one of its two labels."""
    yield "smiles", "mass", "sulfur"
    for number, smiles in enumerate(oligomers(count)):
        mol = Chem.MolFromSmiles(smiles)
        sulfur = sum(atom.GetSymbol() == "S" for atom in mol.GetAtoms())
        yield (smiles, Descriptors.MolWt(mol), "") if number % 3 else (smiles, "", sulfur)


def zero_baseline(folder):
    """The prediction for cages whose atoms have no features."""
    tensors = featurize([*BLOCKS, *LINKERS], "cage").tensors
    blank = {name: torch.from_numpy(t * (name not in FEATURES)) for name, t in tensors.items()}
    blank |= {"first": torch.arange(40) % 6, "second": torch.arange(6, 46)}
    return load_model(folder)(blank)[0]


def test_a_table_becomes_a_model_that_screens(tmp_path, screen):
    result = train(
        tmp_path, descriptors(1300), "--targets", "mass=weight", "sulfur", "--epochs", 15
    )
    assert "weight: fingerprint forest" in result.stdout
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == [
        "README.md",
        "learnt_keys.bin",
        "manifest.json",
        "model.onnx",
        "weights.safetensors",
    ]
    assert str(tmp_path).encode() not in b"".join(
        p.read_bytes() for p in (tmp_path / "model").iterdir()
    )
    assert b"site-packages" not in (tmp_path / "model/model.onnx").read_bytes()

    screener, unseen = (
        Screener(tmp_path / "model", include_out_of_domain=True),
        oligomers(200, seed=5),
    )
    assert all(output.metrics["r2"] > 0.85 for output in screener.manifest.outputs)
    table = screener.predict(unseen).to_pandas()
    misses = abs(table.weight - [Descriptors.MolWt(Chem.MolFromSmiles(s)) for s in unseen])
    assert (table.status == "ok").mean() > 0.9
    assert 0.75 < (misses <= table.weight_err)[table.status == "ok"].mean() < 0.99
    reloaded = load_model(ModelFolder.open(tmp_path / "model"))
    np.testing.assert_allclose(
        predict(reloaded, Examples.of([unseen]))[0][:, 0], table.weight, rtol=1e-4
    )

    # Its training molecules lie beside the folder, and none inside.
    [beside] = tmp_path.glob("model.training-*.parquet")
    known = pq.read_table(beside).to_pandas().dropna(subset="weight")
    nearest = screener.nearest(known.smiles[:50]).to_pandas()
    assert (nearest.nearest_similarity == 1).all()
    np.testing.assert_allclose(nearest.nearest_weight, known.weight[:50])
    files = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    assert not any(smiles.encode() in files for smiles in known.smiles)
    assert not (tmp_path / "model.resume").exists()
    shutil.copytree(tmp_path / "model", tmp_path / "copy")
    assert Screener(tmp_path / "copy").nearest(known.smiles.iloc[0])["nearest"][0].is_valid
    (tmp_path / "a.smi").write_text("CCO")
    assert "overwrite" in screen("a.smi", "--model", "model", "-o", beside, status=1).stderr
    beside.write_bytes(b"another model's")
    with pytest.raises(ScreenError, match="or has changed"):
        Screener(tmp_path / "model").nearest("C")

    assert "already holds a model" in train(tmp_path, descriptors(20), status=1).stderr


@pytest.mark.parametrize(
    "variant",
    [
        "--backbone gatedgcn --no-virtual-node",
        "--backbone graphsage --no-ring-level --no-inter-level --ensemble 2",
        "--no-atom-level --no-inter-level",
    ],
)
def test_the_papers_variants_train_and_export(tmp_path, variant):
    options = f"--preset paper --width 16 --layers 1 --epochs 2 {variant}".split()
    result = train(tmp_path, with_splits(descriptors(40)), *options)
    assert "mass_err stays empty" in result.stderr
    table = Screener(tmp_path / "model", include_out_of_domain=True).predict(["C", "c1ccsc1"])
    assert np.isfinite(table["mass"].to_numpy()).all()
    assert table["mass_err"].null_count == 2


def test_the_cage_network_learns_and_its_baseline_is_undecided(tmp_path):
    rows = [(b, k, int(len(k) + len(b) // 4 > 15)) for b, k in product(BLOCKS, LINKERS)]
    train(
        tmp_path,
        with_splits([("Building block", "linker", "collapsed"), *rows]),
        "--architecture",
        "cage",
        "--epochs",
        60,
    )
    screener = Screener(tmp_path / "model")
    assert screener.manifest.inputs == ["building_block", "linker"]
    assert screener.manifest.outputs[0].metrics["auc"] > 0.9
    assert screener.manifest.outputs[0].better == "lower"
    assert (
        screener.predict("Nc1cc(N)cc(N)c1", "O=CCC=O")["note"][0]
        .as_py()
        .startswith("the model has seen no amine3aldehyde2 cage")
    )
    baseline = zero_baseline(ModelFolder.open(tmp_path / "model"))
    assert (baseline - 0.5).abs().max() < 0.1


def test_a_ringformer_learns_pairs(tmp_path):
    donors, acceptors = oligomers(14, 1), oligomers(14, 2)
    rows = [(d, a, d.count("s") - 2 * a.count("s")) for d, a in product(donors, acceptors)]
    train(tmp_path, with_splits([("donor", "acceptor", "y"), *rows]), "--epochs", 40)
    got = (
        Screener(tmp_path / "model", include_out_of_domain=True)
        .grid(donors, acceptors)["y"]
        .to_numpy()
    )
    assert np.corrcoef(got, [y for *_, y in rows])[0, 1] > 0.95


def test_a_small_table_is_cross_validated_and_learnt_whole(tmp_path, cep):
    smiles = [text for text in dict.fromkeys(map(canonical, oligomers(300))) if len(text) < 60]
    pce, homo, lumo = cep.run(Inputs.of([smiles])).values[:, :3].T
    rows = zip(smiles, pce, homo, lumo, lumo - homo, strict=True)
    result = train(tmp_path, [("smiles", "PCE (%)", "homo", "lumo", "gap"), *rows], "--epochs", 8)
    assert "| cross-validation |" in result.stdout
    screener = Screener(tmp_path / "model")
    homo = screener.manifest.outputs[1]
    assert (homo.unit, homo.metrics["n"]) == ("eV", len(smiles))
    assert homo.metrics["r2"] > 0.3
    assert 0.8 < homo.metrics["coverage"] < 0.97
    assert pq.read_table(*tmp_path.glob("*.parquet")).num_rows == len(smiles)
    assert is_among(keys_of(smiles), screener.folder.learnt_keys()).all()
    got = screener.run(Inputs.of([[*AWKWARD, *oligomers(200, seed=3)]]))
    assert screener.manifest.architecture["head"]["limits"][0][0] == 0 <= got.column("pce").min()
    np.testing.assert_allclose(got.column("gap"), np.diff(got.values[:, 1:3])[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "label", "message"),
    [
        ("HOMO", lambda n: 5 + n / 50, "positive in 30 of 30 rows, where cep has about -5"),
        ("homo", lambda n: 5.3 if n < 3 else -5.3, "positive in 3 of 30 rows"),
        ("homo", lambda n: -0.19 - n / 1000, "convert the unit"),  # hartrees
        ("pce", lambda n: n / 250, "convert the unit"),  # a fraction
        ("jsc", lambda n: 100 + n, "convert the unit"),  # A/m2
        ("pce", lambda n: n % 2, "a value in cep"),
    ],
)
def test_fine_tuning_refuses_another_sign_or_scale(tmp_path, name, label, message):
    rows = [("smiles", name), *(("C" * n + "c1cccs1", label(n)) for n in range(30))]
    assert message in train(tmp_path, rows, "--from", "cep", status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_fine_tuning_takes_a_pairs_columns_in_the_models_order(tmp_path):
    rows = [(k, b, int(len(k) > 7)) for b, k in product(BLOCKS[:2], LINKERS)]
    options = "--from", "cage"
    refusal = train(tmp_path, [("a", "b", "collapsed"), *rows], *options, status=1).stderr
    assert "'a' looks like the linker" in refusal
    result = train(
        tmp_path, with_splits([("linker", "building_block", "collapsed"), *rows]), *options
    )
    assert "If cage has learnt any of these" in result.stderr
    manifest = Screener(tmp_path / "model").manifest
    assert manifest.inputs == ["building_block", "linker"]
    assert manifest.reactions == ModelFolder.open("cage").manifest.reactions
    assert manifest.outputs[0].metrics["auc"] > 0.8


def test_a_seed_repeats():
    smiles = oligomers(40)
    examples = Examples.of([smiles], [len(text) for text in smiles])
    a, b, other = (
        predict(
            Recipe(fast_ringformer(16, 1), Schedule(2, 16, 1e-2)).train(examples, examples, seed),
            examples,
        )[0]
        for seed in (1, 1, 2)
    )
    np.testing.assert_allclose(a, b, rtol=1e-4)
    assert not np.allclose(a, other, rtol=1e-4)


def test_the_bundled_cage_models_baseline_is_undecided():
    baseline = zero_baseline(ModelFolder.open("cage"))
    assert (baseline - 0.5).abs().max() < 0.02
