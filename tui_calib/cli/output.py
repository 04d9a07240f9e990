"""Results to stdout; messages and progress to stderr."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from tui_calib.mention import worded
from tui_calib.options.faces import as_flag

if TYPE_CHECKING:
    from tui_calib.views.blocks import Section
    from tui_calib.views.brief import Brief

ASCII_ONLY = "tui_calib.ascii_only"
"""The key, in the context's `meta`, that `--ascii` sets."""
_SCREEN_LINES = 45
_LEAST_CHART, _SMALL_CHART, TALL_CHART = 10, 14, 20


def say(message: str) -> None:
    """A message that cannot be delivered changes neither the work nor the exit status."""
    text, context = worded(message, as_flag), click.get_current_context(silent=True)
    if context and context.meta.get(ASCII_ONLY):
        from tui_calib.views.terminal.seven_bit import to_ascii

        text = to_ascii(text)
    with suppress(OSError):
        print(text, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A line that rewrites itself, where stderr is a terminal."""
    shown = ""

    def show(doing: str) -> None:
        nonlocal shown
        if doing != shown and sys.stderr.isatty():
            with suppress(OSError):
                print(f"\r{' ' * len(shown)}\r{doing}", end="", file=sys.stderr, flush=True)
        shown = doing

    try:
        yield show
    finally:
        show("")


def print_json(document: dict[str, Any], *, has_mentions: bool = True) -> None:
    print(json.dumps(worded(document, as_flag) if has_mentions else document, indent=2, allow_nan=False))


def check_one_form(as_json: bool, as_markdown: bool) -> None:
    if as_json and as_markdown:
        raise click.UsageError("--json and --markdown both go to standard output. Give one.")


def ascii_only() -> bool:
    """Whether results are in 7 bits: by `--ascii`, or because the terminal shows no more."""
    from tui_calib.views.terminal.seven_bit import needs_ascii

    return click.get_current_context().meta[ASCII_ONLY] or needs_ascii()


def print_sections(sections: "list[Section]", *, as_markdown: bool = False, chart_height: int = _SMALL_CHART) -> None:
    from tui_calib.views.markdown import markdown
    from tui_calib.views.terminal.seven_bit import to_ascii

    if as_markdown:
        sys.stdout.write(markdown([section.worded(as_flag) for section in sections], to_ascii if ascii_only() else str))
    else:
        sys.stdout.writelines(_drawn(sections, chart_height)[1:])


def _drawn(sections: "list[Section]", chart_height: int) -> list[str]:
    from rich.console import Console

    from tui_calib.views.terminal.render import prepare_charts, render
    from tui_calib.views.terminal.seven_bit import to_ascii

    console, seven_bit = Console(highlight=False), ascii_only()
    prepare_charts()
    with console.capture() as captured:
        for section in sections:
            console.line()
            console.print(
                render(section.worded(as_flag), console.width, chart_height, ascii_only=seven_bit), crop=False
            )
    lines = [line.rstrip() + "\n" for line in captured.get().splitlines()]
    return [*map(to_ascii, lines)] if seven_bit else lines


def print_brief(found: "Brief") -> None:
    """The diagram takes the lines that the words leave of one screen."""
    screen, last = (_drawn(each, TALL_CHART) for each in (found.screen, found.last))
    if (excess := len(screen) + len(last) - 1 - _SCREEN_LINES) > 0:
        screen = _drawn(found.screen, max(TALL_CHART - excess, _LEAST_CHART))
    sys.stdout.writelines([*screen[1:], *_drawn(found.added, TALL_CHART), *last])
