"""How each bundled model is made. Run one with `python -m osc_train.recipes.NAME`."""
