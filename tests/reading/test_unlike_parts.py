"""Files that do not go together as they stand are refused or warned of, and those that do are left in peace."""

import numpy as np
import pytest
from scipy.special import logit, softmax
from sklearn.metrics import roc_auc_score

from tests.made import binary, multiclass, raw_metrics, table

P, Y = binary(600)
QUICK = ("--no-intervals", "--methods", "temperature", "--json")


def two_files(first, second, **more):
    """Each of `more` is a pair: the column of the first file, and of the second."""
    halves = zip(("a.csv", "b.csv"), (first, second), (slice(300), slice(300, None)), strict=True)
    return [
        table({"score": scores[rows], "label": Y[rows]} | {key: pair[at] for key, pair in more.items()}, name)
        for at, (name, scores, rows) in enumerate(halves)
    ]


@pytest.mark.parametrize("between", [[], ["--test"]])
@pytest.mark.parametrize(("kind", "scores"), [("logit", logit(P)), ("percent", 100 * P)])
def test_probabilities_beside_another_scale(cli, refusal, kind, scores, between):
    a, b = two_files(scores, P)
    assert "within 0 to 1 in b.csv" in refusal("report", a, *between, b)
    assert "within 0 to 1 in b.csv" in str(cli("report", a, *between, b, "--kind", kind, *QUICK).json["warnings"])
    two_files(scores, scores)
    assert "within 0 to 1" not in str(cli("report", a, *between, b, *QUICK).json["warnings"])


def test_class_probabilities_beside_logits(cli, refusal):
    logits, labels = multiclass(400)
    for name, array in {"z": logits, "p": softmax(logits, axis=1), "y": labels, "y2": labels}.items():
        np.save(name, array)
    assert "in p.npy" in refusal("report", "z.npy", "--labels", "y.npy", "--test", "p.npy", "--test-labels", "y2.npy")
    cli("fit", "z.npy", "--labels", "y.npy", "--method", "temperature", "-o", "m.json")
    assert "lie within 0 to 1" in cli("check", "p.npy", "--labels", "y.npy", "--calibrator", "m.json").out


@pytest.mark.parametrize(
    ("flags", "ours", "theirs"),
    [(["--by", "x"], "1", "1.0"), (["--group", "x"], "1", "1.0"), (["--where", "x = 'True'"], "True", "true")],
)
def test_one_value_in_two_spellings(report, flags, ours, theirs):
    files = two_files(P, P, x=([ours] * 300, [theirs] * 300))
    assert f"as '{ours}' and as '{theirs}'" in str(report(*files, *flags)["warnings"])
    two_files(P, P, x=([ours] * 300, [ours] * 300))
    assert "two ways" not in str(report(*files, *flags)["warnings"])


def test_groups_on_both_sides_of_a_given_split_are_counted(cli):
    a, b = two_files(P, P, customer=(np.arange(300) % 100, np.arange(300) % 50 + 90))
    assert "10 groups on both sides, of 50" in str(cli("report", a, "--test", b, "--group", "customer", *QUICK).out)
    assert "both sides" not in cli("report", a, b, "--group", "customer", *QUICK).out


def test_one_file_of_labels_for_both_sides_by_position(cli, refusal):
    a, b, labels = table({"score": P}, "a.csv"), table({"score": P[::-1]}, "b.csv"), table({"label": Y}, "y.csv")
    given = ("report", a, "--labels", labels, "--test", b)
    assert "that of --labels" not in " ".join(refusal(*given).split())
    assert "both sides by position" in cli(*given, "--test-labels", labels, *QUICK).out


def test_parts_that_sort_otherwise_are_not_paired(refusal, report):
    for at in (2, 10):
        for name, values in ((f"s{at}", P), (f"y{at:02}", Y), (f"t{at}", Y)):
            np.save(name, values[at::12][:40])
    assert "s10.npy meets y02.npy" in " ".join(refusal("report", "s*.npy", "--labels", "y*.npy").split())
    assert report("s*.npy", "--labels", "t*.npy")["data"]["rows"] == 80


def test_a_saved_calibrator_takes_its_outcome_from_the_labels_file(cli):
    cli("fit", table({"score": P, "label": Y}), "--method", "platt", "-o", "m.json")
    scores = table({"id": range(600), "score": P, "label": 1 * (P > 0.5)}, "s.csv")
    outcomes = table({"id": range(600), "outcome": Y}, "o.csv")
    ran = cli("check", scores, "--labels", outcomes, "--on", "id", "--calibrator", "m.json", "--min-auc", 0.95)
    ran = cli(*ran.suggested[0])
    assert ran.status == 1
    assert f"{roc_auc_score(Y, P):.4f}" in ran.out


def test_a_predicted_label_that_gave_up_its_name_is_still_the_prediction(report):
    said = {"id": range(600), "label": np.where(P > 0.5, "POSITIVE", "NEGATIVE"), "score": np.maximum(P, 1 - P)}
    found = report(table(said, "s.csv"), "--labels", table({"id": range(600), "label": Y}, "l.csv"), "--on", "id")
    assert raw_metrics(found)["auc"] == pytest.approx(roc_auc_score((P > 0.5) == Y, said["score"]))


def test_labels_beside_an_array_of_logits(report, refusal):
    logits, labels = multiclass(400)
    words = np.array(["dog", "cat", "ant", "bee"])[labels]
    for name, array in {"z": logits, "from_one": labels + 1, "words": words, "hot": 1 * (logits > 1)}.items():
        np.save(name, array)
    found = report("z.npy", "--labels", "from_one.npy")
    assert raw_metrics(found)["accuracy"] == pytest.approx(np.mean(logits.argmax(axis=1) == labels))
    assert "run from 1 to 4" in str(found["warnings"])
    assert "score_0=dog,score_1=cat,score_2=ant,score_3=bee" in refusal("report", "z.npy", "--labels", "words.npy")
    several = report("z.npy", "--labels", "hot.npy", "--score", "score_*", "--label", "label_*")
    assert [raw_metrics(several, at)["auc"] for at in range(4)] == [1] * 4
