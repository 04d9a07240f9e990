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
_CHART_LINES, _SMALL_CHART = (10, 20), 14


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


def print_markdown(sections: "list[Section]", *, ascii_only: bool) -> None:
    from tui_calib.views.markdown import markdown
    from tui_calib.views.terminal.seven_bit import needs_ascii, to_ascii

    spell = to_ascii if ascii_only or needs_ascii() else str
    sys.stdout.write(markdown([section.worded(as_flag) for section in sections], spell))


def print_report(sections: "list[Section]", *, as_markdown: bool, ascii_only: bool) -> None:
    if as_markdown:
        print_markdown(sections, ascii_only=ascii_only)
    else:
        sys.stdout.writelines(_drawn(sections, _SMALL_CHART, ascii_only)[1:])


def _drawn(sections: "list[Section]", chart_height: int, ascii_only: bool) -> list[str]:
    from rich.console import Console

    from tui_calib.views.terminal.render import prepare_charts, render
    from tui_calib.views.terminal.seven_bit import needs_ascii, to_ascii

    console, ascii_only = Console(highlight=False), ascii_only or needs_ascii()
    prepare_charts()
    with console.capture() as captured:
        for section in sections:
            console.line()
            console.print(
                render(section.worded(as_flag), console.width, chart_height, ascii_only=ascii_only), crop=False
            )
    lines = [line.rstrip() + "\n" for line in captured.get().splitlines()]
    return [*map(to_ascii, lines)] if ascii_only else lines


def print_sections(sections: "list[Section]", *, ascii_only: bool) -> None:
    sys.stdout.writelines(_drawn(sections, _CHART_LINES[1], ascii_only)[1:])


def print_brief(found: "Brief", most: int, *, ascii_only: bool) -> None:
    """The diagram takes the lines that the words leave of `most`."""
    least, tallest = _CHART_LINES
    screen, last = (_drawn(each, tallest, ascii_only) for each in (found.screen, found.last))
    if (excess := len(screen) + len(last) - 1 - most) > 0:
        screen = _drawn(found.screen, max(tallest - excess, least), ascii_only)
    sys.stdout.writelines([*screen[1:], *_drawn(found.added, tallest, ascii_only), *last])
