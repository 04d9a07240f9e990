"""Outcomes that are conditions, log-probabilities, a model in each file, and answers at both ends."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

import tui_calib
from tests.made import binary, multiclass, raw_metrics, scores_file, table
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.reading.asking.preview import preview

P, Y = binary(2000)


def test_an_event_is_its_condition_and_null_is_no_label(cli, report, refusal):
    late = np.where(Y, 90 + np.arange(2000) % 50, np.arange(2000) % 90).astype(str)
    late[:100] = ""
    file = table({"score": P, "days_late": late, "shop": np.arange(2000) % 3})
    expected = raw_metrics(report(table({"score": P[100:], "label": Y[100:]}, "plain.csv")))
    event = ("--event", "days_late >= 90")
    assert raw_metrics(report(file, *event)) == pytest.approx(expected, abs=0.01)
    found = cli("report", file, *event, "--segments", "all", "--methods", "platt", "--json").json
    assert found["models"][0]["segments"]["columns"] == ["shop"]
    cli("fit", file, *event, "--method", "platt", "-o", "m.json")
    assert cli("check", file, "--calibrator", "m.json", "--json").json["data"]["rows"] == 1900
    assert cli("check", table({"score": P}, "new.csv"), "--calibrator", "m.json", "--max-psi", 0.2).status == 0
    assert "Give one" in refusal("report", file, *event, "--label", "shop")
    assert "gives the outcome away" in refusal("report", file, *event, "--segments", "days_late,shop")
    assert "own cells" in refusal("report", file, "--event", "days_late > avg(days_late) over ()")
    assert "The columns are 'score', 'days_late', 'shop'" in refusal("report", file, "--event", "late > 1")
    late[500] = "soon"
    assert "'soon' is not a number" in refusal("report", table({"score": P, "days_late": late}), *event)


def test_an_answer_that_equals_the_gold_is_a_right_prediction(report):
    gold = np.array([*"ABC"])[np.arange(2000) % 3]
    file = table({"confidence": P, "answer": np.where(Y, gold, "D"), "gold": gold})
    found = report(file, "--event", "answer = gold")
    assert (found["models"][0]["top_label"], raw_metrics(found)["accuracy"]) == (True, pytest.approx(Y.mean()))


@pytest.mark.parametrize("name", ["logprob", "mean_log_prob", "token_logprob"])
def test_log_probabilities_are_guessed_by_name(report, name):
    expected = raw_metrics(report(scores_file()))
    assert raw_metrics(report(table({name: np.log(P), "label": Y}))) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["raw", "platt", "isotonic", "auto"])
def test_a_calibrator_of_log_probabilities_exports(cli, method):
    file = table({"x": np.log(P), "label": Y})
    outputs = [word for ending in ("json", "py", "sql", "csv", "onnx") for word in ("-o", f"m.{ending}")]
    ran = cli("fit", file, "--kind", "logprob", "--method", method, "--top", 0.2, "--no-intervals", *outputs)
    assert ran.status == 0, ran.err
    assert tui_calib.load("m.json").predict(np.log(P)) == pytest.approx(
        tui_calib.fit(P, Y, method).predict(P), abs=0.01
    )
    assert "p = " in cli("show", "m.json").out
    assert "0 or below" in cli("apply", "m.json", table({"x": [-1, -2, -3, -4, 0.5]})).err


def checkpoints(*, own_labels=False):
    Path("runs").mkdir()
    rng = np.random.default_rng(0)
    for name, noise, order in (("early", 2, np.arange(2000)), ("late", 0, rng.permutation(2000))):
        p = expit(logit(P) + rng.normal(0, noise, 2000))
        label = {"correct": rng.random(2000) < p} if own_labels else {"label": Y[order]}
        table({"id": order, "score": p[order], **label}, f"runs/{name}.csv")


def test_each_file_is_a_model_and_pooling_them_is_asked_about(cli, answered, report, refusal):
    checkpoints()
    found = answered("runs")
    assert [each["name"] for each in found["models"]] == ["early", "late"]
    assert raw_metrics(found, 1) == pytest.approx(raw_metrics(report(scores_file())))
    assert "--on id" in refusal("report", "runs", "--each-file")
    assert cli("fit", "runs", "--each-file", "--on", "id", "--method", "platt", "-o", "{model}.json").status == 0
    assert cli("apply", "late.json", "runs/late.csv").status == 0
    assert tui_calib.load("late.json").origin["command"].startswith("tui-calib fit late.csv --score score")
    columns, _ = preview(Source(Path("runs")), Reading(each_file=True, on="id"))
    assert [each.name for each in columns] == ["id", "score", "label"]
    Path("runs/late.csv").write_text("id,score,label\n7,high,\n")
    assert "late.csv, line 2, column 'score'" in refusal("report", "runs", "--each-file", "--on", "id")
    Path("runs/late.csv").write_text("")
    assert "is empty" in refusal("report", "runs", "--each-file")


def test_each_file_may_have_its_own_answers(report):
    for name, right in (("a", Y), ("b", binary(seed=1)[1])):
        table({"logprob": np.log(P), "answer": np.where(right, "x", "y"), "gold": ["x"] * 2000}, f"{name}.csv")
    event = ("--event", "answer = gold")
    assert raw_metrics(report("a.csv", "b.csv", "--each-file", *event), 1) == raw_metrics(report("b.csv", *event))


def test_files_with_labels_of_their_own_are_measured_apart(report):
    checkpoints(own_labels=True)
    found = report("runs", "--each-file", "--on", "id")
    assert [each["name"] for each in found["targets"]] and "comparison" not in found
    assert raw_metrics(found, 1) == pytest.approx(raw_metrics(report("runs/late.csv")))


def test_each_file_of_several_classes_by_position(report):
    logits, y = multiclass(600, 3)
    files = [
        table({f"logit_{k}": logits[:, k] / heat for k in range(3)} | {"label": y}, f"t{heat}.csv") for heat in (1, 2)
    ]
    assert raw_metrics(report(*files, "--each-file"), 1) == pytest.approx(raw_metrics(report("t2.csv")))


def test_the_file_is_a_column(cli, report):
    checkpoints()
    groups = cli("report", "runs", "--by", "(file)", "--methods", "raw", "--json").json["models"][0]["subgroups"][
        "groups"
    ]
    assert {each["name"] for each in groups} == {"early.csv", "late.csv"}
    for column in ("(file)", '"(file)"'):
        assert raw_metrics(report("runs", "--where", f"{column} = 'late.csv'")) == raw_metrics(report("runs/late.csv"))


def test_two_classes_are_answered_at_both_ends(cli):
    ran = cli(
        "fit",
        scores_file(rows=8000),
        "--accuracy",
        0.9,
        "--method",
        "platt",
        "-o",
        "m.json",
        "-o",
        "m.py",
        "-o",
        "m.sql",
    )
    assert (ran.status, "or below" in ran.err) == (0, True)
    p, y = binary(20_000, seed=1)
    cli("apply", "m.json", table({"score": p, "label": y}, "new.csv"), "-o", "out.csv")
    with Path("out.csv").open() as file:
        answered = [row for row in csv.DictReader(file) if row["decision"] == "1"]
    right = np.mean([row["answer"] == row["label"] for row in answered])
    assert (right > 0.9, {row["answer"] for row in answered}) == (True, {"0", "1"})
    found = cli("check", "new.csv", "--calibrator", "m.json", "--json").json
    point = found["operating_point"]
    assert (point["precision"], point["share"]) == pytest.approx((right, len(answered) / 20_000))
    assert (found["passed"], point["at_fit"]["precision"] > 0.9) == (True, True)
    assert cli("show", "m.json").status == cli("diff", "m.json", "m.json", "new.csv").status == 0


def test_a_command_for_one_model_asks_for_one_file(refusal):
    checkpoints()
    for command in ("check", "rows"):
        assert "Give one file, without --each-file" in refusal(command, "runs", "--each-file", "--on", "id")
