"""Lists and fields in cells give what the same numbers give as columns, and absent choices stay at 0."""

import csv
import json
import runpy
from pathlib import Path

import duckdb
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.metrics import roc_auc_score

from tests.made import binary, raw_metrics, text_file
from tui_calib.calibrators.saved import load
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.options.reading import Reading
from tui_calib.reading.query.table import Table
from tui_calib.reading.reader import read

RNG = np.random.default_rng(0)
Z = RNG.normal(0, 3, (300, 4))
Y = (Z / 2 + RNG.gumbel(size=Z.shape)).argmax(axis=1)
P = softmax(Z, axis=1)
RAGGED = np.where((np.arange(300)[:, None] < 280) & (np.arange(4) == 3), -np.inf, Z)
RIGHT = (RAGGED / 2 + RNG.gumbel(size=Z.shape)).argmax(axis=1)


def write(name, **columns):
    columns = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in columns.items()}
    rows = list(zip(*columns.values(), strict=True))
    with Path(name).open("w", newline="") as file:
        if name.endswith(".csv"):
            csv.writer(file).writerows([list(columns), *rows])
        else:
            file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
    return name


def opened(name, **options):
    reading = Reading(**options)
    return read(Table(Source(Path(name)), reading), reading).models[0]


def shortened(rows):
    return [row[np.isfinite(each)].tolist() for row, each in zip(rows, RAGGED, strict=True)]


def joined(row, gap=","):
    return gap.join(map(repr, row))


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda row: f"[{joined(row, '  ')}\n ]",
        lambda row: str([str(each) for each in row]),
        lambda row: str(tuple(row)),
        lambda row: f"{{{joined(row)}}}",
        lambda row: f"tensor([{row}], device='cuda:0')",
        lambda row: f"[{', '.join(f'np.float64({each})' for each in row)}]",
        lambda row: f"DenseVector({row})",
        lambda row: f"(4,[0,1,2,3],[{joined(row)}])",
        lambda row: f"SparseVector(4, {dict(enumerate(row))})",
        lambda row: json.dumps({"type": 1, "values": row}),
    ],
)
def test_lists_as_text(spell):
    rows = opened(write("a.csv", probs=[spell(row) for row in P.tolist()], label=Y))
    assert np.array_equal(rows.scores, P)
    assert np.array_equal(rows.labels, Y)


def test_sparks_parquet_has_dense_and_sparse_structs(cli):
    dense = [{"type": 1, "size": None, "indices": None, "values": row} for row in P.tolist()]
    sparse = {"type": 0, "size": 4, "indices": [1, 3], "values": [0.25, 0.75]}
    raw = [each | {"values": row} for each, row in zip(dense, Z.tolist(), strict=True)]
    write("a.jsonl", features=raw, label=Y * 1.0, rawPrediction=raw, probability=[sparse, *dense[1:]])
    duckdb.sql("COPY (FROM 'a.jsonl') TO 'a.parquet'")
    assert np.array_equal(opened("a.parquet").scores, [[0, 0.25, 0, 0.75], *P[1:]])
    cli("fit", "a.parquet", "--method", "temperature", "-o", "c.json")
    cli("apply", "c.json", "a.parquet", "-o", "out.parquet")
    kept = duckdb.sql("SELECT COLUMNS('^[^c]') FROM 'out.parquet'").fetchall()
    assert kept == duckdb.sql("FROM 'a.parquet'").fetchall()


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_fields(name):
    output = [{"score": p[0], "more": {"logits": z}} for p, z in zip(P.tolist(), Z.tolist(), strict=True)]
    write("a.jsonl", output=output, doc=[{"a": int(y), "b": int(y == 0)} for y in Y])
    duckdb.sql("COPY (FROM 'a.jsonl') TO 'a.parquet'")
    assert np.array_equal(opened(name, score=("output.score",), label="doc.b").scores, P[:, 0])
    assert np.array_equal(opened(name, classes=("output.more.logits",), label="doc.a").scores, Z)


def test_unused_lists_and_fields_leave_the_guess_alone():
    plain = {"score": P[:, 0], "churned": (Y == 0) * 1}
    write("a.jsonl", **plain, embedding=Z, other=Z)
    assert Table(Source(Path("a.jsonl"))).names == ("score", "churned", "embedding", "other")
    rows = opened(write("b.jsonl", **plain, logits=Z, meta=[{"label": int(y), "score": 0.5} for y in Y]))
    assert np.array_equal(rows.scores, P[:, 0])
    assert np.array_equal(rows.labels, Y == 0)


def test_a_list_past_the_limit_is_refused(refusal):
    assert "over 2,000" in refusal("report", write("a.csv", x=["(999999999,[0],[1.0])"], y=[1]), "--classes", "x")


@pytest.mark.parametrize("cell", ["[0.5, oops, 0.2, 0.3]", "0.25", "[0.5 ... 0.5]", "(4,[0,7],[1.0,0.5])"])
def test_a_bad_cell_is_named(cell):
    with pytest.raises(CalibrationError, match=r"line 301.*probs"):
        opened(write("a.csv", probs=[*P[:-1].tolist(), cell], label=Y))


