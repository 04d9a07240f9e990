"""Several scores with labels of their own, and several multiclass models."""

import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from tui_calib.errors import CalibrationError
from tui_calib.export import formats, per_model
from tui_calib.reading.query.table import Table

BOTH = ("--score", "p_*", "--label", "y_*")
QUICK = ("--methods", "platt", "--metrics", "ece,log_loss")


def write(**columns):
    with Path("a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return "a.csv"


def targets_file(names="ab", rows=600, **more):
    """The last score is too high, and its first 50 labels are missing. The labels stand in the other order."""
    rng = np.random.default_rng(1)
    p = {name: rng.uniform(0.02, 0.9, rows).round(4) for name in names}
    y = {name: list((rng.random(rows) < p[name]) * 1) for name in reversed(names)}
    p[names[-1]] **= 0.4
    y[names[-1]][:50] = [""] * 50
    return write(**{f"p_{k}": v for k, v in p.items()}, **{f"y_{k}": v for k, v in y.items()}, **more)


def classes_file():
    rng = np.random.default_rng(2)
    z, names = rng.normal(0, 1.5, (600, 3)), ["cat", "dog", "fox"]
    y = (z + rng.gumbel(size=z.shape)).argmax(axis=1)
    old, new = softmax(z + rng.normal(0, 2, z.shape), axis=1), softmax(z, axis=1)
    columns = {f"old_{names[k]}": old[:, k] for k in (0, 1, 2)} | {f"new_{names[k]}": new[:, k] for k in (2, 0, 1)}
    return write(**columns, label=np.array(names)[y]), {"old": log_loss(y, old), "new": log_loss(y, new)}


@pytest.mark.parametrize("more", [(), ("--folds", "3", "--by", "site", "--where", "site <> 'c'")])
def test_each_target_is_what_it_would_be_alone(cli, more):
    file = targets_file(site=list("abc") * 200)
    found = cli("report", file, *BOTH, *QUICK, *more, "--json").json
    for model, name in zip(found["models"], "ab", strict=True):
        alone = cli("report", file, "--score", f"p_{name}", "--label", f"y_{name}", *QUICK, *more, "--json").json
        assert model == alone["models"][0]
    assert "comparison" not in found
    assert found["data"]["label"] == "y_*"


def test_repeated_flags_pair_in_order(report):
    file = targets_file()
    found = report(file, "--score", "p_a", "--label", "y_a", "--score", "p_b", "--label", "y_b")
    assert found["models"] == report(file, *BOTH)["models"]
    assert [(each["label"], each["left_out"]["missing"]) for each in found["models"]] == [("y_a", 0), ("y_b", 50)]


def test_the_summary_is_worst_first_and_adjusted(cli):
    found = cli("report", targets_file("abc"), *BOTH, "--holdout", "0", "--json").json
    own = {each["name"]: each["methods"]["raw"]["noise_floor"]["joint_p_value"] for each in found["models"]}
    worst, *others = found["targets"]
    assert (worst["name"], worst["label"], worst["status"], worst["rows"]) == ("p_c", "y_c", "off", 550)
    assert worst["p_value"] == pytest.approx(3 * own["p_c"], abs=1e-3)
    assert [each["status"] for each in others] == ["ok", "ok"]


def test_many_targets_make_a_short_report_that_still_finds_the_fault(cli):
    file = targets_file([f"{at:02}" for at in range(22)], rows=300)
    lines = cli("report", file, *BOTH, "--holdout", "0", "--metrics", "ece").out.splitlines()
    assert len(lines) < 50
    assert max(map(len, lines)) <= 80
    first = next(line for line in lines if " y_" in line).split()
    assert first[:2] == ["p_21", "y_21"]
    assert "0.000" not in first
    assert "<0.001" in first


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (BOTH, "no label for 'p_new'"),
        (("--score", "p_a", "--score", "p_new", "--label", "y_*"), "no score for 'y_b'"),
        (("--score", "p_a", "--label", "y_a", "--label", "y_b"), "names 2 columns"),
        (("--score", "q_*", "--label", "y_a"), "matches no column"),
        (("--score", "p_a", "--score", "p_b", "--label", "y_a", "--label", "late"), "'p_b' against 'late'"),
    ],
)
def test_what_does_not_pair_is_refused(refusal, flags, said):
    assert said in " ".join(refusal("report", targets_file(p_new=[0.5] * 600, late=[""] * 600), *flags).split())


