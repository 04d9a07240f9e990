"""The docs' examples run, their links lead somewhere, and they name what the product has."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.made import ROOT, SAMPLES, classes_file
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.data.source import DEMO
from tui_calib.measures.metrics import METRICS
from tui_calib.tui.actions import ACTIONS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "(?:console|python)")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_the_examples_give_what_is_shown(page, cli, monkeypatch):
    """Only a line that needs a shell gets one: a new process spends most of its time on imports."""
    Path("sample_data").symlink_to(SAMPLES)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.syspath_prepend(Path.cwd())
    for example in re.split(r"^\$ ", examples(page, "console"), flags=re.MULTILINE)[1:]:
        line, *shown = example.splitlines()
        words = shlex.split(line)
        if words[0] == "tui-calib" and not {"|", "||"} & set(words):
            ran = cli(*words[1:])
            status, output = ran.status, ran.out + ran.err
        else:
            shell = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
            status, output = shell.returncode, shell.stdout + shell.stderr
        assert status == 0, output
        for each in shown:
            assert " ".join(each.split()) in " ".join(output.split())
    exec(examples(page, "python"), {"__name__": "__main__"})


def test_the_generated_lists_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/make_docs.py"))["pages"]():
        assert path.read_text() == text, "Run make docs."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_every_method_metric_key_and_json_key_is_documented(cli):
    flags = [
        "--cost-fp",
        1,
        "--cost-fn",
        4,
        "--by",
        "channel",
        "--time",
        "month",
        "--coverage",
        0.9,
        "--methods",
        "raw",
    ]
    documents = [cli("report", SAMPLES / "credit.csv", *flags, "--json").json]
    documents.append(cli("report", classes_file(rows=200), "--methods", "raw", "--json").json)
    names = {*METHODS, *METRICS, *(each.shown for each in ACTIONS), *keys_of(documents)} - {"always act", "never act"}
    text = "".join(page.read_text() for page in PAGES)
    assert {name for name in names if f"`{name}`" not in text} == set()


def test_the_demo_is_the_first_sample():
    assert DEMO.read_bytes() == (SAMPLES / "naive_bayes.csv").read_bytes()
