"""--new: which rows a model did not learn from."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.model.folder import ModelFolder
from osc_screen.model.learnt import experiment_keys, is_among, keys_of
from osc_screen.predict.predictions import Predictions
from osc_screen.predict.status import Flags


def are_new(
    folders: Sequence[ModelFolder],
    predictions: Predictions,
    smiles: Sequence[pa.Array],
    screened_role: int | None,
) -> Flags:
    """Say for each row whether it is new to its own model.

    If one role is screened against given partners, only that role's molecule counts. A listed pair
    is new unless the model learnt from that very pair.
    """
    roles = []
    for column in smiles if screened_role is None else [smiles[screened_role]]:
        distinct, rows = arrow.distinct(Texts.of(column))
        roles.append(keys_of(distinct)[rows])
    keys = experiment_keys(roles)
    is_new = np.ones(len(keys), np.bool_)
    for number, folder in enumerate(folders):
        rows = np.flatnonzero(predictions.verdicts.is_read & (predictions.model_numbers == number))
        if len(rows):
            is_new[rows] = ~is_among(keys[rows], folder.learnt_keys())
    return is_new
