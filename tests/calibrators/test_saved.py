"""The saved format: files of every released version open, and damaged ones are named."""

import json
import pickle
import pickletools
from dataclasses import fields
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from tests.cases import RULES, with_rules
from tests.made import binary, scores_file
from tui_calib import CalibrationError, fit, load
from tui_calib.calibrators import saved, steps

KEPT = sorted((Path(__file__).parents[1] / "saved").glob("v*.json"))


def is_whole(calibrator, path):
    return json.loads(saved.dumps(calibrator)) == {"rules": []} | json.loads(path.read_text()) | {"version": 3}


@pytest.mark.parametrize("path", [path for path in KEPT if path.stem.startswith("v1")], ids=lambda path: path.stem)
def test_a_released_file_opens_whole(path):
    """Never regenerate these files: they stand for those that users have."""
    known, calibrator = json.loads(path.with_suffix(".expected").read_text()), load(path)
    assert calibrator.predict(known["scores"]) == pytest.approx(np.array(known["probabilities"]), abs=1e-12)
    assert calibrator.predict_sets(known["scores"]).tolist() == known["sets"]
    assert is_whole(calibrator, path)


def test_a_file_with_a_shared_bent_line_opens_whole():
    path = next(path for path in KEPT if path.stem == "v3-bent")
    known, calibrator = json.loads(path.with_suffix(".expected").read_text()), load(path)
    assert calibrator.predict(known["scores"]) == pytest.approx(np.array(known["probabilities"]), abs=1e-12)
    assert is_whole(calibrator, path)


def test_a_file_with_rules_opens_whole():
    path = next(path for path in KEPT if path.stem == "v2-rules")
    calibrator = load(path)
    known = json.loads(path.with_suffix(".expected").read_text())
    assert calibrator.rules == RULES
    assert calibrator.predict(known["scores"], known["features"]) == pytest.approx(known["probabilities"], abs=1e-12)
    assert is_whole(calibrator, path)


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)
def test_a_calibrator_pickles_as_its_saved_form(path):
    calibrator = load(path)
    content = pickle.dumps(calibrator, 2)
    named = [name for code, name, _ in pickletools.genops(content) if code.name == "GLOBAL" and "tui_calib" in name]
    assert named == ["tui_calib.calibrators.saved loads"]
    assert pickle.loads(content) == calibrator


def test_a_file_with_a_threshold_and_grades_opens_whole():
    path = next(path for path in KEPT if path.stem == "v2-grades")
    calibrator, known = load(path), json.loads(path.with_suffix(".expected").read_text())
    assert (calibrator.threshold, calibrator.grades) == (0.2, (("A", 0.1), ("B", 0.4), ("C", None)))
    assert calibrator.predict(known["scores"]) == pytest.approx(known["probabilities"], abs=1e-12)
    assert calibrator.decide(known["scores"]).tolist() == known["decisions"]
    assert calibrator.grade(known["scores"]).tolist() == known["grades"]
    assert is_whole(calibrator, path)


def test_a_file_with_a_promise_and_a_mix_of_classes_opens_whole():
    path = next(path for path in KEPT if path.stem == "v3-promise")
    calibrator, known = load(path), json.loads(path.with_suffix(".expected").read_text())
    assert calibrator.predict(known["scores"]) == pytest.approx(np.array(known["probabilities"]), abs=1e-12)
    assert (calibrator.goal, len(calibrator.reference.classes)) == (("accuracy", 0.7), 3)
    assert [len(calibrator.at_fit[name]) for name in ("decision", "grade")] == [2, 3]
    assert is_whole(calibrator, path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"goal": {"name": "luck", "value": 0.5}}, "its goal"),
        ({"at_fit": {"grade": []}}, "does not match"),
        ({"at_fit": {"decision": [{"share": 2, "predicted": None, "observed": None}] * 2}}, "does not match"),
    ],
)
def test_damage_to_what_the_gate_reads_is_named(change, words):
    document = json.loads(next(path for path in KEPT if path.stem == "v3-promise").read_text())
    with pytest.raises(CalibrationError, match=words):
        saved.loads(json.dumps(document | change).encode(), "m")


def _grades(*pairs):
    return {"grades": [{"name": name, "up_to": edge} for name, edge in pairs]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 1}, "format version"),
        ({"threshold": 1.5}, "not a probability"),
        ({"threshold": None}, "finite numbers"),
        (_grades(("A", None)), "a list of 2 to"),
        (_grades(("A", 0.1), ("A", None)), "name of its own"),
        (_grades(("\ud800", 0.1), ("B", None)), "printable"),
        (_grades(("=1+1", 0.1), ("B", None)), "formula"),
        (_grades(("A", 0.1), ("B", 0.5)), "but for the last"),
        (_grades(("A", 0.5), ("B", 0.5), ("C", None)), "rising"),
    ],
)
def test_a_damaged_threshold_or_grade_is_named(change, words):
    document = json.loads(next(path for path in KEPT if path.stem == "v2-grades").read_text())
    with pytest.raises(CalibrationError, match=words):
        saved.loads(json.dumps(document | change).encode(), "m")