@pytest.mark.parametrize("column", ["logits", "probs", "padded_logits"])
def test_absent_choices_keep_probability_0(cli, column):
    cells = {"logits": shortened(Z), "probs": shortened(softmax(RAGGED, axis=1)), "padded_logits": RAGGED}[column]
    write("a.jsonl", **{column: cells}, label=RIGHT)
    cli("fit", "a.jsonl", "--method", "temperature", "--refit", "-o", "c.json", "-o", "c.py", "-o", "c.sql")
    best = minimize_scalar(lambda t: -log_softmax(RAGGED / t, axis=1)[np.arange(300), RIGHT].sum(), bounds=(0.5, 9)).x
    assert load(Path("c.json")).parameters["temperature"] == pytest.approx(best, rel=1e-3)
    assert json.loads(Path("c.json").read_text())["version"] == 3
    assert "a column of exactly that name" in Path("c.sql").read_text()
    assert runpy.run_path("c.py")["calibrate"]([0.2, 0.3, 0.5, -np.inf])[3] == 0
    cli("fit", "a.jsonl", "--method", "auto", "-o", "auto.json")
    for calibrator in ("auto.json", "c.json"):
        cli("apply", calibrator, "a.jsonl", "-o", "out.csv")
        header, *rows = csv.reader(Path("out.csv").read_text().splitlines())
        assert header == [column, "label", *(f"calibrated_{at}" for at in range(4))]
        calibrated = np.array([row[2:] for row in rows], dtype=float)
        assert not calibrated[:280, 3].any()
    assert calibrated == pytest.approx(softmax(RAGGED / best, axis=1), abs=1e-3)
    assert [json.loads(row[0]) for row in rows] == np.array(cells, dtype=object).tolist()


def test_methods_that_would_move_an_absent_choice_are_off(cli, refusal):
    write("a.jsonl", logits=shortened(Z), label=RIGHT)
    assert "multiple choice" in refusal("fit", "a.jsonl", "--method", "vector", "-o", "c.json")
    cli("fit", write("full.jsonl", logits=Z, label=Y), "--method", "matrix", "-o", "c.json")
    assert "absent choices" in refusal("apply", "c.json", "a.jsonl")
    assert "up to 5 numbers" in refusal("apply", "c.json", write("wide.jsonl", logits=[[1, 2, 3, 4, 5.5]]))


def test_a_label_on_an_absent_choice_is_invalid():
    write("a.jsonl", logits=shortened(Z), label=[3, *RIGHT[1:].tolist()])
    with pytest.raises(CalibrationError, match=r"row 1.*absent"):
        opened("a.jsonl")
    assert len(opened("a.jsonl", drop_invalid=True)) == 299


@pytest.mark.parametrize(("spell", "first"), [(str, 0), (float, 0), (str, 1)])
def test_logs_of_the_harness(spell, first):
    """With `first` at 1, the target is the text of a choice that is itself a numeral."""
    scores = log_softmax(RAGGED, axis=1) - 1
    write(
        "a.jsonl",
        doc_id=list(range(300)),
        doc=[{"question": "?", "label": "x"}] * 300,
        target=[str(each + first) for each in RIGHT],
        arguments=[{f"gen_args_{at}": {"arg_0": "?", "arg_1": f" {at + 1}"} for at in range(4)}] * 300,
        resps=[[[[spell(each), "False"]] for each in row] for row in shortened(scores)],
        filtered_resps=[[[spell(each), spell is str and "False"] for each in row] for row in shortened(scores)],
        acc=(scores.argmax(axis=1) == RIGHT) * 1.0,
    )
    rows = opened("a.jsonl")
    assert softmax(rows.scores, axis=1) == pytest.approx(softmax(RAGGED, axis=1))
    assert np.array_equal(rows.labels, RIGHT)


def test_a_list_under_any_name_is_offered(refusal):
    assert "--classes foo" in refusal("report", write("a.jsonl", foo=Z, label=Y))


def test_a_saved_calibrator_finds_its_list(cli, refusal):
    write("a.jsonl", foo=shortened(Z), label=RIGHT)
    cli("fit", "a.jsonl", "--classes", "foo", "--method", "temperature", "-o", "c.json")
    assert load(Path("c.json")).reference.lowest == RAGGED[np.isfinite(RAGGED)].min()
    checked = cli("check", "a.jsonl", "--calibrator", "c.json")
    assert (checked.status, "well outside" in checked.out) == (0, False)
    assert cli("apply", "c.json", write("short.jsonl", foo=[[1.5, 2, 3]])).out.endswith(",0.0\n")
    cli("fit", write("full.jsonl", foo=Z, label=Y), "--classes", "foo", "--method", "matrix", "-o", "m.json")
    assert "absent choices" in refusal("check", "a.jsonl", "--calibrator", "m.json")


@pytest.mark.parametrize("cell", ["[{0} {1}]", '"[{0}, {1}]"', "[ {0}  {1} ]"])
@pytest.mark.parametrize("above", [[], ["Scores of June,,", ""]])
def test_a_text_file_whose_only_numbers_are_in_lists(report, cell, above):
    p, y = binary(100)
    lines = [f"{at} stars of 5,{cell.format(1 - p[at], p[at])},{['no', 'yes'][y[at]]}" for at in range(100)]
    found = report(text_file("\n".join([*above, "text,probs,label", *lines])), "--score", "probs[1]")
    assert raw_metrics(found)["auc"] == pytest.approx(roc_auc_score(y, p))
