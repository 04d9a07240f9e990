"""Closed streams, missing signals and unexpected errors each end with the right status and no traceback."""

import asyncio
import os
import subprocess
import sys

import pytest

from tests.made import COMMAND, scores_file
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.tui import jobs
from tui_calib.tui.app import CalibrationApp
from tui_calib.tui.state import Request

FAILING = "check data.csv --no-intervals --max-ece 0.0001"


def shell(words, **streams):
    scores_file(rows=300)
    return subprocess.run(f"{COMMAND} {words}", shell=True, stderr=subprocess.PIPE, text=True, check=False, **streams)


def fail(*_, **__):
    raise KeyError("a patient's name")


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("words", "status"), [(FAILING, 1), ("report data.csv --holdout 0", 0), ("apply m.json data.csv", 0)]
)
def test_a_pipe_that_nobody_reads_leaves_the_status_alone(cli, words, status, unbuffered):
    cli("fit", scores_file(rows=300), "--method", "platt", "-o", "m.json")
    reader, writer = os.pipe()
    os.close(reader)
    ran = shell(words, stdout=writer, env=os.environ | {"PYTHONUNBUFFERED": unbuffered})
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (status, "")


def test_closed_streams():
    ran = shell(f"{FAILING} >&- <&-")
    assert (ran.returncode, ran.stderr) == (2, "Error: cannot write the output: Bad file descriptor.\n")
    assert shell(f"{FAILING} 2>&-").returncode == 1
    ran = shell("report absent.csv 2>&-", stdout=subprocess.PIPE)
    assert (ran.returncode, ran.stdout) == (2, "")


def test_it_starts_without_posix_signals():
    code = "import signal; del signal.SIGHUP, signal.SIGPIPE; import tui_calib.api, tui_calib.__main__"
    words = [sys.executable, "-c", code, "check", scores_file(rows=300), "--min-auc", "0.6"]
    ran = subprocess.run(words, capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr, "PASS" in ran.stdout) == (0, "", True)


def test_an_unexpected_error_in_a_command(cli, monkeypatch):
    monkeypatch.setattr("tui_calib.analyses.gate.check.Part", fail)
    ran = cli("check", scores_file(rows=300))
    assert (ran.status, ran.err.count("\n"), "patient" in ran.err) == (3, 1, False)
    assert "KeyError at analyses/gate/check.py:" in ran.err


@pytest.mark.parametrize("in_worker", [False, True])
def test_an_unexpected_error_in_the_app(capfd, in_worker):
    app = CalibrationApp(Request(None, Reading(), Settings(), None))

    async def start(_):
        jobs.start(app.main, fail, str, str) if in_worker else app.call_later(fail)

    message = asyncio.run(asyncio.wait_for(app.run_async(headless=True, auto_pilot=start), 30))
    said = (message or "") + capfd.readouterr().err
    assert (app.return_code, said.count("unexpected KeyError"), "patient" in said) == (3, 1, False)


@pytest.mark.parametrize("share", ["1e-300", "5e-324", "0.9999999999999999"])
def test_a_prevalence_too_extreme_to_weight_by(refusal, share):
    assert "--prevalence" in refusal("report", scores_file(rows=300), "--prevalence", share)
