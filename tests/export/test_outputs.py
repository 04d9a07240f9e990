"""An output never costs the user a file."""

import io
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cases import calibrated
from tests.made import binary, scores_file, table
from tui_calib import CalibrationError, fit, save
from tui_calib.calibrators import saved
from tui_calib.data.source import Source
from tui_calib.files import atomic


@pytest.fixture
def file():
    Path("m.json").write_text(saved.dumps(calibrated("probability", "platt")[0]))
    return Path(scores_file())


def shell(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(line, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True)


@pytest.mark.parametrize(
    "line",
    [
        "tui-calib fit - -o data.csv < data.csv",
        "tui-calib apply m.json - -o data.csv < data.csv",
        "tui-calib report - --html data.csv < data.csv",
        "tui-calib apply m.json data.csv >> data.csv",
        "tui-calib report --demo --html /dev/stdout >> data.csv",
        "tui-calib report --demo --html /dev/fd/3 3>> data.csv",
        "tui-calib convert m.json -o data.csv >> data.csv",
    ],
)
def test_a_file_that_the_shell_has_opened_is_kept(file, line):
    before = file.read_bytes()
    ran = shell(line)
    assert (ran.returncode, file.read_bytes()) == (2, before)
    assert "of this run" in ran.stderr


@pytest.mark.parametrize("words", ["fit - --force -o", "report - --bands-csv", "apply m.json - -o"])
def test_a_file_that_is_piped_in_is_kept(file, refusal, monkeypatch, words):
    before = file.read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(before)))
    assert "of this run" in refusal(*words.split(), file)
    assert file.read_bytes() == before


def test_apply_to_dev_stdout_appends(file):
    Path("log").write_text("earlier\n")
    assert shell(f"tui-calib apply m.json {file} -o /dev/stdout >> log").returncode == 0
    assert Path("log").read_text().startswith("earlier\nscore,label,calibrated\n")


def test_two_outputs_are_two_files(file, refusal):
    Path("link.sql").symlink_to("a.py")
    Path("hard.py").hardlink_to("m.json")
    assert "are one file" in refusal("fit", file, "-o", "a.py", "-o", Path("a.py").resolve())
    assert "are one file" in refusal("convert", "m.json", "-o", "a.py", "-o", "link.sql")
    assert "are one file" in refusal("fit", file, "-o", "m.json", "-o", "hard.py")
    assert "are one file" in refusal("report", file, "--html", "a.py", "--bands-csv", "a.py")
    assert not Path("a.py").exists()


def test_a_read_only_file_is_kept(file, refusal):
    Path("old.py").write_text("old")
    Path("old.py").chmod(0o444)
    assert "read-only" in refusal("fit", file, "-o", "new.json", "-o", "old.py")
    with pytest.raises(CalibrationError, match="read-only"):
        save(fit(*binary(200), method="platt"), "old.py")
    assert (Path("old.py").read_text(), Path("new.json").exists()) == ("old", False)


def test_a_link_that_leads_nowhere_is_named(file, refusal):
    Path("loop.csv").symlink_to("loop.csv")
    Path("lost.csv").symlink_to("no/such.csv")
    for words in (["fit", file, "-o"], ["apply", "m.json", file, "-o"], ["report", file, "--html"]):
        assert "symbolic links" in refusal(*words, "loop.csv")
        assert "folder does not exist" in refusal(*words, "lost.csv")


def test_a_draft_is_private_and_the_file_keeps_its_mode():
    old, new, plain = Path("old"), Path("new"), Path("plain")
    old.touch(0o640)
    plain.touch()
    for path, mode in ((old, old.stat().st_mode), (new, plain.stat().st_mode)):
        with atomic(path) as draft:
            assert not draft.parent.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        assert path.stat().st_mode == mode
    assert set(Path().iterdir()) == {old, new, plain}


@pytest.mark.parametrize("name", ["model.py", "model.sql", "model.json", "model.onnx", "model.csv"])
def test_an_export_replaces_only_its_own_kind(cli, file, name):
    calibrator, theirs = fit(*binary(200), method="platt"), b'{"learner": "tui-calib calibrator"}'
    Path(name).write_bytes(theirs)
    with pytest.raises(CalibrationError, match="force=True"):
        save(calibrator, name)
    for words in (["fit", file, "--method", "platt"], ["convert", "m.json"]):
        Path(name).write_bytes(theirs)
        asked = cli(*words, "-o", "new.py", "-o", name)
        assert (asked.status, Path(name).read_bytes(), Path("new.py").exists()) == (2, theirs, False)
        assert cli(*asked.suggested[0]).status == cli(*words, "-o", name).status == 0
        Path("new.py").unlink()
    Path(name).write_bytes(theirs)
    save(calibrator, name, force=True)
    assert Path(name).read_bytes() != theirs
    Path(name).write_bytes(b"")
    save(calibrator, name)


def test_each_models_own_name_is_checked(refusal):
    p, y = binary(200)
    Path("b.py").write_text("mine")
    assert "--force" in refusal("fit", table({"a": p, "b": p, "y": y}), "--score=a", "--score=b", "-o", "{model}.py")


@pytest.mark.parametrize(
    ("named", "output", "joins"),
    [
        ("days", "days/scored.csv", True),
        ("days/../days", "link/dt=1/scored.csv", True),
        ("days/*/*.csv", "days/dt=1/scored.csv", True),
        ("days/dt=*", "days/dt=1/scored.csv", True),
        ("days/**/*.csv", "days/scored.csv", True),
        ("days", "days/_scored.csv", False),
        ("days/*/part*.csv", "days/dt=1/scored.csv", False),
        ("days/*/*.csv", "days/scored.csv", False),
        ("days/dt=1/part.csv", "days/dt=1/scored.csv", False),
    ],
)
def test_an_output_never_joins_the_inputs(cli, file, named, output, joins):
    Path("days/dt=1").mkdir(parents=True)
    Path("link").symlink_to("days")
    file.rename("days/dt=1/part.csv")
    for words in (["apply", "m.json", named, "-o"], ["report", "--demo", "--labels", named, "--bands-csv"])[
        : 1 + joins
    ]:
        ran = cli(*words, output)
        assert (ran.status, "next run" in ran.err, Path(output).exists()) == (2 * joins, joins, not joins)
    assert len(Source(Path(named)).snapshot().parts) <= 1


def test_a_name_promises_a_format(cli, refusal, file):
    for ending in ("npy", "feather", "csv.gz", "jsonl", "XLSX", "py", "pq", "parquet.tmp"):
        assert "End the name in .csv or .parquet" in refusal("apply", "m.json", file, "-o", f"out.{ending}")
    assert "End the name" in refusal("report", file, "--html", "model.py")
    assert "End the name" in refusal("report", file, "--bands-csv", "bands.xlsx")
    for name in ("out", "out.csv.tmp", "tmp.x7Kq09ZbLm", "scored.2025-01-01", "scored.v2"):
        assert cli("apply", "m.json", file, "-o", name).status == 0
