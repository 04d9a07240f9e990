import csv
import io
import json
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pytest
from scipy.special import logit

from tests.made import COMMAND, binary, classes_file, multiclass, scores_file, table, text_file
from tui_calib import fit, load, save
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.export.apply import Scoring
from tui_calib.export.csv_lines import CsvLines
from tui_calib.reading.query.arrow import floats, record_batches, texts
from tui_calib.reading.query.table import Table


@pytest.fixture
def model():
    save(fit(*binary(500), method="platt"), "m.json")
    return load("m.json")


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_every_row_and_cell_is_kept(cli, model):
    ran = cli("apply", "m.json", text_file(';id;score;note\n0;007;0,50;"a;""b"""\n1;1e3;NA; x \n2;;0,25;\n'))
    assert rows_of(ran.out) == [
        ["", "id", "score", "note", "calibrated"],
        ["0", "007", "0,50", 'a;"b"', repr(float(model.predict(0.5)))],
        ["1", "1e3", "NA", " x ", ""],
        ["2", "", "0,25", "", repr(float(model.predict(0.25)))],
    ]
    assert "1 row with no score" in ran.err


def test_many_batches_stay_in_order(cli, model, monkeypatch):
    monkeypatch.setattr("tui_calib.export.apply._BATCH_BYTES", 5000)
    p, _ = binary(1250)
    cli("apply", "m.json", table({"id": range(len(p)), "score": p}), "-o", "out.csv")
    assert (np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 2] == model.predict(p)).all()


def test_numbers_are_spelled_as_python_spells_them():
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.random(3000) * 10.0 ** -rng.integers(320, size=3000), 2.0 ** -np.arange(1080)])
    assert list(CsvLines().numbers(values.reshape(-1, 2))) == [
        f",{a!r},{b!r}" for a, b in values.reshape(-1, 2).tolist()
    ]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_any_text_comes_back_in_its_own_row(cli, model, monkeypatch, output):
    monkeypatch.setattr("tui_calib.export.apply._BATCH_BYTES", 2000)
    rng, letters = np.random.default_rng(0), [",", '"', "\r", "\n", " ", "\\", "'", "a", "é", "🙂", "\0"]
    notes = ["".join(letters[at] for at in rng.integers(len(letters), size=rng.integers(6))) for _ in range(400)]
    p = binary(400)[0].tolist()
    file = text_file("".join(json.dumps({"note": a, "score": b}) + "\n" for a, b in zip(notes, p, strict=True)))
    assert cli("apply", "m.json", file, "-o", output).status == 0
    expected = list(zip(notes, model.predict(p).tolist(), strict=True))
    if output == "out.csv":
        with Path(output).open(newline="", encoding="utf-8") as written:
            assert [(row[0], float(row[2])) for row in list(csv.reader(written))[1:]] == expected
    else:
        assert duckdb.sql(f"SELECT note, calibrated FROM '{output}'").fetchall() == expected


def test_a_terminal_gets_a_line_for_each_row_and_no_control_character(model):
    opened, screen = Table(Source(Path(text_file('score,n\x1b\n,"a\nb\x1b[2J"\n,é\n')))), io.StringIO()
    screen.isatty = lambda: True
    Scoring(model, opened, [0], "p", drop_invalid=False, force=False, progress=str).write_csv(screen)
    assert rows_of(screen.getvalue()) == [["score", r"n\x1b", "p"], ["", r"a\nb\x1b[2J", ""], ["", "é", ""]]


def test_a_query_that_fails_midway_is_no_end_of_the_file():
    opened = Table(Source(Path(table({"score": range(9000)}))))
    with pytest.raises(CalibrationError, match=r"Cannot read .*too far"):
        list(opened.batches(["if(__0 = '8000', error('too far'), __0)"], 1000))


def test_a_batch_is_read_from_its_own_place_in_the_buffers():
    relation = duckdb.connect().sql("SELECT i::DOUBLE, repeat('é', i % 3) FROM range(5000) t(i)")
    batches = [piece for batch in record_batches(relation, 700) for piece in (batch[:5], batch[5:])]
    assert max(map(len, batches)) == 695
    assert np.array_equal(np.concatenate([floats(batch[0]) for batch in batches]), np.arange(5000))
    assert [text for batch in batches for text in texts(batch[1])] == ["é" * (at % 3) for at in range(5000)]


