"""The command line: which command runs, and how a failure leaves."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click

from tui_calib import __version__
from tui_calib.cli.answers import error_text
from tui_calib.cli.apply import apply
from tui_calib.cli.check import check
from tui_calib.cli.convert import convert
from tui_calib.cli.diff import diff
from tui_calib.cli.explore import explore
from tui_calib.cli.fit import fit
from tui_calib.cli.help import HELP_ALL, write_tasks
from tui_calib.cli.output import say
from tui_calib.cli.report import report
from tui_calib.cli.rows import rows
from tui_calib.cli.show import show
from tui_calib.crash import CRASHED, crash_message
from tui_calib.errors import CalibrationError, out_of_memory
from tui_calib.files import leave

_OWN_FLAGS = ("--help", "--help-all", "-h", "--version")
_ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")


class _Commands(click.Group):
    """A reader that has seen enough, such as head, is no failure, though Click would exit with 1.

    `check` outlives its pipe and gives its own status.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with suppress(BrokenPipeError):
            return super().parse_args(ctx, args)
        raise click.exceptions.Exit(0)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), HELP_ALL]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """With no command the app runs, so its options are listed here."""
        self.format_commands(ctx, formatter)
        write_tasks("app", [*explore.params, *self.get_params(ctx)], ctx, formatter)

    def invoke(self, ctx: click.Context) -> object:
        with suppress(BrokenPipeError):
            try:
                return super().invoke(ctx)
            except CalibrationError as error:
                # Here, since `say` needs the context to know of --ascii.
                say(error_text(error, ctx.obj))
                return 2
        raise click.exceptions.Exit(0)


@click.group(
    cls=_Commands,
    commands={
        "app": explore,
        "report": report,
        "rows": rows,
        "fit": fit,
        "apply": apply,
        "check": check,
        "diff": diff,
        "show": show,
        "convert": convert,
    },
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    options_metavar="[FILE | - | --demo] [OPTIONS]  or  tui-calib",
    epilog="`tui-calib COMMAND --help` lists a command's options. "
    "Exit status: 0 done, 1 a check failed, 2 bad input, 3 an unexpected error.",
)
@click.version_option(__version__, message="tui-calib %(version)s")
def commands() -> None:
    """See whether a classifier's probabilities are right, fix them, and export the fix.

    \b
      tui-calib --demo                        try it on a sample
      tui-calib scores.csv                    diagram, methods and verdict
      tui-calib report scores.csv             the same, printed
      tui-calib fit scores.csv -o model.json  save a calibrator
      tui-calib apply model.json new.csv      calibrate new scores
    """


def _invoke(arguments: Sequence[str]) -> int:
    named = bool(arguments) and arguments[0] in (*commands.commands, *_OWN_FLAGS)
    status = commands.main([*([] if named else ["app"]), *arguments], "tui-calib", standalone_mode=False, obj=arguments)
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    return status if isinstance(status, int) else 0


def main(arguments: Sequence[str]) -> int:
    try:
        return _invoke(arguments)
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return 2
    except MemoryError:
        say(f"Error: {out_of_memory().message}")
        return 2
    except OSError as error:
        say(f"Error: cannot write the output: {error.strerror}.")
        return 2
    except Exception as error:
        say(crash_message(error))
        return CRASHED


def _fill_closed_streams() -> None:
    """After `>&-` Python has no stream, and the next file to be opened would get the output in its place.

    Standard output is opened for reading, so that a result which goes nowhere is an error. Messages are discarded.
    """
    if sys.stdin is None:
        os.open(os.devnull, os.O_RDONLY)
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", encoding="utf-8", errors="backslashreplace")


def run() -> NoReturn:
    # The engine spreads its own work over the cores; idle BLAS threads would spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and batches of rows make many objects and no cycles.
    gc.set_threshold(200_000)
    _fill_closed_streams()
    for number in (getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: leave(128 + received))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    leave(main(sys.argv[1:]))
