"""`tui-calib rows`, and `Report.rows`."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from rich.cells import cell_len

from tests.made import binary, classes_file, multiclass, table, text_file
from tui_calib import evaluate

P, Y = binary(300)
ROLES = ("--score", "score", "--label", "label", "--method", "platt")


def read_csv(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def with_ids(name="data.csv", rows=slice(None), **more):
    return table(
        {key: np.asarray(each)[rows] for key, each in ({"id": IDS, "score": P, "label": Y} | more).items()}, name
    )


IDS = np.array([f"r{at:04}x" for at in range(300)])
LINES = [f"{name},{p},{y}" for name, p, y in zip(IDS, P, Y, strict=True)]


def messy(end):
    lines = ["A title", "", "id,score,label,note"]
    for at, line in enumerate(LINES):
        lines += [line + (f',"two{end}{end}lines, ""quoted"""' if at % 7 == 0 else ",")] + [""] * (at % 11 == 0)
        lines += ["gone,,1,", "ragged"] * (at % 50 == 0)
    return end.join(lines) + end * 3


OBJECTS = [json.dumps({"id": name, "score": p, "label": int(y)}) for name, p, y in zip(IDS, P, Y, strict=True)]
TEXTS = {
    "plain": "\n".join(["id,score,label", *LINES]),
    "a title and blank lines at the end": "\r\n".join(["Scores", "", "id,score,label", *LINES, "", "", ""]),
    "one blank line and no last end": "\n".join(["id,score,label", *LINES[:9], "", *LINES[9:]]),
    "messy": messy("\n"),
    "messy, from Windows": messy("\r\n"),
    "carriage returns": "\r".join(["id,score,label", *LINES, ""]),
    "JSON Lines": "\n".join(OBJECTS) + "\n",
    "JSON Lines with gaps": "\n\n".join(OBJECTS),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("zipped", [False, True])
def test_line_is_where_an_editor_finds_the_row(cli, name, zipped):
    Path("data").write_bytes((gzip.compress if zipped else bytes)(TEXTS[name].encode()))
    rows = cli("rows", "data", *ROLES, "--drop-invalid", "--limit", 999, "--json").json["rows"]
    lines = TEXTS[name].splitlines()
    assert len(rows) == 300
    assert all(row["id"] in lines[row["line"] - 1] for row in rows)


def test_a_row_of_a_folder_names_its_part_and_has_its_joined_label(cli):
    Path("days").mkdir()
    for at in range(3):
        table({"id": IDS[at::3], "score": P[at::3]}, f"days/{at}.csv")
    table({"id": IDS[::-1][:280], "label": Y[::-1][:280]}, "labels.csv")
    rows = cli("rows", "days", "--labels", "labels.csv", "--on", "id", *ROLES, "--limit", 999, "--json").json["rows"]
    assert len(rows) == 280
    for row in rows:
        at = int(row["id"][1:5])
        assert (row["(file)"], row["line"], row["label"]) == (f"{at % 3}.csv", at // 3 + 2, str(Y[at]))


def test_a_workbook_has_the_rows_of_its_sheet(cli):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["Title"], [], ["id", "score", "label", "note"], *zip(IDS, P, Y.tolist(), ["a\nb"] * 300, strict=True)]:
        book.active.append(list(row))
    book.save("a.xlsx")
    assert all(row["line"] == int(row["id"][1:5]) + 4 for row in cli("rows", "a.xlsx", *ROLES, "--json").json["rows"])


def test_arrays_and_lists_in_a_cell_have_both_classes(cli):
    logits, y = multiclass(200)
    np.save("z.npy", logits), np.save("y.npy", y)
    listed = table({"logits": [json.dumps(row) for row in logits.tolist()], "label": y})
    of_arrays, of_lists = (
        cli("rows", *words, "--method", "raw", "--json").json["rows"]
        for words in (["z.npy", "--labels", "y.npy"], [listed])
    )
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    at = p[np.arange(200), y].argmin()
    assert (of_arrays[0]["line"], of_lists[0]["line"]) == (at + 1, at + 2)
    assert json.loads(of_lists[0]["logits"]) == logits[at].tolist()
    for row in (of_arrays[0], of_lists[0]):
        assert (row["predicted_class"], row["true_class"]) == (str(p[at].argmax()), str(y[at]))
        assert [row["calibrated"], row["surprise"]] == pytest.approx([p[at].max(), -np.log(p[at, y[at]])])


@pytest.mark.parametrize("flags", [[], ["--prevalence", 0.1], ["--split", "side"], ["--segments", "kind"]])
def test_calibrated_is_what_fit_and_apply_would_write(cli, flags):
    file = with_ids(side=np.where(np.arange(300) % 3, "cal", "test"), kind=np.arange(300) % 4)
    flags = [*flags, *([] if "--split" in flags else ["--ignore", "side"])]
    cli("fit", file, *flags, "-o", "m.json"), cli("apply", "m.json", file, "-o", "all.csv")
    assert cli("rows", file, *flags, "--sort", "line", "-o", "rows.csv").status == 0
    assert [row["calibrated"] for row in read_csv("rows.csv")] == [row["calibrated"] for row in read_csv("all.csv")]


def test_a_saved_calibrator_needs_no_labels_or_only_some(cli, refusal):
    cli("fit", with_ids(), "--method", "platt", "-o", "m.json")
    bare = table({"id": IDS, "score": P}, "bare.csv")
    rows = cli("rows", bare, "--calibrator", "m.json", "--json").json["rows"]
    assert (rows[0]["id"], rows[0]["surprise"]) == (IDS[P.argmax()], None)
    assert "needs labels" in refusal("rows", bare, "--calibrator", "m.json", "--sort", "surprise")
    some = with_ids("some.csv", label=np.where(np.arange(300) < 100, Y.astype(str), ""))
    rows = cli("rows", some, "--calibrator", "m.json", "--limit", 999, "--json").json["rows"]
    assert [row["surprise"] is None for row in rows] == [False] * 100 + [True] * 200
    ran = cli("rows", some, "--calibrator", "m.json")
    assert "of the 100 with labels" in ran.out and not ran.err


def test_between_is_closed_like_the_diagrams_bins(cli, report):
    file = table({"score": P.round(1), "label": Y})
    for each in report(file)["models"][0]["methods"]["raw"]["bins"]:
        found = cli("rows", file, "--between", f"{each['above']},{each['up_to']}", "--method", "raw", "--json").json
        assert [found["count"], found["observed"]] == pytest.approx([each["rows"], each["observed"]])


def test_rows_keep_their_cells_across_batches_of_a_large_sorted_file(cli):
    p, y = binary(200_000)
    p = np.sort(p)
    table({"id": np.arange(len(p)), "score": p, "label": y})
    assert cli("rows", "data.csv", *ROLES, "--where", "id % 3 > 0", "-o", "out.parquet").status == 0
    found = {name: np.array(column) for name, column in pq.read_table("out.parquet").to_pydict().items()}
    at = found["id"].astype(int)
    assert np.array_equal(np.sort(at), np.flatnonzero(np.arange(len(p)) % 3)) and np.array_equal(found["line"], at + 2)
    assert np.allclose(found["surprise"], -np.log(np.where(y[at], found["calibrated"], 1 - found["calibrated"])))
    assert (np.diff(found["surprise"]) <= 0).all()


def test_a_cell_stays_text_and_the_table_fits(cli):
    cells = ["\x1b]0;hi\x07[red]x", "宽" * 90, "a\nb", "x" * 1_000_000, '=1,"2"', *[""] * 295]
    file = with_ids(note=cells, line=np.arange(300), calibrated=Y * 0)
    text = cli("rows", file, *ROLES, "--sort", "line").out
    assert "[red]x" in text and "\x1b" not in text
    assert max(map(cell_len, text.splitlines())) <= 80
    assert cli("rows", file, *ROLES, "--sort", "line", "--show", "note,line", "-o", "out.csv").status == 0
    rows = read_csv("out.csv")
    assert [row["note"] for row in rows] == cells
    assert list(rows[0]) == ["note", "line", "line_", "calibrated", "surprise"]


@pytest.mark.parametrize("name", ["none.csv", "none.parquet"])
def test_no_rows_is_no_error(cli, name):
    words = ["rows", table({"score": P / 2, "label": Y}), "--method", "platt", "--between", "0.8,0.9"]
    assert "0 rows" in cli(*words).out
    assert cli(*words, "--json").json["rows"] == []
    assert "Wrote 0 rows" in cli(*words, "-o", name).err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--between", "70,80"], "from 0 to 1"),
        (["--between", "0.8,0.7"], "two rising"),
        (["--show", "nothing"], "no column 'nothing'"),
        (["-o", "data.csv"], "is an input"),
        (["-o", "rows.xlsx"], ".csv or .parquet"),
        (["--limit", 0], "1 or more"),
    ],
)
def test_refusals(refusal, flags, words):
    assert words in refusal("rows", with_ids(), *flags)


