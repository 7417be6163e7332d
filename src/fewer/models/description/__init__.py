"""A whole model as data, from raw cells to the calibrated answer. Each export only spells it."""
