"""Which class of a multiclass model is miscalibrated, if any."""

import math
from collections.abc import Sequence

from tui_calib.measures.classes import OneClass
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.scored import Scored
from tui_calib.measures.uncertainty.calibration_test import CalibrationTest, calibration_test
from tui_calib.measures.uncertainty.saddlepoint import two_sided
from tui_calib.memo import remembered
from tui_calib.numerics import in_parallel

_TESTABLE_ROWS = 20
"""A class that neither has nor is predicted to have this many rows could show only a gross fault."""


def testable(classes: Sequence[OneClass]) -> list[int]:
    rows = sum(each.rows for each in classes)
    sizes = (max(each.predicted_share * rows, each.rows) for each in classes)
    return [label for label, size in enumerate(sizes) if size >= _TESTABLE_ROWS]


@remembered
def class_tests(scored: Scored) -> dict[int, CalibrationTest]:
    """By position, the test of each class that is large enough, against the rest. Empty for a binary model."""
    if not (labels := testable(scored.each_class)):
        return {}
    rows, p = scored.rows, scored.row_probabilities()

    def test(label: int) -> CalibrationTest:
        return calibration_test(Forecast.of_rows(rows.binary(p[:, label].clip(0, 1), rows.labels == label)))

    return dict(zip(labels, in_parallel(test, labels), strict=True))


def faulty_classes(scored: Scored, level: float) -> list[int]:
    """The surest first, allowing for the number of classes (Bonferroni)."""
    tests = class_tests(scored)
    faulty = [label for label, test in tests.items() if test.p_value * len(tests) <= level]
    return sorted(faulty, key=lambda label: tests[label].p_value)


def lasting_gaps(raw: Sequence[OneClass], tempered: Sequence[OneClass], level: float) -> dict[int, tuple[float, bool]]:
    """For each class whose share is off the same way before and after temperature, the lesser gap.

    With it, whether both are beyond chance, by a normal test with Bonferroni's correction.
    """
    tested = testable(raw)

    def is_clear(each: OneClass) -> bool:
        # On the square-root scale a count's tail is near normal, even where the count is small.
        gap = abs(math.sqrt(each.true_share) - math.sqrt(each.predicted_share)) * 2 * math.sqrt(each.predicted_share)
        return bool(each.share_error) and two_sided(gap / each.share_error) * len(tested) <= level

    found = {}
    for label, pair in enumerate(zip(raw, tempered, strict=True)):
        before, after = (each.true_share - each.predicted_share for each in pair)
        if before * after > 0:
            found[label] = min(abs(before), abs(after)), label in tested and all(map(is_clear, pair))
    return found
