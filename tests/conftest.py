import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from tui_calib.cli.main import main
from tui_calib.mention import MARK


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)

    @property
    def suggested(self):
        """The words of each command that the message offers."""
        return [shlex.split(line)[1:] for line in self.err.splitlines() if line.startswith("  tui-calib ")]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def cli():
    def run(*words):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            status = main([str(word) for word in words])
        assert not MARK.search(out.getvalue() + err.getvalue()), "An option was left unworded."
        return Ran(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def report(cli):
    """The JSON of a report on every row, without fitting, unless the flags say otherwise."""
    return lambda *words: cli("report", "--holdout", "0", "--no-intervals", "--json", *words).json


@pytest.fixture
def answered(cli):
    """`report`, with the first command that each question offers. All the others must run too, or ask further."""

    def run(*words, asks=True):
        ran = cli("report", "--holdout", "0", "--no-intervals", "--json", *words)
        assert ran.suggested or not asks, ran.err
        for _ in range(3):
            if ran.suggested:
                ran, *others = (cli(*each) for each in ran.suggested)
                assert all(each.status == 0 or each.suggested for each in others), [each.err for each in others]
        return ran.json

    return run


@pytest.fixture
def refusal(cli):
    def run(*words):
        ran = cli(*words)
        assert (ran.status, ran.out) == (2, "")
        return ran.err

    return run
