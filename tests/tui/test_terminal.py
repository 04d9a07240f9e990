"""The real program in a real terminal: every way out leaves it as it was."""

import os
import re
import signal
from pathlib import Path

import pytest

from tests.made import COMMAND, scores_file
from tests.terminal import DOWN, Terminal

pytestmark = pytest.mark.slow

READY = "e export"


@pytest.mark.parametrize(
    ("leave", "status"), [(b"q", 0), (b"\x03", 0), (signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGQUIT, 131)]
)
def test_every_exit_restores_the_terminal(leave, status):
    with Terminal(COMMAND, scores_file(rows=200), TMPDIR=".") as terminal:
        terminal.until(READY)
        terminal.press(leave) if isinstance(leave, bytes) else terminal.process.send_signal(leave)
        assert terminal.wait() == status
        assert terminal.restored
    assert os.listdir() == ["data.csv"]  # noqa: PTH208


def test_a_missing_file_gives_one_message():
    with Terminal(COMMAND, "absent.csv") as terminal:
        assert terminal.wait() == 2
        assert terminal.restored
        assert b"Error: Cannot read absent.csv" in terminal.sent


def test_a_pipe_leaves_the_keys_working_and_a_stray_byte_does_no_harm():
    with Terminal("sh", "-c", f"cat {scores_file()} | {COMMAND} -", COLUMNS="30", LINES="10") as terminal:
        terminal.until("standard input").until(READY).press(b"\xe9").press(DOWN).until(">raw").press(b"q")
        assert terminal.wait() == 0


def test_it_can_be_left_while_a_pipe_is_still_open():
    os.mkfifo("slow")
    with Terminal(COMMAND, "slow") as terminal:
        terminal.until("Reading").press(b"q")
        assert terminal.wait() == 0
        assert terminal.restored


def test_a_dropped_connection_ends_it_even_under_nohup():
    with Terminal("sh", "-c", f"trap '' HUP; exec {COMMAND} {scores_file(rows=200)}", TMPDIR=".") as terminal:
        terminal.until(READY).hang_up()
        assert terminal.process.wait(60) is not None
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_no_color_and_the_c_locale():
    with Terminal(COMMAND, scores_file(rows=200), NO_COLOR="1", LC_ALL="C") as terminal:
        terminal.until(READY).press(b"e").until("ctrl+r")
        assert terminal.sent.isascii()
        codes = {code for found in re.findall(rb"\x1b\[([\d;]*)m", terminal.sent) for code in found.split(b";")}
        assert codes <= {b"", b"0", b"1", b"2", b"4", b"7", b"39", b"49"}


@pytest.mark.parametrize("language", ["", "C.UTF-8"])
def test_lc_ctype_alone_gives_ascii(language):
    with Terminal(COMMAND, scores_file(rows=200), LC_ALL="", LC_CTYPE="C", LANG=language) as terminal:
        assert terminal.until(READY).sent.isascii()


def test_ctrl_z_suspends_and_fg_redraws():
    with Terminal("bash", "--norc", "-i", PS1="prompt> ", HISTFILE="") as terminal:
        terminal.until("prompt>").press(f"{COMMAND} {scores_file(rows=200)}\n".encode())
        terminal.until(READY).press(b"\x1a").until("Stopped")
        assert terminal.sent.rfind(b"\x1b[?1049l") > terminal.sent.rfind(b"\x1b[?1049h")
        terminal.screen.reset()
        terminal.press(b"fg\n").until(READY).until("isotonic").press(b"q").until("To open this again")


def test_ctrl_z_is_ignored_where_no_shell_could_resume_it():
    with Terminal(COMMAND, scores_file(rows=200)) as terminal:
        assert terminal.until(READY).press(b"\x1aq").wait() == 0