def test_the_passes_over_the_file_do_not_grow_with_the_labels(report, monkeypatch):
    """Every label's first event comes after the first rows."""
    queries, fetched = [], Table._fetched
    monkeypatch.setattr(Table, "_fetched", lambda *given, **named: queries.append(given) or fetched(*given, **named))

    def count(names):
        queries.clear()
        p, y = np.linspace(0.01, 0.9, 3200), [0] * 3100 + [1] * 100
        found = report(write(**{f"p_{k}": p for k in names}, **{f"y_{k}": y for k in names}), *BOTH)
        assert {each["base_rate"] for each in found["models"]} == {100 / 3200}
        return len(queries)

    assert count("ab") == count("abcde")


def test_a_calibrator_for_each_target(cli, refusal):
    file = targets_file()
    assert "{model}" in refusal("fit", file, *BOTH, "-o", "m.json")
    assert cli("fit", file, *BOTH, "--method", "platt", "-o", "{model}.json").status == 0
    assert cli("check", file, "--calibrator", "p_b.json", "--max-ece", "0.5", "--json").json["data"]["label"] == "y_b"
    assert cli("apply", "p_b.json", file, "-o", "out.csv").status == 0
    cli("fit", file, "--score", "p_b", "--label", "y_b", "--method", "platt", "-o", "alone.json")
    assert Path("alone.json").read_text() == Path("p_b.json").read_text()
    assert "one model" in refusal("check", file, *BOTH, "--max-ece", "0.5")


def test_nothing_is_written_unless_all_are_proven(refusal, monkeypatch):
    proven = formats._proven

    def only_the_first(calibrator, *rest):
        if calibrator.model.name == "p_b":
            raise CalibrationError("Not proven.")
        return proven(calibrator, *rest)

    monkeypatch.setattr(formats, "_proven", only_the_first)
    assert "Not proven" in refusal("fit", targets_file(), *BOTH, "--method", "platt", "-o", "{model}.json")
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_file_names_are_safe_and_distinct():
    names = ["../up", "a b", "a_b", "A_B", "v1.2", "..", "ödem"]
    assert per_model.file_names(names) == ["up", "a_b-3", "a_b", "A_B-2", "v1.2", "model", "ödem"]


def test_a_pattern_with_one_label_compares_the_models(cli, report):
    flags = (targets_file(), "--score", "p_*", "--label", "y_a")
    assert report(*flags)["comparison"]["best"] == "p_a"
    cli("fit", *flags, "--method", "platt", "--force", "-o", "m-{model}.json")
    assert sorted(path.name for path in Path().glob("m-*")) == ["m-p_a.json", "m-p_b.json"]


def test_multiclass_models_side_by_side(cli, report, refusal):
    (file, losses), both = classes_file(), ("--classes", "old_*", "--classes", "new_*")
    found = report(file, *both)["comparison"]
    assert {each["name"]: each["calibrated"]["log_loss"] for each in found["models"]} == pytest.approx(losses)
    assert report(file, *both, "--positive", "dog")["comparison"]["best"] == "new P(dog)"
    cli("fit", file, *both, "--method", "temperature", "-o", "{model}.json")
    saved = Path("new.json").read_text()
    cli(*shlex.split(json.loads(saved)["origin"]["command"])[1:], "-o", "again-{model}.json")
    assert Path("again-new.json").read_text() == saved
    assert cli("apply", "new.json", file, "-o", "out.csv").status == 0
    assert "takes 3 of the columns" in refusal("apply", "new.json", file, *both)


def test_models_in_list_columns_keep_their_names_with_labels_from_another_file(report):
    rng = np.random.default_rng(3)
    rows = [{"old": list(rng.normal(size=3)), "new": list(rng.normal(size=3))} for _ in range(60)]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = report("a.jsonl", "--labels", write(label=[0, 1, 2] * 20), "--classes", "old", "--classes", "new")
    assert [each["name"] for each in found["models"]] == ["old", "new"]


def test_a_model_s_name_cannot_make_an_input_an_output(refusal):
    Path("scores.csv").write_text("a\n" + "0.2\n0.7\n" * 30)
    flags = ("--labels", write(label=[0, 1] * 30), "--score", "a", "-o", "{model}.csv")
    assert "is an input" in refusal("fit", "scores.csv", *flags)


def test_names_in_wide_characters_leave_each_target_on_one_line(cli):
    names = [f"解約の予測値{at}" for at in range(4)]
    printed = cli("report", targets_file(names), *BOTH, *QUICK).out
    assert sum(line.startswith("score ") for line in printed.splitlines()) == 1
