"""The app through a real OpenSSH server: `make test-ssh`."""

import re
import time
from pathlib import Path

import pytest

from tests import servers
from tests.made import COMMAND, scores_file
from tests.terminal import DOWN, Terminal

pytestmark = pytest.mark.ssh
READY = "e export"


@pytest.fixture(scope="module")
def ssh():
    with servers.sshd() as words:
        yield words


def remote(ssh, arguments, before="", **environment):
    here = Path.cwd()
    line = f"cd {here}; echo $$ > pid; exec env TMPDIR={here} LANG=C.UTF-8 {before} {COMMAND} {arguments}"
    return Terminal(*ssh, line, **environment)


def test_bytes_on_the_wire(ssh):
    with remote(ssh, "--demo") as terminal:
        terminal.until(READY).settle(2)
        assert terminal.settle(3) == 0
        switches = [terminal.press(DOWN).settle() for _ in range(9)]
        assert 0 < max(switches) <= 10_000
        # Keys that arrive together are drawn together, so a slow link is not left with a frame for each.
        held = terminal.press(DOWN * 182).settle(2)
        assert ">raw" in terminal.text  # 191 steps round ten methods, from the last.
        assert held < 20 * max(switches)
        terminal.press(b"e").until("ctrl+r").settle(2)
        assert terminal.settle(3) == 0


@pytest.mark.parametrize(
    ("term", "language"), [("xterm-256color", "C.UTF-8"), ("screen", "C.UTF-8"), ("linux", "C.UTF-8"), ("xterm", "C")]
)
def test_it_reads_in_any_terminal_and_on_any_background(ssh, term, language):
    with remote(ssh, "--demo", f"LANG={language}", TERM=term) as terminal:
        terminal.until(READY).until("Overconfident")
        assert terminal.sent.isascii() == (term == "linux" or language == "C")
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        assert {cell.bg for cell in cells} == {"default"}
        assert not re.search(rb"\x1b\[[\d;]*[34]8;2;", terminal.sent)


def test_quitting_does_not_wait_for_a_load(ssh):
    with remote(ssh, "endless", 'sh -c \'mkfifo endless; exec "$0" "$@"\'') as terminal:
        terminal.until("Reading").press(b"q")
        assert terminal.wait() == 0


@pytest.mark.parametrize("arguments", ["data.csv", "apply m.json data.csv -o out.csv"])
def test_a_dropped_connection_leaves_nothing(ssh, cli, arguments):
    cli("fit", scores_file(rows=200), "-o", "m.json")
    scores_file(rows=1_000_000)
    with remote(ssh, arguments) as terminal:
        terminal.until("Writing" if "apply" in arguments else "calibration").process.kill()
    process, deadline = Path("/proc", Path("pid").read_text().strip(), "stat"), time.monotonic() + 30
    while process.exists() and ") Z " not in process.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "m.json", "pid"]
