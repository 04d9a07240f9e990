"""The chunked shortcuts, against the NumPy indexing that they stand for."""

import numpy as np
import pytest

from tui_calib.numerics import compress, place


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_picking_and_placing_by_a_mask_across_chunks(share):
    rng = np.random.default_rng(0)
    values, mask, into = rng.random(200_000), rng.random(200_000) < share, np.zeros(200_000)
    picked = compress(mask, values)
    place(into, mask, picked)
    assert np.array_equal(picked, values[mask])
    assert np.array_equal(into, np.where(mask, values, 0))