def _rule(*tests, shift=1):
    return {"rules": [{"when": [{"column": "a", **test} for test in tests], "shift": shift}]}


_ONE_OF, _BETWEEN = {"test": "one_of", "values": ["x"]}, {"test": "between", "above": 1, "up_to": 2}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 1}, "format version"),
        (_rule(_ONE_OF, shift=-1e3), "too large"),
        (_rule(_ONE_OF, shift="1"), "finite numbers"),
        (_rule(), "one test or two"),
        (_rule({"test": "exec"}), "unknown test"),
        (_rule(_ONE_OF, _BETWEEN), "both text and numbers"),
        (_rule(_BETWEEN | {"up_to": 1}), "range is empty"),
        (_rule(_ONE_OF | {"values": [7]}), "wrong type"),
        (_rule(_ONE_OF | {"column": ""}), "valid name"),
        *((_rule(_ONE_OF | {"values": values}), "must be text") for values in ([], [""], ["x "], ["\ud800"])),
    ],
)
def test_damaged_rules_are_named(change, words):
    with pytest.raises(CalibrationError, match=words):
        saved.loads(json.dumps(json.loads(saved.dumps(with_rules())) | change).encode(), "m")


def test_rules_are_refused_for_several_classes():
    with pytest.raises(CalibrationError, match="one probability a row"):
        saved.loads(saved.dumps(with_rules(shape="class logits", method="vector")).encode(), "m")


def test_the_kept_files_cover_the_format():
    text = "".join(path.read_text() for path in KEPT)
    assert f'"version": {saved.FORMAT_VERSION}' in text
    assert {name for name in saved._STEPS if f'"step": "{name}"' not in text} == {"difference", "exp"}


def test_every_step_is_saved_with_all_its_fields():
    kept = {step: [*keys] for step, keys in saved._STEPS.values()}
    assert kept == {step: [field.name for field in fields(step)] for step in get_args(steps.Step)}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 99}, "newer"),
        ({"format": "other"}, "not a calibrator"),
        ({"steps": [{"step": "exec"}]}, "unknown step"),
        ({"steps": [{"step": "affine", "scale": "2", "shift": 0}]}, "finite numbers"),
        ({"steps": [{"step": "affine", "scale": 2, "shift": 0}]}, "do not end in probabilities"),
        ({"steps": [{"step": "piecewise", "x": [0, 1], "y": [1, 0], "left": 0, "right": 0}]}, "not monotone"),
        ({"model": None}, "must be an object"),
        ({"parameters": {"a": float("nan")}}, "not valid JSON"),
    ],
)
def test_a_damaged_file_is_named(change, words):
    Path("m.json").write_text(json.dumps(json.loads(saved.dumps(fit(*binary(200), method="platt"))) | change))
    with pytest.raises(CalibrationError, match=words):
        load("m.json")


@pytest.mark.parametrize(
    "value",
    [
        "0.0",
        "5e-324",
        "1e999",
        "9" * 400,
        "true",
        '{"ece": 1e999}',
        "[" * 600 + "]" * 600,
        '"\\ud800"',
        f'"{"x" * 200_000}"',
    ],
    ids=lambda value: value[:8],
)
def test_a_hand_edited_origin_stops_no_command(cli, value):
    file, document = scores_file(rows=300), json.loads(saved.dumps(fit(*binary(200), method="platt")))
    document["origin"] = dict.fromkeys([*document["origin"], "note"], "EDITED")
    Path("m.json").write_text(json.dumps(document).replace('"EDITED"', value))
    assert cli("convert", "m.json", "-o", "n.json", "-o", "n.py", "-o", "n.sql", "-o", "n.csv").status == 0
    assert load("n.json").origin == load("m.json").origin
    measuring = [file, "--calibrator", "m.json", "--label", "label"]
    assert cli("report", *measuring, "--methods", "platt", "--no-intervals", "--html", "r.html").status == 0
    assert cli("check", *measuring).status in (0, 1)
    assert cli("show", "m.json").status == cli("diff", "m.json", "n.json", file, "--label", "label").status == 0


def test_no_cut_or_changed_byte_gives_a_traceback_or_an_impossible_output():
    text, rng, opened = saved.dumps(fit(*binary(200), coverage=0.8)).encode(), np.random.default_rng(0), 0
    for at in rng.integers(len(text), size=400):
        for content in (text[:at], text[:at] + bytes([rng.choice(list(b'-09e"[]n'))]) + text[at + 1 :]):
            try:
                p = saved.loads(content, "m").predict([0, 0.3, 1])
            except CalibrationError:
                continue
            opened += 1
            assert ((p >= 0) & (p <= 1)).all()
    assert opened
