"""The text report and the HTML page."""

import re
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.cases import HOSTILE
from tests.made import COMMAND, binary, classes_file, scores_file, table, text_file
from tui_calib import __version__

EVERYTHING = ["--cost-fp", "1", "--cost-fn", "4", "--coverage", "0.9", "--by", "region", "--time", "month"]
EVERYTHING += ["--methods", "platt,isotonic"]


@pytest.fixture
def hostile():
    p, y = binary(1200)
    more = {"region": np.array(["<script>x</script>", "a[/b]"]).repeat(600), "month": np.arange(1200) % 4}
    return table({HOSTILE: p, "label": y} | more, "<i>[red].csv")


def test_the_text_fits_80_columns_and_gives_the_jsons_verdict(cli, hostile):
    text, model = (
        cli("report", hostile, *EVERYTHING, "--full").out,
        cli("report", hostile, *EVERYTHING, "--json").json["models"][0],
    )
    assert model["verdict"]["text"] in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 80
    assert all(
        word in text for word in ("p[/b]", "a[/b]", "<i>[red].csv", "Costs", "Score bands", "Prediction sets", "Drift")
    )
    assert "\x1b" not in text


def test_seven_bit_output(cli, hostile, monkeypatch):
    assert cli("report", hostile, *EVERYTHING, "--ascii").out.isascii()
    monkeypatch.setenv("LC_ALL", "C")
    assert cli("report", classes_file()).out.isascii()


def test_the_page_is_self_contained_and_repeats_itself(cli, hostile):
    first = cli("report", scores_file(), "--seed", "7", "--bins", "5", "--html", "r.html", "--json").json
    command = unescape(re.search(r"<code>tui-calib (.*?)</code>", Path("r.html").read_text())[1])
    assert cli(*shlex.split(command), "--json").json == first
    cli("report", hostile, *EVERYTHING, "--html", "r.html")
    page = Path("r.html").read_text()
    assert not re.search(r"<script|<i>|<b>|\x1b|https?:|src=|href=|url\(", page)
    assert "&lt;script&gt;" in page
    charts = [ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page)]
    assert len(charts) >= 8
    assert "nan" not in "".join(line.get("points") for chart in charts for line in chart.iter("polyline"))


ONE_CLASS = "a fit needs two classes"


@pytest.mark.parametrize(
    ("rows", "refusal_of_sets"),
    [
        ("0.5,0 0.5,1 0.5,0 0.5,1", ONE_CLASS),
        ("0,0 0,0 1,1 1,1", ONE_CLASS),
        ("1,0 1,0 0,1 0,1", ONE_CLASS),
        ("0.1,0 0.9,1 0.2,0", ONE_CLASS),
        ("1e-320,0 2e-320,1 3e-320,0 4e-320,1", ONE_CLASS),
        ("-1e300,0 1e300,1 -5,1 7,0 1e8,1 -1e8,0", ""),
        ("700,0 700,1 650,0 800,1", ONE_CLASS),
    ],
)
@pytest.mark.parametrize("holdout", ["0", "0.5", "1"])
@pytest.mark.slow
def test_degenerate_rows_give_a_report_or_a_message(cli, rows, refusal_of_sets, holdout):
    """Each has a report. Sets take rows from the calibration side, and costs need the test side."""
    words = ("report", text_file("score,label\n" + "\n".join(rows.split())), "--holdout", holdout)
    costs = ("--cost-fp", "1", "--cost-fn", "2")
    assert cli(*words, "--html", "r.html", *(costs if holdout == "0.5" else ())).status == 0
    ran = cli(*words, "--json", *costs, "--coverage", "0.5")
    refusal = {"0": "needs calibration rows", "0.5": refusal_of_sets, "1": "need probabilities and test rows"}[holdout]
    assert (ran.status, ran.err.startswith("Error: ")) == ((2, True) if refusal else (0, False))
    assert refusal in ran.err


def test_with_no_terminal_the_app_prints_the_report():
    ran = subprocess.run([sys.executable, "-m", "tui_calib", "--demo"], capture_output=True, text=True, check=True)
    assert "Overconfident" in ran.stdout


def test_help_and_version(cli):
    assert subprocess.check_output([COMMAND, "--version"], text=True) == f"tui-calib {__version__}\n"
    for command in ("app", "report", "fit", "apply", "check", "convert"):
        assert command in cli("--help").out
        assert "Usage" in cli(command, "--help").out


def test_the_demo_shows_the_textbook_result(cli):
    methods = {
        name: each["metrics"] for name, each in cli("report", "--demo", "--json").json["models"][0]["methods"].items()
    }
    assert 0.11 <= methods["raw"]["ece"] <= 0.13
    assert max(methods["temperature"]["ece"], methods["isotonic"]["ece"]) < 0.05
    assert methods["temperature"]["auc"] == methods["raw"]["auc"] == pytest.approx(0.85, abs=0.015)
    assert methods["temperature"]["log_loss"] == pytest.approx(0.49, abs=0.02)


def test_the_rows_that_the_slope_leaves_out_are_counted(cli):
    p, y = binary(400)
    words = ["report", table({"score": p.round(1), "label": y}), "--holdout", 0, "--no-intervals", "--full"]
    certain = int(np.isin(p.round(1), [0, 1]).sum())
    assert f"leave out the rows at exactly 0 or 1: {certain} for raw" in cli(*words).out
    assert "leave out" not in cli(*words, "--metrics", "ece").out
