"""The app in a pseudo-terminal: its start, its keys, its bytes and its exit."""

import sys
import tempfile
import time

import numpy as np

from benchmarks.common import COMMAND, measure, scores_file, show, timed
from tests.terminal import DOWN, Terminal

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("tui-calib")
Empty().run()
"""


def arrival(terminal, marker):
    """Waits on the raw bytes: emulating the screen would add its own time."""
    seen = b""
    while marker not in seen:
        seen += terminal.read(60, draw=False)


def seconds_to(marker, *words):
    with Terminal(*words) as terminal:
        arrival(terminal, marker)
        return time.perf_counter() - terminal.started


def keys(terminal):
    terminal.until("e export", 300).settle()
    waits, sizes = [], []
    for _ in range(27):
        before = len(terminal.sent)
        waits.append(timed(lambda: arrival(terminal.press(DOWN), b"perfect")))
        terminal.settle(0.15)
        sizes.append(len(terminal.sent) - before)
    return np.median(waits), max(sizes)


def main(folder):
    starts = [
        (
            seconds_to(b"tui-calib", sys.executable, "-c", EMPTY_APP),
            seconds_to(b"tui-calib", COMMAND, "--demo"),
            seconds_to(b"perfect", COMMAND, "--demo"),
            measure(sys.executable, "-c", "import sklearn.calibration")[0],
        )
        for _ in range(7)
    ]
    empty, frame, diagram, imported = np.median(starts, axis=0)
    show("First frame, over an empty Textual app's", frame / empty, most=1.3)
    show("First diagram, over `import sklearn.calibration`", diagram / imported, most=1)
    large = scores_file(folder, 10**7)
    with Terminal(COMMAND, "--demo") as terminal:
        demo, size = keys(terminal)
        show("Bytes sent while idle", terminal.settle(3), most=0)
        for _ in range(90):
            terminal.press(DOWN).read(1 / 30, draw=False)
            time.sleep(1 / 60)
        show("Seconds of drawing after a held key is let go", timed(lambda: terminal.settle(0.5)) - 0.5, most=0.3)
    show("Kilobytes for a switch of method at 80x24", size / 1000, most=10)
    with Terminal(COMMAND, large) as terminal:
        show(f"Key to redraw, 10 million rows over the demo's {1000 * demo:.0f} ms", keys(terminal)[0] / demo, most=1.5)
    for stage in ("Reading", "Fitting"):
        with Terminal(COMMAND, large) as terminal:
            terminal.until(stage).read(0.3)
            show(f"Seconds to quit while {stage.lower()} 10 million rows", timed(terminal.press(b"q").wait), most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
