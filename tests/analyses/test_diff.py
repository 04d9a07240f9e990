"""`diff`, `show`, and what `fit` says of the calibrator that it replaces."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss

import tui_calib
from tests.cases import with_rules
from tests.made import ROOT, binary, multiclass, scores_file, table
from tests.tui.user import opened
from tui_calib.calibrators.formula import formula

SHIP = ("--method", "platt", "--cost-fp", 1, "--cost-fn", 1, "--grades", "A=0.2,B=0.6,C")


@pytest.fixture
def pair(cli):
    for name, shift in (("old", 1), ("new", 0)):
        cli("fit", scores_file(f"{name}.csv", seed=shift + 5, shift=shift), *SHIP, "-o", f"{name}.json")
    return tui_calib.load("old.json"), tui_calib.load("new.json")


def test_the_counts_are_those_of_applying_both(cli, pair):
    (p, y), (old, new), counts = binary(1500), pair, np.arange(1500) % 3 + 1
    file = table({"score": p, "label": y, "k": counts})
    found = cli("diff", "old.json", "new.json", file, "--count", "k", "--json", "-o", "moved.csv").json
    assert found["rows"] == counts.sum()
    assert found["largest_change"] == pytest.approx(np.abs(new.predict(p) - old.predict(p)).max())
    assert found["decisions"]["only_new"] == counts @ (new.decide(p) > old.decide(p)) > 0
    assert found["grades"]["table"]["A"]["B"] == counts @ ((old.grade(p) == "A") & (new.grade(p) == "B")) > 0
    losses = [log_loss(y, each.predict(p), sample_weight=counts) for each in pair]
    assert (found["changes"]["log_loss"]["value"], found["better"]) == (pytest.approx(losses[1] - losses[0]), "new")
    with Path("moved.csv").open() as moved:
        lines = {int(row["line"]) - 2: row["new_grade"] for row in csv.DictReader(moved)}
    moving = (old.grade(p) != new.grade(p)) | (old.decide(p) != new.decide(p))
    assert lines == {at: new.grade(p[at]) for at in np.flatnonzero(moving)}
    assert tui_calib.diff(old, new, p, y, counts=counts) | {"schema": 1} == found
    assert "The old one is better" in cli("diff", "new.json", "old.json", file, "--ignore", "k", "--markdown").out


def test_each_calibrator_reads_its_own_column(cli, pair):
    p, y = binary(600)
    file = table({"score": np.where(np.arange(600) < 50, np.nan, p), "z": np.log(p / (1 - p)), "label": y})
    cli("fit", file, "--score", "z", "--kind", "logit", "--method", "raw", "-o", "z.json")
    found = cli("diff", "old.json", "z.json", file, "--json").json
    assert (found["rows"], found["mean"]["new"], found["decisions"]) == (550, pytest.approx(p[50:].mean()), None)
    assert "Only the old one gives a decision" in " ".join(cli("diff", "old.json", "z.json", file).out.split())
    assert "Against the earlier z.json, it moves" in cli("fit", file, "--score", "score", "-o", "z.json").err


def test_classes_are_matched_by_name_and_other_outcomes_are_refused(cli, refusal, pair):
    logits, y = multiclass(600, 3)
    file = table({f"logit_{k}": logits[:, k] for k in range(3)} | {"label": y})
    for name, order in (("a", "012"), ("b", "201")):
        classes = ",".join(f"logit_{k}={k}" for k in order)
        cli("fit", file, "--classes", classes, "--method", "temperature", "-o", f"{name}.json")
    found = cli("diff", "a.json", "b.json", file, "--json").json
    assert (found["largest_change"], found["changed_rows"]) == (pytest.approx(0, abs=1e-6), 0)
    assert "cannot be compared" in refusal("diff", "old.json", "a.json", file)
    assert "other scores or outcomes" in cli("fit", file, "--method", "temperature", "-o", "old.json").err


def test_fit_says_how_far_it_moves_the_rows(cli, pair):
    p = binary(seed=5)[0]
    moved = np.count_nonzero(pair[0].grade(p) != pair[1].grade(p))
    assert f"the grade of {moved:,} rows" in cli("fit", "new.csv", *SHIP, "-o", "old.json").err


async def test_the_app_says_it_too(pair):
    async with opened("new.csv", (100, 40), calibrator=Path("old.json")) as user:
        assert "From saved, rows move" in user.text
        assert "Against the saved calibrator, it moves" in await user.press("e")


@pytest.mark.parametrize("method", ["raw", "temperature", "platt", "beta", "platt-prob"])
def test_the_formula_gives_the_probabilities(method):
    calibrator, known = tui_calib.fit(*binary(shift=1), method), {"s": 0.3, "ln": math.log, "exp": math.exp}
    exec("\n".join(line for line in formula(calibrator) if not line.startswith("(")), known)
    assert known["p"] == pytest.approx(calibrator.predict(0.3), rel=1e-5)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/saved").glob("*.json")), ids=lambda path: path.stem)
def test_show_takes_a_file_of_every_version(cli, path):
    for flags in ((), ("--markdown",), ("--ascii",)):
        ran = cli("show", path, *flags)
        assert (ran.status, "p = " in ran.out, "Where it came from" in ran.out) == (0, True, True)


def test_show_lists_rules_and_keeps_the_filter_to_itself(cli):
    tui_calib.save(with_rules(), "rules.json")
    assert "Rules" in cli("show", "rules.json").out
    cli("fit", scores_file(), "--where", "score > 0.0123", "--precision", 0.7, "--method", "platt", "-o", "m.json")
    text = cli("show", "m.json").out
    assert ("70% precision" in text, "data.csv" in text, "0.0123 " in text.partition("came from")[2]) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("order", [("weighted", "plain"), ("plain", "weighted")])
def test_the_weights_are_those_of_either_calibrator(cli, order):
    p, y = binary(3000)
    columns = {"score": p, "label": y, "ipw": np.where(y, 1.0, 8.0)}
    cli("fit", table(columns, "a.csv"), "--weight", "ipw", "--method", "platt", "-o", "weighted.json")
    cli("fit", "a.csv", "--ignore", "ipw", "--method", "platt", "-o", "plain.json")
    p, y = binary(3000, seed=1)
    file = table({"score": p, "label": y, "ipw": np.where(y, 1.0, 8.0)})
    found = cli("diff", *(f"{name}.json" for name in order), file, "--json").json
    assert found["better"] == ("old", "new")[order.index("weighted")]


def test_rows_of_another_prevalence_name_no_winner_until_it_is_given(cli):
    p, y = binary(3000)
    old, new = (tui_calib.fit(p, y, method="platt", prevalence=each) for each in (None, 0.03))
    p, y = binary(3000, seed=1)
    doubted = tui_calib.diff(old, new, p, y)
    assert not doubted.get("better")
    assert "prevalence=0.03" in doubted["warnings"][-1]
    found = tui_calib.diff(old, new, p, y, prevalence=0.03)
    weights = np.where(y, 0.03 / y.mean(), 0.97 / (1 - y.mean()))
    before, after = (log_loss(y, each.predict(p), sample_weight=weights) for each in (old, new))
    assert (found["better"], found["changes"]["log_loss"]["value"]) == ("new", pytest.approx(after - before))
    assert "at a prevalence of 3.0%" in found["warnings"][-1]
