"""A file as people save it gives the clean file's result, or a question whose answer does."""

import bz2
import json
import lzma
import shutil
import sqlite3
import struct
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from scipy.special import logit, softmax
from sklearn.metrics import roc_auc_score

from tests.made import binary, multiclass, raw_metrics, table, text_file
from tui_calib import CalibrationError, evaluate

ROWS = 400
P, Y = binary(ROWS, stretch=1.0)
BRIER = np.mean((P - Y) ** 2)
LOGITS, CLASS = multiclass(ROWS, 4)
SHARES = softmax(LOGITS, axis=1)
RIGHT = SHARES.argmax(axis=1) == CLASS
OF_TOP, OF_CLASSES = np.mean((SHARES.max(axis=1) - RIGHT) ** 2), ((SHARES - np.eye(4)[CLASS]) ** 2).sum(axis=1).mean()
RECORDS = [{"score": p, "label": y} for p, y in zip(P.tolist(), Y.tolist(), strict=True)]


def brier(document, model=0):
    return pytest.approx(raw_metrics(document, model)["brier"])


def lines(values, name, end="\n"):
    return text_file("\n".join(map(str, values)) + end, name)


@pytest.mark.parametrize("end", ["", "\n", "\n\n", "\r\n\r\n"])
@pytest.mark.parametrize("header", [[], ["label"]])
def test_labels_in_words_stay_with_their_rows(report, end, header):
    labels = lines([*header, *np.where(Y, "yes", "no")], "labels.txt", end)
    assert brier(report(table({"score": P}), "--labels", labels)) == BRIER


@pytest.mark.parametrize(
    "labels",
    [
        ["maybe", *np.where(Y, "yes", "no")[1:]],
        ["target", *np.where(Y, "target", "nontarget")[1:]],
        ["spam", *np.where(Y, "spam", "ham")],
    ],
)
def test_a_first_line_that_may_be_a_label_or_a_header_is_refused(refusal, labels):
    assert "header `label`" in refusal("report", table({"score": P}), "--labels", lines(labels, "labels.txt", "\n\n"))


@pytest.mark.parametrize("gap", ["NaN", "NA", "null", "None", "<NA>", " nan "])
def test_a_missing_key_matches_nothing(report, gap):
    scores = table({"id": [*range(300), *[gap] * 100], "score": P})
    labels = table({"id": [*range(300), gap, gap], "label": [*Y[:300], 1, 0]}, "labels.csv")
    assert brier(report(scores, "--labels", labels, "--on", "id")) == np.mean((P - Y)[:300] ** 2)


@pytest.mark.parametrize("flags", ["--score p_a --label m_a --score p_b --label m_b", "--score p_* --label m_*"])
def test_each_of_several_labels_comes_from_the_labels_file(report, flags):
    scores = table({"id": range(ROWS), "p_a": P, "p_b": 1 - P, "m_a": (P > 0.5) * 1, "m_b": (P < 0.5) * 1})
    labels = table({"id": range(ROWS), "m_a": Y, "m_b": 1 - Y}, "labels.csv")
    found = report(scores, "--labels", labels, "--on", "id", *flags.split())
    assert [brier(found, 0), brier(found, 1)] == [BRIER, BRIER]


def test_a_pattern_of_labels_does_not_reach_into_the_scores_file(refusal):
    scores, labels = table({"p_a": P, "p_b": P, "y_b": (P > 0.5) * 1}), table({"y_a": Y, "day": Y}, "labels.csv")
    assert "no label for 'p_b'" in refusal("report", scores, "--labels", labels, "--score", "p_*", "--label", "y_*")


@pytest.mark.parametrize("scores", [P, P.round(1)], ids=["continuous", "tied"])
@pytest.mark.parametrize("copy", ["FROM 'data.csv'", "SELECT score::FLOAT AS score, label FROM 'data.csv' ORDER BY 1"])
def test_a_copy_is_no_test_file(refusal, scores, copy):
    file = table({"score": scores, "label": Y})
    duckdb.sql(f"COPY ({copy}) TO 'copy.parquet'")
    assert "copy.parquet" in refusal("report", file, "--test", "copy.parquet")


