"""A binary calibrator as one SQL expression.

An expression cannot name a value, so a branch inside a step would repeat all that comes before it. The
chain is monotone, so every branch is decided on the score itself, and each leaf is one plain formula. A last
sigmoid is written once, around them all. A formula that starts with a bracket is wholly inside it.

SQLite before 3.46 keeps all that stands to the left of a nested formula on a stack of 100 places. So the nested operand
comes first wherever the order is free, as in `EXP(x) + 1`.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators import steps
from tui_calib.calibrators.steps import Chain, evaluate
from tui_calib.export.proof.probes import EXP_FLOOR, SOFTPLUS_FLAT, Span, bends

_FAN = 8
"""Branches per CASE. A tree keeps thousands of knots shallow and quick."""


def number(value: float) -> str:
    """With an exponent, so that every engine reads a double and not a decimal."""
    text = repr(float(value))
    return text if "e" in text else text.removesuffix(".0") + "e0"


def plus(value: float) -> str:
    return f" {'+' if value > 0 else '-'} {number(abs(value))}" if value else ""


@dataclass(frozen=True)
class _Term:
    """A formula, and its value for one score of the piece that it holds on. No formula: it is constant."""

    sql: str | None
    value: float


def _after(step: steps.Step, term: _Term) -> _Term:
    value = float(step(np.array([term.value]))[0])
    return _Term(term.sql and _formula(step, term.sql, term.value), value)


def _line(x: str, slope: float, level: float) -> str:
    return x if (slope, level) == (1, 0) else f"({x} * {number(slope)}{plus(level)})"


def _formula(step: steps.Step, x: str, at: float) -> str | None:
    match step:
        case steps.LogOdds(low, high):
            p = x if at >= low else f"({x} + {number(low)}) / 2"
            q = f"(1 - {x})" if 1 - at >= high else f"((1 - {x} + {number(high)}) / 2)"
            return f"LN({p} / {q})"
        case steps.Affine(scale, shift):
            return _line(x, scale, shift) if scale else None
        case steps.Beta(a, b, c) if abs(at) >= SOFTPLUS_FLAT:
            return _formula(steps.Affine(a if at < 0 else b, c), x, at)
        case steps.Beta(a, b, c):
            return f"(LN(EXP({x}) + 1) * {number(b)} - LN(EXP(-{x}) + 1) * {number(a)}{plus(c)})"
        case steps.Exp() if at >= steps.EXP_SERIES:
            return f"({x} * ({x} / 2 + 1) + 1)"
        case steps.Exp():
            return f"EXP({x})" if at >= EXP_FLOOR else None
        case steps.Sigmoid():
            return f"(1 / (EXP(-{x}) + 1))" if EXP_FLOOR <= at < SOFTPLUS_FLAT else None
        case steps.Piecewise():
            return _segment(step, x, at)
    raise AssertionError(step)


def _segment(curve: steps.Piecewise, x: str, at: float) -> str | None:
    """Measured from its knot, unless it is a line in log-odds that loses no more than two digits as slope and level."""
    knots, heights = curve.x, curve.y
    after = int(np.searchsorted(knots, at, side="right"))
    start, low = knots[max(after - 1, 0)], heights[max(after - 1, 0)]
    if 0 < after < len(knots):
        run, rise = knots[after] - start, heights[after] - low
    else:
        run, rise = 1.0, curve.right if after else curve.left
    if not rise:
        return None
    if curve.left and abs(rise * start) < 100 * run:
        return _line(x, rise / run, low - rise / run * start)
    return f"(({x}{plus(-start)}){f' / {number(run)}' * (run != 1)} * {number(rise)}{plus(low)})"


def _through(chain: Chain, term: _Term, *, log_odds: bool = False) -> str:
    """`log_odds` says that a sigmoid will follow, whose EXP must neither overflow nor underflow."""
    match chain:
        case steps.LogOdds(low, high), steps.Beta(a, b, c), *rest if term.sql and low <= term.value <= 1 - high:
            sql = f"(LN({term.sql}) * {number(a)} - LN(1 - {term.sql}) * {number(b)}{plus(c)})"
            term, chain = _Term(sql, float(evaluate(chain[:2], np.array([term.value]))[0])), tuple(rest)
    for step in chain:
        term = _after(step, term)
    if log_odds and not EXP_FLOOR <= term.value < SOFTPLUS_FLAT:
        return number(np.clip(term.value, EXP_FLOOR, SOFTPLUS_FLAT))
    return term.sql or number(term.value if abs(term.value) > 1e-300 else 0.0)


def _inside(start: float, end: float) -> float:
    middle = start / 2 + end / 2
    return middle if start < middle < end else start


def _pieces(chain: Chain, score: str, span: Span) -> list[tuple[float, str]]:
    """Where each piece starts, and its formula up to a last sigmoid."""
    flat, log_odds = _flat_around_zero(chain, span), _ends_in_sigmoid(chain)
    cuts = [cut for cut in bends(chain, span).tolist() if not -flat < cut < flat]
    starts = sorted({span[0], *cuts, *(edge for edge in (-flat, flat) if flat and span[0] < edge < span[1])})
    pieces: list[tuple[float, str]] = []
    for start, end in zip(starts, [*starts[1:], span[1]], strict=True):
        term = _Term(None, 0.0) if -flat <= start < flat else _Term(score, _inside(start, end))
        # What lifts an exact 0 or 1 is a piece of next to no width, and needs no formula.
        if end - start <= 1e-300 and np.ptp(evaluate(chain, np.array([start, end]))) < 1e-15:
            term = _Term(None, start)
        formula = _through(chain[: len(chain) - log_odds], term, log_odds=log_odds)
        if not pieces or pieces[-1][1] != formula:
            pieces.append((start, formula))
    return pieces


def _ends_in_sigmoid(chain: Chain) -> bool:
    return chain[-1:] == (steps.Sigmoid(),)


def _flat_around_zero(chain: Chain, span: Span) -> float:
    """A size below which the score is as good as 0. PostgreSQL refuses a product that underflows."""
    if not chain or isinstance(chain[0], steps.LogOdds):
        return 0.0
    for size in (1e-100, 1e-300, 1e-315):
        if np.ptp(evaluate(chain, np.array([max(-size, span[0]), size]))) < 1e-13:
            return size
    return 0.0


def _tree(pieces: list[tuple[float, str]], score: str, indent: str) -> str:
    if len(pieces) == 1:
        return pieces[0][1]
    size = -(-len(pieces) // _FAN)
    branches = [pieces[start : start + size] for start in range(0, len(pieces), size)]
    inner, lines = indent + "  ", []
    for branch, following in zip(branches, [*branches[1:], None], strict=True):
        test = f"WHEN {score} < {number(following[0][0])} THEN" if following else "ELSE"
        formula = _tree(branch, score, inner)
        lines.append(f"{inner}{test} {formula[1:-1] if formula.startswith('(') else formula}\n")
    return f"CASE\n{''.join(lines)}{indent}END"


def _blend(chain: Chain, score: str, span: Span, indent: str, share: float) -> str:
    """For a chain that ends in a mixture, whose weights are multiplied by `share`."""
    mixture = chain[-1]
    assert isinstance(mixture, steps.Mixture)
    parts = (expression(chain[:-1] + part, score, span, indent) for part in mixture.chains)
    terms = (f"{part} * {number(weight * share)}" for weight, part in zip(mixture.weights, parts, strict=True))
    return "(" + f"\n{indent}+ ".join(terms) + ")"


def _pieces_after_blend(head: Chain, tail: Chain, score: str, span: Span, indent: str) -> list[tuple[float, str]]:
    """The steps after a mixture take its sum, of which each piece holds only the part for its own scores."""
    starts, pieces = sorted({span[0], *bends(tail, span, head).tolist()}), []
    for start, end in zip(starts, [*starts[1:], span[1]], strict=True):
        blend = _blend(head, score, (start, end), indent + "  ", 1.0)
        term = _Term(blend, float(evaluate(head, np.array([_inside(start, end)]))[0]))
        pieces.append((start, _through(tail, term)))
    return pieces


def expression(chain: Chain, score: str, span: Span, indent: str = "") -> str:
    """For a `score` that lies within `span`."""
    ends = [index + 1 for index, step in enumerate(chain) if isinstance(step, steps.Mixture)]
    if not ends:
        pieces = _pieces(chain, score, span)
        tree = _tree(pieces, score, indent)
        tree = f"({tree})" if tree.startswith("-") else tree
        return f"(1 / (EXP(-{tree}) + 1))" if _ends_in_sigmoid(chain) else tree
    head, tail = chain[: ends[-1]], chain[ends[-1] :]
    if tail:
        return _tree(_pieces_after_blend(head, tail, score, span, indent), score, indent)
    # Weights that sum to just under 1 keep the blend from rounding above 1.
    return _blend(head, score, span, indent, 1 - 1e-15)
