"""The choice of a batch of experiments, and the reason given for each."""

import numpy as np
import pytest

from osc_featurize import Texts
from osc_screen.suggest.choosing import choose, places
from osc_screen.suggest.likeness import Likeness

NO_CONDITIONS = np.empty((5, 0), np.float32)
THIOPHENES = ["C" * length + "c1cccs1" for length in (10, 11, 12)]


def test_each_is_chosen_for_its_own_reason():
    molecules = Texts.of([*THIOPHENES, "N#Cc1ccncc1", "O=C1NC(=O)C=C1"])
    scores, errors = np.array([10, 9.9, 9.8, 9.7, 7]), np.array([1, 1, 1, 1, 6.0])
    rows, reasons = choose(scores, errors, Likeness([molecules], NO_CONDITIONS), 3)
    assert dict(zip(rows.tolist(), reasons, strict=True)) == {
        0: "promising",
        4: "uncertain",
        3: "different",
    }


def test_without_doubt_the_best_are_chosen_and_none_twice():
    likeness = Likeness([Texts.of(["CCO"] * 5)], NO_CONDITIONS)
    assert choose(np.arange(5.0), np.zeros(5), likeness, 9).rows.tolist() == [4, 3, 2, 1, 0]


def test_the_shortlist_begins_with_the_most_promising_and_the_most_uncertain():
    assert places(np.array([9, 8, 7, 1.0]), np.array([0, 0, 0, 9.0])).tolist() == [0, 1, 2, 0]


def test_likeness_falls_with_the_distance_between_conditions():
    anneal = [[80, -1], [90, -1], [180, -1], [np.nan, 0], [80, -1]]
    solvent = [[np.nan, 0]] * 4 + [[np.nan, 1]]
    likeness = Likeness([Texts.of(["CCO"] * 5)], np.hstack((anneal, solvent))).to(0)
    assert 1 == likeness[0] > likeness[1] > likeness[2]
    assert likeness[3:] == pytest.approx([likeness[2]] * 2)
