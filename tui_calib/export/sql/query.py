"""A multiclass calibrator as a SQL query: a common table for each step, joined back to the user's rows."""

from tui_calib.calibrators import steps
from tui_calib.data.scales import Scale
from tui_calib.export.proof.probes import EXP_FLOOR
from tui_calib.export.sql.dialects import Dialect
from tui_calib.export.sql.expression import expression, number, plus
from tui_calib.numerics import LARGEST

_LARGEST = 1e100


class Query:
    """Each stage holds the distinct rows of scores, `k0`, `k1`…, and the values that are still needed."""

    def __init__(self, table: str, names: list[str], scale: Scale, dialect: Dialect) -> None:
        """`names` are the table's columns of scores, quoted."""
        given = [f"t.{name}" for name in names]
        scores = [dialect.value(column) for column in given]
        low, high, tiny = (0.0, scale.top, 1e-310) if scale.top else (-_LARGEST, _LARGEST, 1e-200)
        self._table, self._dialect, self._scores, self._guards = table, dialect, scores, dialect.guards(given, high)
        self._keys = [f"k{index}" for index in range(len(scores))]
        columns = ", ".join(f"{score} AS {key}" for score, key in zip(scores, self._keys, strict=True))
        in_range = [f"{score} BETWEEN {number(low)} AND {number(high)}" for score in scores]
        valid = "\n    AND ".join(self._guards + in_range)
        self._stages = [f"SELECT DISTINCT {columns}\n  FROM {table} t\n  WHERE {valid}"]
        flushed = [f"CASE WHEN ABS({key}) < {number(tiny)} THEN 0e0 ELSE {key} END" for key in self._keys]
        self.inputs = self._stage(flushed, [])
        if slack := scale.sum_slack(len(names)):
            self._stages[-1] += f"\n  WHERE ABS({' + '.join(self._keys)} - {number(high)}) <= {number(slack * high)}"

    def _stage(self, formulas: list[str], kept: list[str]) -> list[str]:
        names = [f"v{len(self._stages)}_{index}" for index in range(len(formulas))]
        added = ",\n    ".join(f"{formula} AS {name}" for formula, name in zip(formulas, names, strict=True))
        carried = ", ".join(dict.fromkeys(self._keys + kept))
        self._stages.append(f"SELECT {carried},\n    {added}\n  FROM calibration_{len(self._stages) - 1}")
        return names

    def run(self, chain: steps.Chain, x: list[str], kept: list[str]) -> list[str]:
        for step in chain:
            x = self._stage(self._formulas(step, x, kept), kept)
        return x

    def _below_top(self, x: list[str], kept: list[str]) -> list[str]:
        # SQLite has no GREATEST.
        wins = (
            f"WHEN {' AND '.join(f'{v} >= {other}' for other in x[at + 1 :])} THEN {v}" for at, v in enumerate(x[:-1])
        )
        (top,) = self._stage([f"CASE {' '.join(wins)} ELSE {x[-1]} END"], kept + x)
        return self._stage([f"{v} - {top}" for v in x], kept)

    def _formulas(self, step: steps.Step, x: list[str], kept: list[str]) -> list[str]:
        match step:
            case steps.Affine(scale, shift):
                return [f"{v} * {number(scale)}{plus(shift)}" for v in x]
            case steps.Log(low):
                return [f"LN(CASE WHEN {v} < {number(low)} THEN ({v} + {number(low)}) / 2 ELSE {v} END)" for v in x]
            case steps.Normalise():
                (total,) = self._stage([" + ".join(x)], kept + x)
                return [f"CASE WHEN {total} > 0 THEN {v} / {total} ELSE {number(1 / len(x))} END" for v in x]
            case steps.Softmax():
                return self._formulas(
                    steps.Normalise(), self._stage([_exp(v) for v in self._below_top(x, kept)], kept), kept
                )
            case steps.LogSoftmax():
                x = self._below_top(x, kept)
                (total,) = self._stage([f"LN({' + '.join(map(_exp, x))})"], kept + x)
                return [f"{v} - {total}" for v in x]
            case steps.Centre():
                x, floor = self._below_top(x, kept), number(-steps.CENTRE_DEPTH)
                held = " + ".join(f"CASE WHEN {v} < {floor} THEN {floor} ELSE {v} END" for v in x)
                (total,) = self._stage([held], kept + x)
                return [f"{v} - {total} / {len(x)}" for v in x]
            case steps.Diagonal(scale, shift):
                return [f"{v} * {number(a)}{plus(b)}" for v, a, b in zip(x, scale, shift, strict=True)]
            case steps.Matrix(weights, shift):
                return [_weighted(row, x) + plus(b) for row, b in zip(weights, shift, strict=True)]
            case steps.PerClass(curves):
                span = (-LARGEST if any(each.left or each.x[0] < 0 for each in curves) else 0.0, LARGEST)
                return [expression((curve,), v, span, "    ") for curve, v in zip(curves, x, strict=True)]
            case steps.Mixture(shares, chains):
                pieces: list[list[str]] = []
                for chain in chains:
                    pieces.append(self.run(chain, x, [*kept, *x, *(v for piece in pieces for v in piece)]))
                return [
                    _weighted(tuple(share * (1 - 1e-15) for share in shares), list(each))
                    for each in zip(*pieces, strict=True)
                ]
        raise AssertionError(step)

    def text(self, outputs: dict[str, str]) -> str:
        """`outputs` gives the formula for each name, in which the last stage is `c`."""
        # SQLite 3.40 expects fewer rows of each stage, and from the sixth on would join them in quadratic time.
        nothing = f"UNION ALL SELECT {', '.join(self._keys * 2)} FROM calibration_0 WHERE 1 = 0"
        last = f"{self._stages[-1]}\n  -- No rows, but it makes SQLite index the join\n  {nothing}"
        selects = map(self._dialect.stage.format, [*self._stages[:-1], last])
        stages = ",\n".join(f"calibration_{at} AS {select}" for at, select in enumerate(selects))
        added = ",\n  ".join(f"{formula} AS {name}" for name, formula in outputs.items())
        equal = [f"{score} = c.{key}" for score, key in zip(self._scores, self._keys, strict=True)]
        # Without the guards, a row that holds text would join a row that holds 0.
        same = "\n  AND ".join(self._guards + equal)
        last = f"calibration_{len(self._stages) - 1}"
        return f"WITH {stages}\nSELECT t.*,\n  {added}\nFROM {self._table} t LEFT JOIN {last} c\n  ON {same}"


def _exp(value: str) -> str:
    return f"CASE WHEN {value} < {number(EXP_FLOOR)} THEN 0e0 ELSE EXP({value}) END"


def _weighted(weights: tuple[float, ...], values: list[str]) -> str:
    return " + ".join(f"{value} * {number(weight)}" for weight, value in zip(weights, values, strict=True))
