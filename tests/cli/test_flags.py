"""No command drops a repeated flag."""

import click
import pytest

from tests.made import scores_file
from tui_calib.cli.main import commands


@pytest.mark.parametrize("command", commands.commands)
def test_no_option_drops_a_repeated_value(cli, command):
    options = [each for each in commands.commands[command].params if isinstance(each, click.Option)]
    valued = [option for option in options if not option.is_flag]
    assert [option.name for option in valued if not option.multiple] == []
    for option in (option for option in valued if option.callback and option.name not in ("label", "classes")):
        first, second = getattr(option.type, "choices", "12")[:2]
        name = option.opts[-1]
        assert f"{name} takes one value" in cli(command, name, first, name, second).err


def test_the_same_value_twice_passes(report):
    file = scores_file(rows=100)
    assert report(file, "--label", "label", "--label", "label")["models"] == report(file)["models"]


def test_two_readings_are_refused_and_a_later_setting_overrides(cli, refusal):
    file = scores_file(rows=100)
    assert "Give it once" in refusal("report", file, "--where", "score > 0.1", "--where", "score < 0.9")
    assert "Give it once" in refusal("check", file, "--max-ece", "0.001", "--max-ece", "0.5")
    ran = cli("report", file, "--holdout", "0.5", "--holdout", "0", "--json")
    assert (ran.json["settings"]["holdout"], "The last one is used" in ran.err) == (0, True)
