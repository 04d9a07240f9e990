"""Every export runs, on the input that it was fitted on, and on no input of another shape."""

import csv
import io
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from tests.cases import CASES, RULES, calibrated, tilted
from tests.made import SAMPLES, binary, multiclass, table
from tui_calib import CalibrationError, load, save
from tui_calib.options.grades import as_grades

EXTRAS = list(product([(), RULES], [None, 0.2], [(), as_grades("A=0.1,B=0.4,C")]))
TILTED = [(shape, "segments") for shape in ("probability", "saturated", "percent", "score", "two logits", "many knots")]
OUTPUTS = [("m.json", "standard"), ("m.py", "standard"), ("m.sql", "standard"), ("m.sql", "mysql"), ("m.sql", "spark")]
OUTPUTS += [("m.csv", "standard"), ("m.onnx", "standard")]


def combinations():
    """Each method and kind with everything at once, and with another mix and other formats in turn."""
    for at, case in enumerate(CASES + TILTED):
        if case != ("many knots", "isotonic"):
            yield case, EXTRAS[-1], OUTPUTS[1:3]
        yield case, EXTRAS[at % 7], [OUTPUTS[at // 7 % 7], OUTPUTS[(at // 7 + at + 3) % 7]]


@pytest.mark.parametrize(("case", "extras", "outputs"), list(combinations()))
@pytest.mark.slow
def test_any_combination_is_proven_and_written(case, extras, outputs):
    calibrator = (tilted(case[0]) if case in TILTED else calibrated(*case))[0]
    many = calibrator.model.multiclass
    calibrator = replace(calibrator, rules=() if many else extras[0], threshold=extras[1], grades=extras[2])
    for name, dialect in outputs:
        if (calibrator.rules and name in ("m.csv", "m.onnx")) or (many and name == "m.csv"):
            with pytest.raises(CalibrationError, match=r"Use \.(json|py)"):
                save(calibrator, name)
        else:
            save(calibrator, name, dialect=dialect)
            assert Path(name).stat().st_size


def test_rules_with_a_threshold_leave_sqlite_room_for_a_subquery(cli):
    flags = "--segments country,channel --top 0.1 --grades A=0.1,B --no-intervals -o m.sql -o m.json"
    assert cli("fit", SAMPLES / "churn.csv", *flags.split()).status == 0
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t AS SELECT 0.2 AS p_churn, 'BR' AS country, 'app' AS channel")
        found = database.execute(f"SELECT decision FROM (SELECT {Path('m.sql').read_text()} FROM t)").fetchall()
    assert found == [(load("m.json").decide(0.2, {"country": "BR", "channel": "app"}),)]


def classes(names, scale=np.asarray, file="data.csv", prefix="z_", **more):
    logits, y = multiclass(600, len(names))
    columns = {prefix + name: column for name, column in zip(names, scale(logits).T, strict=True)}
    return table(columns | {"label": np.array(names)[y]} | more, file)


def shares(logits):
    return softmax(logits, axis=1)


def test_one_class_against_the_rest_reads_its_own_column(cli):
    file = classes(["cat", "dog", "owl"], shares)
    assert cli("fit", file, "--positive", "dog", "--method", "platt", "-o", "m.json").status == 0
    rows = list(csv.DictReader(io.StringIO(cli("apply", "m.json", file).out)))
    assert [float(row["calibrated"]) for row in rows] == load("m.json").predict(
        [float(row["z_dog"]) for row in rows]
    ).tolist()
    assert cli("check", file, "--calibrator", "m.json", "--max-ece", 0.1).status == 0


def test_one_class_of_logits_has_no_column_to_read(cli):
    asked = cli("fit", classes(["cat", "dog", "owl"]), "--positive", "dog", "--method", "temperature", "-o", "m.json")
    assert asked.status == 2 and not Path("m.json").exists()
    assert cli(*asked.suggested[0]).status == 0
    assert "calibrated_dog" in cli("apply", "m.json", "data.csv").out
    assert cli(*asked.suggested[1]).status == 0 and load("m.json").model.columns == ("P(dog)",)


@pytest.mark.parametrize("names", [["<=50K", "a=b", "=", "c"], ["x=1", "y=2"]])
def test_a_class_may_have_an_equals_sign(cli, names):
    assert cli("fit", classes(names, prefix="logit_"), "--method", "temperature", "-o", "m.json").status == 0
    assert cli("check", "data.csv", "--calibrator", "m.json", "--max-ece", 0.1).status == 0


@pytest.mark.parametrize("scale", [np.asarray, shares])
@pytest.mark.parametrize("names", [["0", "1", "2", "3"], ["cat", "dog", "owl", "fox"], ["0", "1", "2"]])
def test_a_further_class_is_refused(cli, names, scale):
    assert (
        cli("fit", classes(names[:-1], scale, prefix="logit_"), "--method", "temperature", "-o", "m.json").status == 0
    )
    wider = classes(names, scale, "wider.csv", "logit_", label=np.resize(names[:-1], 600))
    for words in (
        ["apply", "m.json"],
        ["check", "--calibrator", "m.json", "--max-ece", 0.9],
        ["report", "--calibrator", "m.json"],
    ):
        ran = cli(*words, wider)
        assert ran.status == 2 and f"logit_{names[-1]}" in ran.err


@pytest.mark.parametrize(("scale", "other"), [(np.asarray, "z_max"), (shares, "z_value")])
def test_a_column_that_is_named_alike_is_not_always_a_class(cli, scale, other):
    cli("fit", classes(["cat", "dog", "owl"], scale), "--method", "temperature", "-o", "m.json")
    assert cli("apply", "m.json", classes(["cat", "dog", "owl"], scale, **{other: binary(600)[0]})).status == 0


def test_a_further_class_with_a_bare_name_is_refused_but_not_a_column_that_the_fit_saw(cli, refusal):
    cli("fit", classes(["cat", "dog", "fox"], prefix=""), "--method", "temperature", "-o", "m.json")
    wider = classes(["cat", "dog", "fox", "owl"], prefix="", label=np.resize(["cat", "dog", "fox"], 600))
    assert "'owl'" in refusal("apply", "m.json", wider)
    cli("fit", wider, "--classes", "cat,dog,fox", "--force", "--method", "temperature", "-o", "m.json")
    assert cli("apply", "m.json", wider).status == 0


def test_one_class_of_a_list_is_read_from_the_list(cli):
    logits, y = multiclass(300, 3)
    file = table({"probs": [*map(str, shares(logits).tolist())], "label": y})
    cli("fit", file, "--positive", 1, "--method", "platt", "-o", "m.json")
    assert (
        cli("apply", "m.json", file).status
        == cli("check", file, "--calibrator", "m.json", "--max-ece", 0.2).status
        == 0
    )
