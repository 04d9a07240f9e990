"""Keys that arrive in one write, as over a slow link, do what they would do one by one."""

from pathlib import Path

import pytest

from tests.made import COMMAND, scores_file
from tests.terminal import DOWN, Terminal

pytestmark = pytest.mark.slow

READY = "e export"
BACKSPACE, CTRL_U, ESCAPE = b"\x7f", b"\x15", b"\x1b"


def test_bursts_in_fields_forms_pickers_and_pages():
    scores_file("other.csv", rows=300)
    with Terminal(COMMAND, scores_file(rows=200)) as terminal:
        terminal.until(READY).press(b"s0.29" + BACKSPACE + b"5\t" + CTRL_U + b"7\re" + CTRL_U + b"quick.py\r")
        terminal.until("Wrote quick.py")
        assert "--holdout 0.25 --seed 7" in Path("quick.py").read_text()
        terminal.press(b"\rt" + ESCAPE + b"ooth\t\r?" + ESCAPE + b":export\r" + CTRL_U + b"b.json\r").until(
            "Wrote b.json"
        )
        assert "other.csv" in Path("b.json").read_text()
        assert terminal.press(b"\rck\rq").wait() == 0
        assert b"--kind" in terminal.sent.rpartition(b"To open this again")[2]


def test_keys_wait_for_a_dialog_that_waits_for_the_file():
    with Terminal(COMMAND, scores_file(rows=200)) as terminal:
        terminal.until("q quit").press(b"e" + CTRL_U + b"quick.json\r").until("Wrote quick.json")


def test_a_held_key_is_not_drawn_for_each_repeat():
    with Terminal(COMMAND, scores_file(rows=200)) as terminal:
        terminal.until(READY).settle()
        before = len(terminal.sent)
        terminal.press(DOWN * 101 + b"?").until("Help")
        assert len(terminal.sent) - before < 40_000