def test_a_cell_that_is_no_text_shifts_no_row(refusal):
    lines = [f"r{at},{P[at % 300]},{Y[at % 300]}" for at in range(30_000)]
    lines[25_000] = "é" + lines[25_000]
    assert "--encoding" in refusal("rows", text_file("\n".join(["name,score,label", *lines]), encoding="cp1252"))


def test_python_gives_the_positions_and_the_shells_values(cli):
    weights = np.where(np.arange(300) % 5, 1.0, 0.0)
    report = evaluate(P, Y, weights=weights, methods=["platt"], intervals=False)
    shell = cli("rows", with_ids(w=weights), *ROLES, "--weight", "w", "--json").json["rows"]
    rows = report.rows("platt")
    assert [row["position"] + 2 for row in rows] == [row["line"] for row in shell]
    assert [row["surprise"] for row in rows] == pytest.approx([row["surprise"] for row in shell])
    assert len(report.rows("raw", between=(0, 0.5), limit=None)) == ((P <= 0.5) & (weights > 0)).sum()


def test_python_says_which_arrays_a_position_is_in():
    rows = evaluate(P[:200], Y[:200], test=(P[200:], Y[200:]), methods=["platt"], intervals=False).rows(
        "raw", limit=None
    )
    assert all(row["raw"] == P[row["position"] + 200 * (row["side"] == "test")] for row in rows)


def test_several_classes_print_the_predicted_and_the_true_one(cli):
    header = cli("rows", classes_file(rows=200), "--method", "temperature").out.splitlines()[3]
    assert header.split()[:5] == ["line", "raw", "calibrated", "predicted", "true"]


def test_raw_is_of_the_class_that_calibration_predicts():
    logits, y = multiclass(600, bias=4)
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    rows = evaluate(p, y, methods=["vector"], intervals=False).rows("vector", sort="change", limit=None)
    assert [row["raw"] for row in rows] == pytest.approx(
        [p[row["position"], int(row["predicted_class"])] for row in rows]
    )
    assert (np.diff([abs(row["calibrated"] - row["raw"]) for row in rows]) <= 0).all()


def test_a_number_that_is_cut_keeps_its_exponent(cli):
    file = with_ids(**{name: np.full(300, 1.2345678901234567e-9) for name in "abc"})
    assert "…e-09" in cli("rows", file, *ROLES).out
