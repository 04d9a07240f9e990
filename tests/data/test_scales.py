import numpy as np
import pytest

from tui_calib.data.scales import SCALES
from tui_calib.options.reading import KINDS
from tui_calib.text import common_prefix


def test_every_kind_has_a_scale():
    assert tuple(SCALES) == KINDS


@pytest.mark.parametrize("scale", SCALES.values(), ids=SCALES)
def test_the_span_is_exactly_what_is_valid(scale):
    with np.errstate(over="ignore"):
        beyond = np.nextafter(scale.span, [-np.inf, np.inf])
    assert scale.invalid_rows(np.array([*scale.span, np.nan, *beyond])).tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("kind", ["probability", "percent"])
def test_a_sum_may_be_off_by_the_tolerance_or_by_its_own_rounding(kind):
    rows = np.array([[0.333, 0.333, 0.354], [0.333, 0.333, 0.355], [0.3, 0.3, 0.3], [0.3, 0.3, 0.2]])
    scale = SCALES[kind]
    assert scale.invalid_rows(rows * scale.unit).tolist() == [False, True, False, True]
    assert not SCALES["logit"].invalid_rows(rows).any()


@pytest.mark.parametrize(
    ("row", "column", "words"),
    [
        ([50, 120, 0], 1, "is not a percentage from 0 to 100 (hint)"),
        ([50, 0, np.inf], 2, "is not a finite number"),
        ([50, 20, 5], 0, "and the other classes sum to 75, not to 100 (hint)"),
    ],
)
def test_a_fault_names_its_column_and_its_cause(row, column, words):
    scale, row = SCALES["percent"], np.array(row, dtype=float)
    assert (scale.faulty_column(row), scale.fault_with_hint(row, " (hint)")) == (column, words)


@pytest.mark.parametrize(
    ("texts", "prefix"),
    [([], ""), (["p_a"], "p_a"), (["p_10", "p_1"], "p_1"), (["p_cow", "p_ant", "p_cat"], "p_"), (["a", ""], "")],
)
def test_common_prefix(texts, prefix):
    assert common_prefix(texts) == prefix
