"""Labels from another file give what one file with the same rows gives."""

from pathlib import Path

import numpy as np
import pytest

from tests.made import binary, multiclass, opened_dataset, raw_metrics, table, text_file
from tests.tui.user import opened
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading

P, Y = binary(200)
IDS = np.array([f"{at:03}" for at in range(len(P))])
ORDER = np.random.default_rng(0).permutation(len(P))
JOIN = ("s.csv", "--labels", "l.csv", "--on", "id")


@pytest.fixture(autouse=True)
def files(in_own_folder):
    table({"id": IDS, "score": P}, "s.csv")
    table({"id": IDS[ORDER], "label": Y[ORDER]}, "l.csv")


def clean(report, rows=slice(None)):
    return raw_metrics(report(table({"score": P[rows], "label": Y[rows]})))


def test_rows_with_no_partner_are_counted_on_both_sides(cli, report):
    table({"id": [*IDS[:19:-1], "x", "y", ""], "label": ["", *Y[-2:19:-1], 1, 0, 1]}, "l.csv")
    found = report(*JOIN)
    assert raw_metrics(found) == clean(report, slice(20, -1))
    counts = {reason: rows for reason, rows in found["data"]["left_out"].items() if rows}
    assert (counts, found["data"]["dropped"]) == ({"missing": 1, "unmatched": 20, "unmatched_labels": 3}, 21)
    assert report(*JOIN, "--where", "id::INT >= 15")["data"]["left_out"]["unmatched"] == 5
    said = " ".join(cli("report", *JOIN, "--methods", "platt", "--no-intervals").out.split())
    assert "21 dropped (1 missing, 20 unmatched), 3 labels unmatched" in said


def test_check_waits_for_labels(cli):
    assert cli("fit", *JOIN, "--method", "platt", "-o", "m.json").status == 0
    for arrived in (60, 0):
        table({"id": IDS[:arrived], "label": Y[:arrived]}, "l.csv")
        assert cli("check", *JOIN, "--calibrator", "m.json", "--max-psi", "0.5").status == 0
    table({"id": IDS[:60], "label": Y[:60]}, "l.csv")
    ran = cli("check", *JOIN, "--max-ece", "0.5")
    assert ran.status != 0
    assert "Only 60 of 200 rows have a label" in ran.out + ran.err


def test_keys_are_text(refusal, report):
    table({"id": range(100), "label": Y[:100]}, "l.csv")
    assert "compared as text" in refusal("report", *JOIN)
    table({"id": range(200), "label": Y}, "l.csv")
    found = report(*JOIN)
    assert found["data"]["left_out"]["unmatched"] == 100
    assert "compared as text" in str(found)
    assert "(100) are dropped for unmatched keys." in str(found)


def test_a_repeated_key_is_refused(refusal):
    table({"id": [*IDS, "077"], "label": [*Y, 1]}, "l.csv")
    said = refusal("report", *JOIN)
    assert all(words in said for words in ("077", "l.csv, line 79", "l.csv, line 202"))


def test_a_bad_value_is_named_by_its_own_file_and_line(refusal):
    table({"id": IDS[::-1], "label": [*Y[:3], "maybe", *Y[4:]]}, "l.csv")
    assert "l.csv, line 5," in refusal("report", *JOIN)
    table({"id": IDS, "score": ["high", *P[1:]]}, "s.csv")
    assert "s.csv, line 2," in refusal("report", *JOIN)


def test_by_position(report, refusal):
    assert "--on id" in refusal("report", *JOIN[:3])
    text_file("".join(f"{y}\n" for y in Y) + "\n", "l.csv")
    assert raw_metrics(report(*JOIN[:3])) == clean(report)
    table({"label": Y[:-1]}, "l.csv")
    assert "s.csv, line 201 has no partner" in refusal("report", *JOIN[:3])
    text_file("label,w\n1,2,3\n" + "".join(f"{y},1\n" for y in Y), "l.csv")
    assert "l.csv, line 2" in refusal("report", *JOIN[:3], "--drop-invalid")


