"""A calibrator's rules in a `.py` export. Users' text stands only in string literals, escaped to ASCII."""

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.features import Between, Missing, OneOf, Test
from tui_calib.reading.query.cells import MISSING

_HELPERS = f'''def _cell(features, name):
    """None if it is missing, as None, NaN and pandas' NA are."""
    try:
        value = features[name]
    except LookupError:
        raise ValueError(f"The rules need the column {{name!r}}.") from None
    try:
        return None if value is None or value != value else value
    except TypeError:
        return None


def _number(features, name):
    """NaN, which is in no range, if it is missing."""
    value = _cell(features, name)
    if value is None or str(value).strip().lower() in {MISSING!r}:
        return math.nan
    if not math.isfinite(float(value)):
        raise ValueError(f"The column {{name!r}} must hold finite numbers; got {{value}}.")
    return float(value)


def _one_of(features, name, values):
    """As text, without the spaces around it. The number 7.0 is '7', and True is 'true' in any case."""
    value = _cell(features, name)
    text = "" if value is None else str(value)
    if isinstance(value, str):
        return text.strip(" ") in values
    if text in ("True", "False"):
        return text.lower() in map(str.lower, values)
    return text in values or (text.endswith(".0") and text[:-2] in values)'''


def _test(test: Test) -> str:
    cell = f"features, {test.column!a}"
    match test:
        case OneOf(_, values):
            return f"_one_of({cell}, {list(values)!a})"
        case Between(_, above, up_to):
            low = "-math.inf" if above is None else repr(float(above))
            return f"{low} < _number({cell})" + ("" if up_to is None else f" <= {float(up_to)!r}")
        case Missing(_, numeric):
            return f"math.isnan(_number({cell}))" if numeric else f"_one_of({cell}, [''])"


def entry(calibrator: Calibrator) -> str:
    """`calibrate`, around a function `_overall` that calibrates the score alone."""
    reads = "".join(
        f"    {'_number' if numeric else '_cell'}(features, {name!a})\n"
        for name, numeric in calibrator.rule_columns.items()
    )
    rules = "".join(
        f"    if {' and '.join(map(_test, rule.condition))}:\n        shift += {float(rule.shift)!r}\n"
        for rule in calibrator.rules
    )
    return f'''def calibrate(score, features):
    """The calibrated probability of one row. `features` holds its other columns by name, as a dict does."""
    _check(features)
    p, shift = _overall(score), 0.0
{rules}    if p is None or shift == 0:
        return p
    odds = p * math.exp(shift)
    return odds / (odds + (1 - p))


def _check(features):
    """A missing column or a bad number is an error, whichever rules the row meets."""
{reads}

{_HELPERS}'''