def test_a_copy_of_some_rows_or_of_one_part_is_no_test_file(refusal):
    for folder, seed in (("fit", 1), ("new", 2)):
        Path(folder).mkdir()
        table(dict(zip(["score", "label"], binary(ROWS, seed=seed), strict=True)), f"{folder}/1.csv")
    shutil.copy(table({"score": P, "label": Y}, "fit/2.csv"), "new/3.csv")
    assert "3.csv is a copy of 2.csv" in refusal("report", "fit", "--test", "new")
    with pytest.raises(CalibrationError, match="copies"):
        evaluate(P, Y, test=(P[50:150], Y[50:150]))


@pytest.mark.parametrize("places", [0, 1, 2])
def test_tied_scores_are_no_copies(places):
    for seed in range(30):
        (p, y), (q, t) = binary(200, seed=seed), binary(200 // (1 + seed % 3), seed=seed + 100)
        evaluate(p.round(places), y, test=(q.round(places), t), methods=["raw"], metrics=["ece"], intervals=False)


@pytest.mark.parametrize("word", ["NA", "nan", "null"])
def test_a_class_may_be_named_like_a_missing_value(report, word):
    names = np.array(["EU", word, "SA", "AF"])
    columns = {f"p_{name}": column for name, column in zip(names, SHARES.T, strict=True)}
    assert brier(report(table(columns | {"label": names[CLASS]}))) == OF_CLASSES
    top = {"pred": names[SHARES.argmax(axis=1)], "confidence": SHARES.max(axis=1), "label": names[CLASS]}
    assert brier(report(table(top))) == OF_TOP
    assert brier(report(table({"score": P, "label": names[Y]}), "--positive", word)) == BRIER


def test_na_beside_one_code_is_a_class_and_otherwise_missing(report, answered):
    assert brier(answered(table({"score": P, "label": np.where(Y, "EU", "NA")}))) == BRIER
    gaps = np.arange(ROWS) < 40
    top = {"pred": SHARES.argmax(axis=1), "confidence": SHARES.max(axis=1), "label": CLASS}
    for columns in ({"score": P, "label": Y}, top):
        assert (
            report(table({name: np.where(gaps, "NA", each) for name, each in columns.items()}))["data"]["rows"] == 360
        )


def workbook(writer, score):
    if writer == "openpyxl":
        book = openpyxl.Workbook()
        for row in [
            ["x", "score", "label"],
            *([p, f"=A{at + 2}", y] for at, (p, y) in enumerate(zip(P, Y, strict=True))),
        ]:
            book.active.append(row)
        book.save("book.xlsx")
    else:
        with xlsxwriter.Workbook("book.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["x", "score", "label"])
            for at in range(ROWS):
                sheet.write_row(at + 1, 0, [P[at], None, int(Y[at])])
                sheet.write_formula(at + 1, 1, f"=A{at + 2}", None, *([] if score is None else [score[at]]))
    return "book.xlsx"


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter"])
def test_a_formula_that_was_never_calculated_has_no_value(report, refusal, writer):
    file = workbook(writer, None)
    assert "never calculated" in refusal("report", file)
    assert "row 2, column 'score': '#UNCALCULATED'" in refusal("report", file, "--score", "score", "--label", "label")
    assert brier(report(file, "--score", "x", "--label", "label")) == BRIER


def test_a_formula_has_the_value_that_its_writer_gave(report):
    assert brier(report(workbook("xlsxwriter", P.round(1)), "--score", "score")) == np.mean((P.round(1) - Y) ** 2)


def test_a_merged_cell_holds_for_its_area(report):
    order = np.argsort(Y, kind="stable")
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet, first_event = book.add_worksheet(), int((Y == 0).sum()) + 2
        sheet.merge_range(0, 0, 0, 1, "Score")
        sheet.write_row(1, 0, ["label", "score"])
        sheet.write_column(2, 1, P[order])
        sheet.merge_range(2, 0, first_event - 1, 0, 0)
        sheet.merge_range(first_event, 0, ROWS + 1, 0, 1)
    assert brier(report("book.xlsx")) == BRIER


DAYS = [datetime(2025, 1, 1, 15) + timedelta(days=at // 2) for at in range(ROWS)]
LATE = np.array([day.month >= 3 for day in DAYS])


def dated(form, days=DAYS):
    return table({"day": [day.strftime(form) for day in days], "score": P, "label": Y})


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M:%S.%f", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d"]
)
def test_dates_are_compared_as_dates(report, form):
    for where in ("day >= '2025-03-01'", "'2025-03-01' <= \"day\"", "day between '2025-03-01' and '2026-01-01'"):
        assert brier(report(dated(form), "--where", where)) == np.mean((P - Y)[LATE] ** 2)
    assert len(report(dated(form), "--time", "day")["models"][0]["drift"]["periods"]) == 29


def test_dates_in_doubt_are_asked_about(report, answered, refusal):
    days = [day.replace(day=1 + day.day % 12) for day in DAYS]
    late = np.mean((P - Y)[LATE] ** 2)
    assert brier(answered(dated("%d/%m/%Y", days), "--where", "day >= '2025-03-01' and 'day' != ''")) == late
    assert report(dated("%d/%m/%Y", days), "--where", "day like '%/01/2025'")["data"]["rows"] == 62
    assert "strptime" in refusal("report", dated("%a %d %b"), "--where", "day >= '2025-03-01'")
    file = text_file(Path(dated("%Y-%m-%d")).read_text() + "14/03/2025,0.5,1\n")
    assert "'14/03/2025' is not a date like the others" in refusal("report", file, "--where", "day >= '2025-03-01'")


@pytest.mark.parametrize("share", [0.01, 0.3, 0.7])
@pytest.mark.parametrize("p", [0.5 + P / 2, P], ids=["confidences", "probabilities"])
def test_probabilities_among_percentages_are_refused(refusal, share, p):
    rng = np.random.default_rng(1)
    if p is P and share < 0.1:
        p = 0.12 + 0.88 * p
    file = table({"confidence": np.where(rng.random(ROWS) < share, p, 100 * p), "label": (rng.random(ROWS) < p) * 1})
    assert "one scale" in refusal("report", file)


@pytest.mark.parametrize("centre", [-5, -3, 0])
@pytest.mark.parametrize("stretch", [1, 4])
def test_small_percentages_are_percentages(report, centre, stretch):
    for seed in range(5):
        p, y = binary(1000, seed=seed, stretch=stretch, centre=centre, shift=centre * (1 - stretch))
        assert report(table({"percent": 100 * p, "label": y}))["models"][0]["kind"] == "percent"


def test_a_rank_is_no_percentage(report):
    rank = (100 * P.argsort().argsort() / ROWS).round()
    for columns in ({"score": 100 - rank}, {"percentile": rank}):
        found = report(table(columns | {"label": Y}))
        assert (found["models"][0]["kind"], raw_metrics(found)["auc"]) == (
            "score",
            pytest.approx(roc_auc_score(Y, rank)),
        )
    counted = {"score": np.tile(range(101), 2), "label": np.repeat([0, 1], 101), "n": [*range(101), *range(101)[::-1]]}
    assert report(table(counted), "--count", "n")["models"][0]["kind"] == "score"


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("names", [np.arange(4), np.array(["a b", "c,d", "e", "f"])], ids=["numbers", "words"])
@pytest.mark.parametrize("top", [2, 4])
@pytest.mark.slow
def test_a_list_in_rank_order_is_no_list_of_classes(cli, answered, ending, names, top):
    order, file = np.argsort(-SHARES)[:, :top], f"ranked.{ending}"
    columns = {"probs": np.take_along_axis(SHARES, order, 1).tolist(), "classes": names[order].tolist()}
    rows = pa.table(columns | {"label": names[CLASS]})
    if ending == "jsonl":
        lines(map(json.dumps, rows.to_pylist()), file)
    else:
        pq.write_table(rows, file) if ending == "parquet" else table(
            {k: [*map(str, v)] for k, v in rows.to_pydict().items()}, file
        )
    assert brier(answered(file)) == OF_TOP
    assert cli(*cli("fit", file, "--method", "platt", "-o", "m.json").suggested[0]).status == 0
    assert cli("check", file, "--calibrator", "m.json", "--max-ece", 0.2).status == 0
    assert cli("apply", "m.json", file).status == 0


def test_ranks_without_their_classes_are_refused_but_rare_classes_are_not(report, refusal):
    ranked = {f"p_{k}": column for k, column in enumerate(np.sort(SHARES).T[::-1])}
    assert "falling order" in refusal("report", table(ranked | {"label": CLASS}))
    drawn = (np.log(np.array([*ranked.values()]).T) + np.random.default_rng(0).gumbel(size=SHARES.shape)).argmax(axis=1)
    assert len(report(table(ranked | {"label": drawn}))["models"][0]["classes"]) == 4


@pytest.mark.parametrize("scale", [np.asarray, logit])
def test_several_targets_in_arrays_are_paired(answered, scale):
    scores, labels = np.array([binary(ROWS, seed=seed) for seed in range(4)]).transpose(1, 2, 0)
    np.save("scores.npy", scale(scores))
    np.save("labels.npy", labels.astype(int))
    found = answered("scores.npy", "--labels", "labels.npy")
    assert [brier(found, at) for at in range(4)] == np.mean((scores - labels) ** 2, axis=0).tolist()


def test_no_class_and_no_constant_is_offered_as_the_score(cli):
    classes = {f"prob_{k}": column for k, column in enumerate(SHARES.T)} | {"label": np.array([*"abcc"])[CLASS]}
    for columns in (classes, {"temperature": 0 * P + 0.7, "said": np.where(P > 0.5, "high", "low"), "correct": Y}):
        ran = cli("report", table(columns))
        assert (ran.status, ran.suggested) == (2, [])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "whole",
    [
        {"model": "m", "score": 0.8, "results": RECORDS},
        {"data": {"results": RECORDS}, "prompts": [{"role": "user"}]},
        {"score": P.tolist(), "label": Y.tolist(), "model": "m"},
        {f"row {at}": row for at, row in enumerate(RECORDS)},
        {"score": dict(enumerate(P.tolist())), "label": dict(enumerate(Y.tolist()))},
        {"columns": ["score", "label"], "index": [*range(ROWS)], "data": [[*row.values()] for row in RECORDS]},
    ],
    ids=["results", "nested", "lists", "index", "columns", "split"],
)
def test_one_json_object_may_hold_the_table(report, whole, indent):
    Path("parts").mkdir()
    for name in ("parts/1.json", "parts/2.json"):
        text_file(json.dumps(whole, indent=indent), name)
    assert brier(report("parts/1.json")) == BRIER
    assert report("parts")["data"]["rows"] == 2 * ROWS


def test_an_array_of_rows_on_one_long_line(report):
    assert report(text_file(json.dumps(RECORDS * 150), "rows.json"))["data"]["rows"] == 150 * ROWS


def test_two_columns_of_one_name(cli, report, answered):
    assert (
        brier(
            report(lines(["score,label,score,label", *(f"{p},{y}," * 2 for p, y in zip(P, Y, strict=True))], "a.csv"))
        )
        == BRIER
    )
    file = lines(["score,label,score", *(f"{1 - p},{y},{p}" for p, y in zip(P, Y, strict=True))], "a.csv")
    assert brier(answered(file)) == BRIER
    assert "'score#1' or 'score#2'" in cli("report", file, "--score", "score").err


def test_a_split_of_training_rows_alone_has_a_way_out(answered):
    assert brier(answered(table({"score": P, "label": Y, "part": ["train"] * ROWS}), "--split=part")) == BRIER


def test_a_sheet_and_an_encoding_are_asked_for(cli, answered):
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name in ("June", "July"):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["score", *P])
            sheet.write_column(0, 1, ["label", *Y.tolist()])
    assert brier(answered("book.xlsx")) == BRIER
    text = Path(table({"score": P, "label": Y, "name": ["René"] * ROWS})).read_text(encoding="utf-8")
    for at, encoding in enumerate(["cp1252", "utf-16"]):
        asked = cli("report", text_file(text, encoding=encoding), "--holdout", 0, "--no-intervals", "--json")
        assert brier(cli(*asked.suggested[at]).json) == BRIER


