"""The options that commands share, spelled once."""

import csv
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from tui_calib.cli.output import say
from tui_calib.data.source import Source
from tui_calib.options import BINNINGS, DIALECTS, KINDS, Reading, Settings
from tui_calib.text import listing

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def _names(_: click.Context, __: click.Parameter, value: str | None) -> tuple[str, ...]:
    """A list with commas. A name that holds a comma goes in double quotes."""
    return tuple(filter(None, next(csv.reader([value.replace("\n", " ")], skipinitialspace=True), []))) if value else ()


def _edges(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[float, ...]:
    try:
        return tuple(map(float, _names(context, parameter, value)))
    except ValueError as error:
        raise click.BadParameter("give numbers with commas between them, as in 0.05,0.1,0.3.") from error


def _column(flag: str, text: str) -> Callable[[F], F]:
    return click.option(flag, metavar="COL", help=text)


_FLAGS: dict[str, Callable[[Any], Any]] = {
    "file": click.argument("file", required=False, type=PATH),
    "demo": click.option("--demo", is_flag=True, help="Use the built-in sample in place of FILE."),
    "score": click.option(
        "--score", metavar="COL", multiple=True, help="A binary model's scores. Repeat to compare models."
    ),
    "classes": click.option(
        "--classes", metavar="A,B,C", callback=_names, help="A column per class; COL=LABEL or a prefix, p_*."
    ),
    "label": _column("--label", "The outcome."),
    "positive": click.option("--positive", metavar="VALUE", help="The label that is the event."),
    "predicted": _column("--predicted", "The predicted class, where the score is the confidence in it."),
    "kind": click.option("--kind", type=click.Choice(KINDS), help="The scores' scale; score is any other."),
    "weight": _column("--weight", "Importance weights."),
    "count": _column("--count", "How many identical rows a row stands for."),
    "where": click.option("--where", metavar="EXPR", help="Keep the rows that meet this SQL condition."),
    "drop_invalid": click.option("--drop-invalid", is_flag=True, help="Go on without rows that hold bad values."),
    "encoding": click.option("--encoding", metavar="NAME", help="The text encoding.  [default: utf-8]"),
    "holdout": click.option(
        "--holdout", metavar="F", default=0.5, show_default=True, help="Share of rows to fit on; 0 and 1 too."
    ),
    "split": _column("--split", "The file's own split: calibration, test, train."),
    "split_by_time": click.option(
        "--split-by-time", is_flag=True, help="Fit on the past of --time, test on the future."
    ),
    "group": _column("--group", "Keep each group on one side of the split."),
    "seed": click.option(
        "--seed", metavar="N", default=42, show_default=True, help="Seeds the split and the intervals."
    ),
    "methods": click.option("--methods", metavar="A,B|all", callback=_names, help="Fit only these methods."),
    "metrics": click.option("--metrics", metavar="A,B", callback=_names, help="Compute only these metrics."),
    "bins": click.option("--bins", metavar="N", default=10, show_default=True, help="Bins of the diagram and of ECE."),
    "binning": click.option(
        "--binning", type=click.Choice(BINNINGS), default="uniform", help="Equal widths, or equal rows."
    ),
    "no_intervals": click.option("--no-intervals", is_flag=True, help="Point values only."),
    "by": _column("--by", "Measure each subgroup."),
    "time": _column("--time", "Look for drift, period by period."),
    "prevalence": click.option("--prevalence", metavar="P", type=float, help="The production share of positives."),
    "coverage": click.option("--coverage", metavar="C", type=float, help="Conformal prediction sets at this level."),
    "per_class": click.option("--per-class", is_flag=True, help="Reach --coverage within each class."),
    "cost_fp": click.option("--cost-fp", metavar="A", type=float, help="What a false alarm costs."),
    "cost_fn": click.option("--cost-fn", metavar="B", type=float, help="What a miss costs."),
    "bands": click.option(
        "--bands", metavar="X,Y", callback=_edges, help="Edges of the score bands.  [default: deciles]"
    ),
    "calibrator": click.option("--calibrator", metavar="PATH", type=PATH, help="Measure this saved calibrator too."),
    "ascii_only": click.option("--ascii", "ascii_only", is_flag=True, help="7-bit output."),
    "as_json": click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    "outputs": click.option(
        "-o",
        "--output",
        "outputs",
        metavar="PATH",
        type=PATH,
        multiple=True,
        required=True,
        help="Ends in .json, .py, .sql, .csv or .onnx. Repeat for several.",
    ),
    "dialect": click.option("--dialect", type=click.Choice(DIALECTS), default=DIALECTS[0], help="For .sql."),
    "table": click.option("--table", metavar="NAME", default="scores", help="The table that a multiclass .sql reads."),
}

READING = "file demo score classes label positive predicted kind weight count group where drop_invalid encoding"
SPLITTING = "holdout split time split_by_time seed prevalence coverage per_class"
MEASURING = "metrics bins binning no_intervals"
EXPLORING = f"{READING} {SPLITTING} methods {MEASURING} by cost_fp cost_fn bands calibrator ascii_only"


def flags(names: str) -> Callable[[F], F]:
    """Add these options. They, and the command's own options below this decorator, never drop a value in silence."""

    def decorate(command: F) -> F:
        for name in reversed(names.split()):
            command = _FLAGS[name](command)
        for parameter in getattr(command, "__click_params__", ()):
            if isinstance(parameter, click.Option) and not (parameter.multiple or parameter.is_flag):
                _mind_repeats(parameter)
        return command

    return decorate


def _mind_repeats(option: click.Option) -> None:
    """Click keeps only the last of a repeated option, in silence.

    Two ways to read a file are refused: dropping one would measure other rows or columns than were asked for.
    For any other option the last value holds, as a script that overrides its own defaults expects.
    """
    callback = option.callback

    def single(context: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(distinct := list(dict.fromkeys(values))) > 1:
            got = f"{option.opts[-1]} takes one value, but got {listing(map(str, distinct))}."
            if option.name in {field.name for field in fields(Reading)}:
                raise click.UsageError(f"{got} Give it once.")
            say(f"Warning: {got} The last one is used.")
        value = values[-1] if values else None
        return callback(context, parameter, value) if callback else value

    option.multiple, option.callback = True, single
    if isinstance(option.default, str | int | float):
        option.default = (option.default,)


def reading_of(given: dict[str, Any]) -> Reading:
    return Reading(**{field.name: given[field.name] for field in fields(Reading) if field.name in given})


def settings_of(given: dict[str, Any]) -> Settings:
    return Settings(**{field.name: given[field.name] for field in fields(Settings) if field.name in given})


def source_of(given: dict[str, Any]) -> Source:
    file: Path | None = given["file"]
    if (file is None) != given["demo"]:
        raise click.UsageError("Give one FILE, or - for a pipe, or --demo.")
    if file is None:
        return Source.demo()
    if str(file) != "-":
        return Source(file)
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("- reads a pipe, as in: cat scores.csv | tui-calib -")
    return Source(sys.stdin.buffer)
