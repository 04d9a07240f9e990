"""Each grade's rows, rate and test."""

import numpy as np
import pytest
from scipy.stats import binomtest

from tests.made import binary, multiclass, scores_file
from tui_calib import CalibrationError, evaluate
from tui_calib.options.grades import GRADES, as_grades


def test_against_scipy_with_rows_on_an_edge_and_an_empty_grade():
    p, y = binary(2000)
    p = p.round(1)
    found = evaluate(p, y, holdout=0, intervals=False, grades="A=0.1,none=0.15,B=0.4,C").grades(method="raw")
    empty = found.pop(1)
    assert (empty["name"], empty["rows"], empty["observed"], empty["disagrees"]) == ("none", 0, None, False)
    for grade, inside in zip(found, [p <= 0.1, (p > 0.1) & (p <= 0.4), p > 0.4], strict=True):
        assert (grade["rows"], grade["events"]) == (inside.sum(), y[inside].sum())
        assert grade["predicted"] == pytest.approx(p[inside].mean())
        interval = binomtest(grade["events"], grade["rows"]).proportion_ci(method="wilson")
        assert (grade["observed_low"], grade["observed_high"]) == pytest.approx(tuple(interval), abs=1e-4)
    assert found[0]["disagrees"]


@pytest.mark.parametrize("several", [False, True])
def test_the_table_counts_what_the_calibrator_grades(several):
    """The binary scores fall as the risk rises."""
    scores, labels = multiclass(400, 3) if several else binary(400)
    scores, kind = (scores, "logit") if several else (600 - 100 * scores, "score")
    method, grades = "temperature" if several else "platt", {"A": 0.45, "B": 0.6, "C": None}
    report = evaluate(
        scores[:200], labels[:200], kind=kind, test=(scores[200:], labels[200:]), methods=method, intervals=False
    )
    names = report.calibrator(method, grades=grades).grade(scores[200:])
    assert [each["rows"] for each in report.grades(grades, method)] == [np.sum(names == name) for name in grades]


def test_the_report_and_its_json(cli):
    flags = (scores_file(rows=200), "--holdout", "0", "--no-intervals", "--grades", "[/b]=0.5,<high>")
    found = cli("report", *flags, "--json").json["models"][0]["grades"]["grades"]
    assert [(each["name"], each["above"], each["up_to"]) for each in found] == [
        ("[/b]", None, 0.5),
        ("<high>", 0.5, None),
    ]
    assert "[/b]" in cli("report", *flags).out


@pytest.mark.parametrize(
    "given", ["A", "A=0.1,B=0.5", "A=5,B", "A=0.5,B=0.1,C", "A,B", "A=nan,B", "A=x,B", "=0.1,B", 3]
)
def test_what_is_no_scale_is_refused(given):
    with pytest.raises(CalibrationError, match=r"A=0\.01,B=0\.05,C"):
        evaluate(*binary(50), holdout=0, intervals=False).grades(given)


def test_the_flag_spells_any_name():
    grades = as_grades({'"a", b': 1e-7, "p<=1%": 0.01, "p>=1%": 1})
    assert GRADES.parse(GRADES.write(grades)) == grades
