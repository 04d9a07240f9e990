"""`--help` and `--help-all`: the options by task, with examples. A new option joins by its flag in `TASKS`."""

from textwrap import fill, indent
from typing import NamedTuple

import click


class Task(NamedTuple):
    """A command shows the `flags` that it has, and the first of the `examples` that uses no others."""

    title: str
    flags: str
    examples: tuple[str, ...]


TASKS = (
    Task(
        "Set the limits",
        "--max-ece --max-ratio --max-log-loss --min-auc --max-psi --min-precision --min-recall --fail-on-change",
        ("--max-ece 0.05 --min-auc 0.7",),
    ),
    Task(
        "Choose what to list",
        "--between --sort --limit --show",
        ("--between 0.7,0.8 --sort change --limit 50 --show region,day",),
    ),
    Task(
        "Write the result",
        "--output --name --dialect --table --force",
        ("--output model.sql --dialect spark", "--output scored.csv --name risk", "--output rows.csv"),
    ),
    Task(
        "Say what the columns hold",
        "--score --classes --label --positive --predicted --kind --weight --count --labels --on --test-labels "
        "--ignore --each-file --event --follow-up --horizon --censored",
        ("--score p --label churned --positive yes", "--score p"),
    ),
    Task(
        "Choose the rows",
        "--demo --where --drop-invalid --encoding --sheet",
        ("--where \"region = 'EU'\"", "--drop-invalid"),
    ),
    Task(
        "Split into calibration and test rows",
        "--holdout --folds --split --test --split-by-time --group --seed",
        ("--holdout 0.3 --seed 1", "--seed 1"),
    ),
    Task(
        "Choose the calibrator",
        "--method --methods --refit --prevalence --calibrator",
        ("--methods platt,isotonic", "--method isotonic", "--calibrator model.json", "--prevalence 0.02"),
    ),
    Task("Measure", "--metrics --bins --binning --no-intervals", ("--bins 20 --binning quantile",)),
    Task(
        "Find where and when the model is wrong",
        "--segments --by --time",
        ("--segments region --by region --time day", "--segments region --time day", "--time day", "--segments region"),
    ),
    Task(
        "Turn probabilities into decisions",
        "--top --precision --recall --accuracy --cost-fp --cost-fn --current --grades --bands --coverage --per-class",
        ("--top 0.1", "--cost-fp 1 --cost-fn 5", "--coverage 0.9"),
    ),
    Task(
        "Choose the output",
        "--full --json --markdown --html --figure --bands-csv --ascii",
        ("--html report.html", "--json", "--ascii"),
    ),
)
OTHER = "Other options"
_MOST_LINES, _ALL = 45, "tui_calib.help_all"

_STARTS = {
    "app": "scores.csv",
    "apply": "apply model.json scores.csv",
    "check": "check scores.csv",
    "convert": "convert model.json",
    "diff": "diff old.json new.json scores.csv",
    "show": "show model.json",
    "fit": "fit scores.csv",
    "report": "report scores.csv",
    "rows": "rows scores.csv",
}
_NEEDS = {"fit": ("--output", "-o model.json")}
"""What a command cannot run without: it is added to the examples that lack the flag."""


def _example(task: Task, command: str, flags: set[str]) -> str:
    for example in task.examples:
        used = {word for word in example.split() if word.startswith("--")}
        if used <= flags:
            flag, words = _NEEDS.get(command, ("", ""))
            return " ".join(filter(None, ["tui-calib", _STARTS[command], "" if flag in used else words, example]))
    return ""


def _folded(example: str, width: int) -> str:
    """On two lines if need be, and still fit to paste into a shell."""
    if len(example) <= width:
        return example
    cut = example.rindex(" --", 0, width - 1)
    return f"{example[:cut]} \\\n     {example[cut:]}"


def _show_all(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        ctx.meta[_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()


HELP_ALL = click.Option(
    ["--help-all"], is_flag=True, is_eager=True, expose_value=False, callback=_show_all, help="Explain every option."
)


def write_tasks(name: str, options: list[click.Parameter], ctx: click.Context, formatter: click.HelpFormatter) -> None:
    """The options of the command of this name, under their tasks: explained if that fits a screen or was asked for.

    Otherwise each task has an example and the names of its other flags, for as long as there is room for those.
    """
    options = [each for each in options if isinstance(each, click.Option)]
    records = {max(each.opts, key=len): record for each in options if (record := each.get_help_record(ctx))}
    before, room = [*formatter.buffer], _MOST_LINES - (3 if ctx.command.epilog else 0)
    _explained(name, records, formatter)
    for listed in (True, False):
        if ctx.meta.get(_ALL) or formatter.getvalue().count("\n") <= room:
            return
        formatter.buffer[:] = before
        _examples(name, set(records), formatter, listed=listed)


def _explained(name: str, records: dict[str, tuple[str, str]], formatter: click.HelpFormatter) -> None:
    left = dict(records)
    for task in TASKS:
        if rows := [left.pop(flag) for flag in task.flags.split() if flag in left]:
            with formatter.section(task.title):
                formatter.write_dl(rows, col_max=20)
                if example := _example(task, name, set(records)):
                    formatter.write(f"  $ {_folded(example, formatter.width - 4)}\n")
    with formatter.section(OTHER):
        formatter.write_dl(list(left.values()), col_max=20)


def _examples(name: str, flags: set[str], formatter: click.HelpFormatter, *, listed: bool) -> None:
    formatter.write_paragraph()
    for task in TASKS:
        example = _example(task, name, flags)
        others = [flag for flag in task.flags.split() if flag in flags and flag not in example.split()]
        if example or others:
            formatter.write_text(f"{task.title}:")
            formatter.write(f"  $ {_folded(example, formatter.width - 4)}\n" * bool(example))
            if others and (listed or not example):
                also = fill(" ".join(["also"] * bool(example) + others), formatter.width - 4, break_on_hyphens=False)
                formatter.write(f"{indent(also, '    ')}\n")
    formatter.write("\n--help-all explains every option.\n")


class Command(click.Command):
    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), HELP_ALL]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_tasks(ctx.info_name or "", self.get_params(ctx), ctx, formatter)