@pytest.mark.parametrize("name", ["label", "churned"])
def test_the_label_comes_from_the_labels(report, name):
    table({"id": IDS, "score": P, "label": 1 - Y}, "s.csv")
    table({"id": IDS[ORDER], name: Y[ORDER]}, "l.csv")
    assert raw_metrics(report(*JOIN)) == clean(report)


def test_a_score_in_both_is_that_of_the_scores(report):
    table({"id": IDS, "label": Y, "score": 1 - P}, "l.csv")
    assert raw_metrics(report(*JOIN, "--score", "score")) == clean(report)


@pytest.mark.parametrize("one_hot", [False, True])
def test_logits_and_labels_as_arrays(report, one_hot):
    logits, labels = multiclass(200, 3)
    np.save("logits.npy", logits)
    np.save("labels.npy", np.eye(3)[labels] if one_hot else labels)
    same = table({f"logit_{k}": column for k, column in enumerate(logits.T)} | {"label": labels})
    assert raw_metrics(report("logits.npy", "--labels", "labels.npy")) == raw_metrics(report(same))


async def test_the_app_shows_the_rows_that_found_no_label():
    table({"id": IDS[20:], "label": Y[20:]}, "l.csv")
    async with opened("s.csv", size=(120, 30), labels="l.csv", on="id") as user:
        assert "20 dropped (unmatched)" in user.text


def test_no_output_replaces_the_labels(refusal):
    before = Path("l.csv").read_bytes()
    refusal("fit", *JOIN, "-o", "l.csv")
    assert Path("l.csv").read_bytes() == before


def test_a_folder_of_labels_in_several_formats(report, refusal):
    Path("outcomes").mkdir()
    table({"id": IDS[100:], "label": Y[100:]}, "outcomes/a.csv")
    np.savez("outcomes/b.npz", id=IDS[:100], label=Y[:100])
    assert raw_metrics(report("s.csv", "--labels", "outcomes", "--on", "id")) == clean(report)
    table({"id": ["150"], "label": [1]}, "outcomes/c.csv")
    assert "a.csv, line 52 and c.csv, line 2" in refusal("report", "s.csv", "--labels", "outcomes", "--on", "id")


def test_one_table_of_labels_for_both_sides(cli, report):
    table({"id": IDS[:120], "score": P[:120]}, "s.csv")
    table({"id": ["x", *IDS[120:195]], "score": [0.5, *P[120:195]]}, "t.csv")
    more = ("--test", "t.csv", "--test-labels", "l.csv", "--methods", "platt", "--no-intervals", "--json")
    found = cli("report", *JOIN, *more).json
    assert raw_metrics(found) == clean(report, slice(120, 195))
    assert (found["data"]["left_out"]["unmatched"], found["data"]["left_out"]["unmatched_labels"]) == (1, 5)


@pytest.mark.parametrize("on", ["id", None])
def test_a_large_join_keeps_rows_whole_and_in_order(on):
    p, y = binary(260_000)
    p, ids = p.round(6), np.random.default_rng(1).permutation(len(p))
    order = np.argsort(ids) if on else slice(None)
    table({"id": ids, "score": p}, "s.csv")
    table({"id": ids[order], "label": y[order]}, "l.csv")
    test = table({"score": P, "label": Y}, "t.csv")
    (rows,) = opened_dataset(Source(Path("s.csv")), Reading(labels="l.csv", on=on, test=test)).models
    assert np.array_equal(rows.scores, np.append(p, P))
    assert np.array_equal(rows.labels, np.append(y, Y))


def test_a_test_file_without_outcomes_is_told_its_option(refusal):
    scores, test = table({"id": [1, 2], "score": [0.2, 0.7]}), table({"id": [3], "score": [0.4]}, "test.csv")
    labels = table({"id": [1, 2, 3], "label": [0, 1, 1]}, "labels.csv")
    assert "--test-labels FILE" in refusal("report", scores, "--test", test, "--labels", labels, "--on", "id")
