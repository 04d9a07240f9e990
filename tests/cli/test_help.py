"""`--help` puts every option under a task, and its examples run."""

import re
import shlex

import pytest

from tests.made import binary, table
from tui_calib.cli.help import OTHER, TASKS
from tui_calib.cli.main import commands

EVERY = [[], *([name] for name in commands.commands)]


@pytest.mark.parametrize("command", EVERY, ids=str)
def test_every_option_is_under_a_task_within_80_columns(cli, command):
    text = cli(*command, "--help-all").out
    assert max(map(len, text.splitlines())) <= 80
    unplaced = set(re.findall(r"--[a-z-]+", text.partition(OTHER)[2])) - {"--help", "--help-all", "--version"}
    assert not unplaced, "Add these to TASKS."
    assert text.count("\n  $ tui-calib") == sum(f"\n{task.title}:\n" in text for task in TASKS) > 0


@pytest.mark.parametrize("command", EVERY, ids=str)
@pytest.mark.slow
def test_the_examples_run(cli, command):
    p, y = binary(300)
    columns = {"p": p, "churned": ["yes" if each else "no" for each in y], "region": ["EU", "US"] * 150}
    table(columns | {"day": ["2024-01-01", "2024-02-01", "2024-03-01"] * 100}, "scores.csv")
    assert cli("fit", "scores.csv", "--method", "platt", "-o", "model.json").status == 0
    assert cli("convert", "model.json", "-o", "old.json", "-o", "new.json").status == 0
    examples = re.findall(r"^  \$ tui-calib (.*)", cli(*command, "--help").out.replace("\\\n", ""), re.MULTILINE)
    assert examples
    for example in examples:
        ran = cli(*shlex.split(example))
        assert ran.status in ((0, 1) if command == ["check"] else (0,)), (example, ran.err)


def test_ascii_holds_for_messages_and_errors(cli):
    p, y = binary(300)
    written = cli("fit", table({"score": p, "label": y}, "données.csv"), "-o", "é.json", "--ascii")
    refused = cli("fit", "é.csv", "-o", "m.json", "--ascii")
    assert (written.status, refused.status) == (0, 2)
    assert (written.err + refused.err).isascii()
