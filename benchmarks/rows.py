"""The first page of rows in the app, against one scan of the file; then a key, and the bytes of a page."""

import tempfile

import duckdb
import numpy as np

from benchmarks.app import arrival
from benchmarks.common import COMMAND, scores_file, show, timed
from tests.terminal import DOWN, Terminal

PAGE_DOWN = b"\x1b[6~"


def sent(terminal, key):
    before = len(terminal.sent)
    terminal.press(key).settle(0.3)
    return len(terminal.sent) - before


def main(folder):
    for rows in (10**6, 10**7):
        path = scores_file(folder, rows)
        with duckdb.connect(config={"threads": 2}) as database:
            query = f"FROM read_csv('{path}', all_varchar = true)"
            scan = min(timed(lambda: sum(map(len, database.sql(query).to_arrow_reader(1 << 16)))) for _ in range(3))  # noqa: B023
        with Terminal(COMMAND, path) as terminal:
            opening = timed(lambda: terminal.until("e export", 300))
            terminal.settle()
            first = timed(lambda: arrival(terminal.press(b"6"), b"surprising"))
            show(f"{rows:,} rows: first page, {first:.2f} s, over a bare scan's {scan:.2f} s", first / scan, most=1)
            show(f"The same over the {opening:.2f} s in which the app opened", first / opening)
            terminal.settle()
            keys = [timed(lambda key=key: arrival(terminal.press(key), b" to ")) for key in (PAGE_DOWN, b"s", b"r") * 3]
            show("Its slowest later key", max(keys), most=0.1, unit=" s")
            terminal.settle()
            page = np.median([sent(terminal, PAGE_DOWN) for _ in range(5)])
            terminal.press(b"0").until("e export").settle()
            show("Bytes of a page, over those of a switch of method", page / sent(terminal, DOWN), most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
