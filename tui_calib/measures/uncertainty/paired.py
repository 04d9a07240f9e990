"""The interval of a mean of paired differences, one for each row."""

from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.numerics import Floats, dot, sums_by

_MISS = 0.05


def mean_interval(rows: Predictions, values: Floats, family: int, *, fixed_shares: bool = False) -> Interval | None:
    """Student's interval for the weighted mean, such that `family` of them hold together at 95% (Bonferroni).

    The variance is the sandwich one, n/(n - 1) Σu² / (Σw)², where u is the sum of w(value - mean) over one of n
    units: a group or, without groups, one copy of a row. n is Kish's effective number, (Σw)² / Σw² over the units'
    weights, and there are n - 1 degrees of freedom. With `fixed_shares`, as under a given prevalence, the classes'
    shares do not vary, so each value is taken from its class's mean. None if the units amount to fewer than two.
    """
    from scipy.special import stdtrit

    mass, total = rows.mass, float(rows.mass.sum())
    mean = dot(mass, values) / total
    residuals = values - mean
    if fixed_shares:
        residuals = values - rows.per_class(mass * values)[rows.labels] / rows.per_class(mass)[rows.labels]
    if rows.groups is None:
        units, squares = rows.effective_rows, dot(mass * rows.importance, residuals**2)
    else:
        sizes, sums = (sums_by(rows.groups, each, int(rows.groups.max()) + 1) for each in (mass, mass * residuals))
        units, squares = total**2 / dot(sizes, sizes), dot(sums, sums)
    if units < 2:
        return None
    half = float(stdtrit(units - 1, 1 - _MISS / 2 / family)) * (squares * units / (units - 1)) ** 0.5 / total
    return mean - half, mean + half