def test_parquet_in_and_out_keeps_types(cli, model):
    duckdb.sql(
        "COPY (FROM (VALUES ('007', DATE '2024-01-02', [1, 2], '', 0.5::DOUBLE), (NULL, NULL, NULL, e'a\\nb', NULL)) "
        "t(id, day, list, note, score)) TO 'in.parquet'"
    )
    assert cli("apply", "m.json", "in.parquet", "-o", "out.parquet").status == 0
    before, after = (duckdb.sql(f"FROM '{name}.parquet'").fetchall() for name in ("in", "out"))
    assert after == [(*before[0], model.predict(0.5)), (*before[1], None)]


def test_json_lines_and_another_column_name(cli, model):
    ran = cli("apply", "m.json", text_file('{"id": "007", "p": 0.5}\n{"id": "8"}\n'), "--score", "p")
    assert rows_of(ran.out)[1:] == [["007", "0.5", repr(float(model.predict(0.5)))], ["8", "", ""]]


def test_percentages_mean_the_same_with_or_without_their_sign(cli):
    p, y = binary(300)
    save(fit(100 * p, y, kind="percent", method="platt"), "m.json")
    _, plain, signed = rows_of(cli("apply", "m.json", text_file("id,score\n1,40\n2,40%\n")).out)
    assert plain[2] == signed[2]


def test_classes_and_sets(cli):
    cli("fit", classes_file(), "--method", "vector", "--coverage", "0.9", "-o", "m.json")
    header, first, *_ = rows_of(cli("apply", "m.json", "data.csv").out)
    scores, saved = [float(cell) for cell in first[:4]], load("m.json")
    assert header[5:] == ["calibrated_0", "calibrated_1", "calibrated_2", "calibrated_3", "calibrated_set"]
    assert [float(cell) for cell in first[5:9]] == pytest.approx(saved.predict(scores))
    assert json.loads(first[9]) == [str(k) for k in np.flatnonzero(saved.predict_sets(scores))]
    shuffled = cli("apply", "m.json", "data.csv", "--classes", "logit_2,logit_0,logit_3,logit_1")
    assert rows_of(shuffled.out)[1] == first


def test_many_classes_get_the_last_digit_of_predict(cli):
    logits, y = multiclass(200, 20)
    save(calibrator := fit(logits, y, kind="logit", method="temperature"), "m.json")
    cli("apply", "m.json", table({f"score_{k}": column for k, column in enumerate(logits.T)}), "-o", "out.csv")
    assert np.array_equal(np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 20:], calibrator.predict(logits))


def test_decisions_and_grades_stay_in_their_rows(cli):
    cli("fit", scores_file(), "--method", "platt", "--top", "0.2", "--grades", 'lo"w=0.2,é', "-o", "m.json")
    file = text_file("id,score\n1,0.0001\n2,\n3,0.9999\n")
    written = rows_of(cli("apply", "m.json", file).out)
    assert [row[3:] for row in written] == [["decision", "grade"], ["0", 'lo"w'], ["", ""], ["1", "é"]]
    cli("apply", "m.json", file, "-o", "out.parquet")
    assert duckdb.sql("SELECT decision, grade FROM 'out.parquet'").fetchall() == [(0, 'lo"w'), (None, None), (1, "é")]


def test_bad_scores_stop_it_before_any_output(cli, refusal, model):
    file = text_file("id,score\n1,0.5\n2,oops\n")
    assert "line 3" in refusal("apply", "m.json", file)
    assert rows_of(cli("apply", "m.json", file, "--drop-invalid").out)[2] == ["2", "oops", ""]
    assert "logits" in refusal("apply", "m.json", table({"score": logit(binary(50)[0])}), "--drop-invalid")
    assert "--score" in refusal("apply", "m.json", text_file("id,p\n1,0.5\n"))
    assert "--name" in refusal("apply", "m.json", text_file("calibrated,score\n1,0.5\n"))
    assert "is an input" in refusal("apply", "m.json", file, "-o", file)
    assert "not a calibrator" in refusal("apply", file, "m.json")


def test_scores_unlike_the_fitted_ones_are_warned_of(cli):
    p, y = binary(300)
    save(fit(p / 10, y, method="platt"), "narrow.json")
    assert "well outside" in cli("apply", "narrow.json", scores_file()).err


def test_a_pipe_in_and_head_after(model):
    scores_file(rows=30_000)
    line = f"cat data.csv | {COMMAND} apply m.json - | head -2"
    ran = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        capture_output=True,
        text=True,
        env={"TMPDIR": ".", "PATH": "/usr/bin:/bin"},
    )
    assert (ran.returncode, ran.stderr, len(ran.stdout.splitlines())) == (0, "", 2)
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "m.json"]
