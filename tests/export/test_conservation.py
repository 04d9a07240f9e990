"""What goes into `apply` comes out: every row in order, and every cell with its value and type. Or nothing does."""

import csv
import gzip
import io
import json
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.made import binary
from tui_calib import fit, save
from tui_calib.reading.query.table import Table

LETTERS = [",", ";", '"', "\r\n", "\n", " ", "\t", "\\", "'", "#", "a", "0", "é", "NA", "null", "="]
FORMATS = ["csv", "tsv", "csv.gz", "jsonl", "parquet"]


@pytest.fixture
def model():
    save(calibrator := fit(*binary(300), method="platt"), "m.json")
    return calibrator


def write_part(path, rows):
    if path.suffix == ".parquet":
        return pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=37)
    text = io.StringIO()
    if path.suffix == ".jsonl":
        text.writelines(json.dumps(row) + "\n" for row in rows)
    else:
        writer = csv.DictWriter(text, list(rows[0]), delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerows(rows)
    return path.write_bytes((gzip.compress if path.suffix == ".gz" else bytes)(text.getvalue().encode()))


def written(name):
    if name.endswith(".parquet"):
        return pq.read_table(name).to_pylist()
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def as_text(row):
    return {name: "" if cell is None else str(cell) for name, cell in row.items()}


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_rows_and_cells_are_conserved_across_formats_parts_and_batches(cli, model, monkeypatch, seed):
    rng, expected = np.random.default_rng(seed), []
    monkeypatch.setattr("tui_calib.export.apply._BATCH_BYTES", int(rng.choice([300, 5000, 10**6])))
    monkeypatch.setattr("tui_calib.export.parquet_rows._READ_ROWS", 23)
    formats = rng.choice(FORMATS, rng.integers(1, 5)) if seed % 3 == 0 else [FORMATS[seed % 5]] * rng.integers(1, 5)
    for at, ending in enumerate(formats):
        order = rng.permutation(["id", "note", "score"]).tolist()
        rows = [
            {
                "id": 900_000_000_000_000_000 + len(expected) + k,
                "note": "".join(rng.choice(LETTERS, rng.integers(5))),
                "score": None if k and rng.random() < 0.1 else float(rng.random()),
            }
            for k in range(rng.integers(1, 120))
        ]
        Path(f"in/day={at}").mkdir(parents=True)
        write_part(Path(f"in/day={at}/part.{ending}"), [{name: row[name] for name in order} for row in rows])
        expected += [
            row | {"day": str(at), "calibrated": row["score"] and float(model.predict(row["score"]))} for row in rows
        ]
    for output in ("out.csv", "out.parquet"):
        ran = cli("apply", "m.json", "in", "-o", output)
        if output == "out.parquet" and "parquet" in formats and len(set(formats)) > 1:
            assert (ran.status, Path(output).exists()) == (2, False)
            continue
        assert f"Wrote {len(expected):,} row" in ran.err
        assert [*map(as_text, written(output))] == [*map(as_text, expected)]
        if output == "out.parquet" and set(formats) == {"parquet"}:
            assert written(output) == expected


@pytest.mark.parametrize("output", [[], ["-o", "out.csv"], ["-o", "out.parquet"], ["--drop-invalid"]])
def test_a_late_byte_of_another_encoding_stops_it_before_any_output(cli, model, output):
    Path("a.csv").write_bytes(b"score,name\n" + b"0.5,Ann\n" * 300_000 + b"0.25,Ren\xe9e\n0.5,Bo\n")
    ran = cli("apply", "m.json", "a.csv", *output)
    assert (ran.status, ran.out, sorted(each.name for each in Path().iterdir())) == (2, "", ["a.csv", "m.json"])
    if output == ["-o", "out.csv"]:
        assert cli(*ran.suggested[0]).status == 0
        assert [row["name"] for row in written("out.csv")[299_999:]] == ["Ann", "Renée", "Bo"]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_rows_are_counted_where_they_are_written(refusal, model, monkeypatch, output):
    write_part(Path("a.csv"), [{"score": 0.5}] * 10)
    batches = Table.batches
    monkeypatch.setattr(Table, "batches", lambda *given: (batch[1:] for batch in batches(*given)))
    assert "10 rows, but 9" in refusal("apply", "m.json", "a.csv", "-o", output)
    assert not Path(output).exists()


def test_parquet_keeps_every_type(cli, refusal, model):
    moments = [
        pa.timestamp("ms"),
        pa.timestamp("ns"),
        pa.timestamp("us", "Europe/Paris"),
        pa.duration("s"),
        pa.time32("ms"),
    ]
    columns = {f"c{at}": pa.array([1, None], kind) for at, kind in enumerate([*moments, pa.uint8(), pa.uint64()])} | {
        "score": pa.array([0.1, 0.7], pa.float32()),
        "half": pa.array(np.array([0.1, 2], np.float16)),
        "long": pa.array([Decimal("1" * 45), None], pa.decimal256(50)),
        "bytes": pa.array([b"\0\xff", b"ab"], pa.binary(2)),
        "category": pa.array(["b", "a"]).dictionary_encode(),
        "nothing": pa.nulls(2),
        "words": [["a,b", "'", "NULL", None], []],
        "vector": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "object": [{"a": 1, "b": " x"}, None],
    }
    pq.write_table(pa.table(columns, metadata={"org.apache.spark.sql.parquet.row.metadata": "{}"}), "in.parquet")
    assert cli("apply", "m.json", "in.parquet", "-o", "out.parquet").status == 0
    after = pq.read_table("out.parquet")
    assert after.drop_columns("calibrated").equals(pq.read_table("in.parquet")) and not after.schema.metadata
    assert "38 digits" in refusal("apply", "m.json", "in.parquet")


def test_sparks_timestamps_keep_their_type_and_their_last_year(cli, model):
    rows = pa.table({"score": [0.5], "until": pa.array([253402214400 * 10**6], pa.timestamp("us"))})
    pq.write_table(rows, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    cli("apply", "m.json", "in.parquet", "-o", "out.parquet")
    after = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")
    assert (after.schema[1].physical_type, after.read()["until"][0].as_py().year) == ("INT96", 9999)


@pytest.mark.parametrize(
    ("other", "texts", "common"),
    [
        (pa.array([7.0, 0.5]), ["7", "0.5"], None),
        (pa.array([Decimal("1.50"), None]), ["1.50", ""], None),
        (pa.array(["007", "x"]), ["007", "x"], None),
        (pa.array([7, None], pa.int16()), ["7", ""], pa.int64()),
        (pa.nulls(2), ["", ""], pa.int64()),
    ],
)
def test_parts_that_differ_in_type_keep_their_values_or_are_refused(cli, model, other, texts, common):
    ids = [900_000_000_000_000_001, 900_000_000_000_000_002]
    for name, column in (("a.parquet", ids), ("b.parquet", other)):
        pq.write_table(pa.table({"id": column, "score": [0.3, 0.6]}), name)
    cli("apply", "m.json", "a.parquet", "b.parquet", "-o", "out.csv")
    assert [row["id"] for row in written("out.csv")] == [*map(str, ids), *texts]
    ran = cli("apply", "m.json", "a.parquet", "b.parquet", "-o", "out.parquet")
    if common:
        assert pq.read_table("out.parquet")["id"].equals(pa.chunked_array([[*ids, *other.to_pylist()]], common))
    else:
        assert "'id' is int64 in a.parquet and" in ran.err and not Path("out.parquet").exists()


@pytest.mark.parametrize("pair", [(["a"], [b"a"]), ([{"id": 2**60 + 1}], [{"id": 0.5}]), ([[1]], [[0.5]])])
def test_types_of_two_sorts_are_refused_at_any_depth(refusal, model, pair):
    for name, column in zip(("a.parquet", "b.parquet"), pair, strict=True):
        pq.write_table(pa.table({"x": column, "score": [0.3]}), name)
    assert "one type" in refusal("apply", "m.json", "a.parquet", "b.parquet", "-o", "out.parquet")


def test_a_type_that_arrow_lacks_is_refused(refusal, model):
    duckdb.sql("COPY (SELECT 0.3::DOUBLE AS score, INTERVAL 3 MONTH AS term) TO 'a.parquet'")
    assert "'term' holds intervals" in refusal("apply", "m.json", "a.parquet", "-o", "out.parquet")


def test_pandas_reads_back_what_it_wrote(cli, model):
    pd = pytest.importorskip("pandas")
    first = pd.DataFrame({"score": [0.2], "n": pd.array([2**40], "Int64"), "c": pd.Categorical(["x"])}, index=["id"])
    first.to_parquet("a.parquet")
    cli("apply", "m.json", "a.parquet", "-o", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").drop(columns="calibrated"), first)
    first.assign(n=pd.array([1], "Int8")).to_parquet("b.parquet")
    cli("apply", "m.json", "a.parquet", "b.parquet", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["n"].tolist() == [2**40, 1]