def test_another_binary_format_is_named(refusal):
    with closing(sqlite3.connect("SQLite")) as database:
        database.execute("CREATE TABLE t (score)")
    duckdb.connect("DuckDB").close()
    with (
        pa.ipc.new_file("Arrow", pa.schema([("score", "float64")])),
        pa.CompressedOutputStream("zstd", "zstd") as packed,
    ):
        packed.write(b"score")
    header = json.dumps({"logits": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()
    made = {
        "safetensors": struct.pack("<Q", len(header)) + header,
        "bzip2": bz2.compress(b"a"),
        "xz": lzma.compress(b"a"),
    }
    for name, content in made.items():
        Path(name).write_bytes(content)
    for name in ("SQLite", "DuckDB", "Arrow", "zstd", *made):
        message = refusal("report", Path(name).rename("file"))
        assert name in message and "--encoding" not in message


def test_a_file_of_one_record_is_not_replaced_by_its_details(report):
    Path("cases").mkdir()
    for at, row in enumerate(RECORDS[:40]):
        text_file(json.dumps(row | {"reasons": [{"feature": "age", "score": 0.9}] * 2}), f"cases/{at}.json")
    assert brier(report("cases")) == np.mean((P - Y)[:40] ** 2)


def test_two_digit_years_are_asked_about_and_versions_are_no_dates(cli, report, refusal):
    file = dated("%y-%m-%d")
    asked = cli("report", file, "--where", "day >= '2025-03-01'", "--holdout", 0, "--no-intervals", "--json")
    assert "year comes first" in asked.err and cli(*asked.suggested[-1]).json["data"]["rows"] == LATE.sum()
    assert "whole year first" in refusal("report", file, "--where", "day >= '25-03-01'")
    assert "is not clear" in refusal("report", file, "--time", "day")
    file = table({"version": np.where(LATE, "1.2.11", "1.2.10"), "score": P, "label": Y})
    assert report(file, "--where", "version >= '1.2.11'")["data"]["rows"] == LATE.sum()


def test_rows_that_are_merged_whole_count_once_and_a_total_is_one_bad_row(report):
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["score", "label"])
        for at, row in enumerate(RECORDS):
            for column, value in enumerate(row.values()):
                sheet.merge_range(2 * at + 1, column, 2 * at + 2, column, value)
        sheet.write_row(2 * ROWS + 1, 0, ["=AVERAGE(A2:A9)", "=AVERAGE(B2:B9)"])
    assert report("book.xlsx", "--drop-invalid")["data"]["rows"] == ROWS


def test_two_scales_are_seen_in_a_rare_event_and_under_a_calibrator(cli, refusal):
    rng = np.random.default_rng(0)
    rare, half = rng.beta(2, 30, 5000), rng.random(5000) < 0.5
    assert "one scale" in refusal(
        "report", table({"pd": np.where(half, rare, 100 * rare), "label": rng.random(5000) < rare})
    )
    cli("fit", table({"percent": 100 * P, "label": Y}), "--method", "platt", "-o", "m.json")
    assert cli("apply", "m.json", "data.csv").status == 0
    asked = cli("apply", "m.json", table({"percent": np.where(half[:ROWS], P, 100 * P)}))
    assert "one scale" in asked.err and cli(*asked.suggested[0]).status == 0


def test_classes_that_were_sorted_upward_are_refused(refusal):
    assert "rising order" in refusal(
        "report", table({f"p_{k}": each for k, each in enumerate(np.sort(SHARES).T)} | {"label": CLASS})
    )


def test_one_line_in_another_encoding_is_named_and_no_encoding_is_offered(cli):
    Path("a.csv").write_bytes(b"score,label,name\n" + "0.5,1,José\n0.2,0,Ann\n".encode() * 50 + b"0.25,0,Ren\xe9e\n")
    ran = cli("report", "a.csv")
    assert "line 102" in ran.err and not ran.suggested


def test_apply_passes_on_no_formula_without_a_value(cli, refusal):
    cli("fit", table({"x": P, "label": Y}), "--method", "platt", "-o", "m.json")
    for output in ("out.csv", "out.parquet"):
        assert "never calculated" in refusal("apply", "m.json", workbook("openpyxl", None), "-o", output)
