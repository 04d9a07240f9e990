"""Rewrite the docs' lists of options and keys from what the code declares. Run it with `make docs`."""

import re
from pathlib import Path

import click

from tui_calib.cli.help import TASKS
from tui_calib.cli.main import commands
from tui_calib.tui.actions import ACTIONS

REFERENCE = Path(__file__).parents[1] / "docs/reference"


def options():
    records = {}
    for name, command in commands.commands.items():
        context = click.Context(command, info_name=name)
        for each in command.params:
            if isinstance(each, click.Option) and (record := each.get_help_record(context)):
                records.setdefault(max(each.opts, key=len), {}).setdefault(record, []).append(name)
    lines = []
    for task in TASKS:
        lines += ["", f"## {task.title}", ""]
        for flag in task.flags.split():
            for (usage, words), names in records[flag].items():
                said = " ".join(words.split()).replace("*", r"\*")
                lines.append(f"- `{usage}`: {said} ({', '.join(names)})")
    return lines


def keys():
    return ["", *(f"- `{each.shown}`: {each.title}" for each in ACTIONS)]


def pages():
    """Each page's path, and the text that it should have."""
    for name, lines in (("options.md", options()), ("app.md", keys())):
        before, _, after = re.split(r"<!-- (?:generated|end) -->", (REFERENCE / name).read_text())
        yield REFERENCE / name, "\n".join([f"{before}<!-- generated -->", *lines, "", f"<!-- end -->{after}"])


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
