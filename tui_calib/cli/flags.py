"""The flags: those that follow from the declared options, and those that only commands have."""

import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from tui_calib.cli.output import ASCII_ONLY, say
from tui_calib.data.source import Source
from tui_calib.files import reserved
from tui_calib.options.faces import GROUPS, OPTIONS
from tui_calib.options.limits import Limits
from tui_calib.options.option import NAMES, PAIR, SWITCH, Values, declarations, flag
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading, joined_groups
from tui_calib.options.settings import Settings
from tui_calib.text import listing, quoted

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def _parser(values: Values) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            return values.parse(text)
        except ValueError:
            raise click.BadParameter(f"give {values.expected}, not {quoted(text)}.") from None

    return parse


def _declared(name: str, default: object) -> Callable[[F], F]:
    declared = OPTIONS[name]
    if declared.values is SWITCH:
        return click.option(flag(name), is_flag=True, help=declared.help)
    if declared.values is PAIR:
        return click.option(f"{flag(name)}/{flag(name, False)}", default=None, help=declared.help)
    return click.option(
        flag(name),
        type=click.Choice(declared.choices) if declared.choices else _parser(declared.values),
        metavar=declared.metavar or None,
        multiple=declared.repeats,
        help=declared.help + (f"  [default: {default}]" if default else ""),
    )


def _note_ascii(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    ctx.meta[ASCII_ONLY] = given


_FLAGS: dict[str, Callable[[Any], Any]] = {
    **{field.name: _declared(field.name, field.default) for group in GROUPS for field in fields(group)},
    "file": click.argument("file", nargs=-1, type=PATH),
    "demo": click.option("--demo", is_flag=True, help="Use the built-in sample in place of FILE."),
    "calibrator": click.option("--calibrator", metavar="PATH", type=PATH, help="Measure this saved calibrator too."),
    "ascii_only": click.option(
        "--ascii", is_flag=True, is_eager=True, expose_value=False, callback=_note_ascii, help="7-bit output."
    ),
    "as_json": click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    "as_markdown": click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request."),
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
}

READING = (
    "file demo score classes label positive predicted kind weight count group where drop_invalid encoding sheet "
    "labels on ignore event follow_up horizon censored each_file"
)
SPLITTING = "holdout folds split test test_labels time split_by_time seed prevalence coverage per_class"
MEASURING = "metrics bins binning no_intervals"
ACTING = "top precision recall accuracy cost_fp cost_fn current grades"
EXPLORING = f"{READING} {SPLITTING} methods {MEASURING} by segments {ACTING} bands calibrator ascii_only"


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

    Repeated labels become one list, and so do several models' classes.
    Otherwise, two ways to read a file are refused: dropping one would measure other rows or columns than asked for.
    So are two limits or calibrators, of which `check` would heed one. For any other option the last value holds, as
    a script that overrides its own defaults expects.
    """

    def single(_: click.Context, __: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(distinct := list(dict.fromkeys(values))) > 1:
            if option.name == "label":
                return NAMES.write(values)
            if option.name == "classes":
                return joined_groups(distinct)
            got = f"{option.opts[-1]} takes one value, but got {listing(map(str, distinct))}."
            if option.name in (*declarations(Reading), *declarations(Limits), "calibrator"):
                raise click.UsageError(f"{got} Give it once.")
            say(f"Warning: {got} The last one is used.")
        return values[-1] if values else None

    option.multiple, option.callback = True, single
    if isinstance(option.default, str | int | float):
        option.default = (option.default,)


def plan_of(given: dict[str, Any]) -> Plan:
    return Plan(Reading.of(given), Settings.of(given))


def source_of(given: dict[str, Any]) -> Source:
    """What FILE... names. Until the command ends, no output can replace its files or those of a further input."""
    source = _source(given["file"], demo=given["demo"])
    inputs = source.inputs(plan_of(given).reading.files)
    click.get_current_context().with_resource(reserved(inputs))
    return source


def _source(files: tuple[Path, ...], *, demo: bool) -> Source:
    if bool(files) == demo:
        raise click.UsageError("Give one FILE or several, or - for a pipe, or --demo.")
    if demo:
        return Source.demo()
    if "-" not in map(str, files):
        return Source(files[0], more=files[1:])
    if len(files) > 1:
        raise click.UsageError("- reads a pipe, and cannot go with other files.")
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("- reads a pipe, as in: cat scores.csv | tui-calib -")
    return Source(sys.stdin.buffer)
