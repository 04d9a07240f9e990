"""Each score stays with its own label, names stay text, and a hash is of the bytes that were read."""

import csv
import gzip
import hashlib
import json
from pathlib import Path

import duckdb
import numpy as np
import pytest
from scipy.special import softmax

from tests.made import binary, multiclass, scores_file, table, text_file
from tui_calib import fit, save
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.reading.query.table import Table
from tui_calib.reading.reader import read

ROWS = 260_000
"""More than two of DuckDB's row groups: below one, no query reorders anything."""
FILTERS = {
    None: lambda at: at >= 0,
    "region in (0,1,2,3,4,5,7)": lambda at: at % 9 % 2 + (at % 9 < 6) > 0,
    "region = any([1, 2])": lambda at: np.isin(at % 9, [1, 2]),
    "region in (select 3 union select 8)": lambda at: np.isin(at % 9, [3, 8]),
    "n >= avg(n) over (partition by region)": lambda at: at % 2 == 1,
}


def dataset(file, **options):
    return read(Table(Source(Path(file))), Reading(**options))


@pytest.fixture(scope="module")
def sorted_files(tmp_path_factory):
    """Every cell is a function of its row's number, which the score spells out. The labels come sorted."""
    folder, wide = tmp_path_factory.mktemp("sorted"), ", ".join(f"i + {k} AS z_{k}" for k in range(40))
    rows = (
        f"SELECT i / 1e6 AS score, (i >= 200000)::INT AS label, i % 9 AS region, i * 7919 % 20011 AS customer, "
        f"1 + i % 2 AS n, 1 + i % 5 AS w, 2000 + i // 30000 AS year, ['cal', 'test'][1 + i // 150000] AS side "
        f"FROM range({ROWS}) t(i)"
    )
    with duckdb.connect() as database:
        for name in ("a.csv", "a.parquet", "a.jsonl"):
            database.execute(f"COPY ({rows}) TO '{folder / name}'")
        database.execute(
            f"COPY (SELECT {wide}, i // 6500 AS label, i % 9 AS region FROM range({ROWS}) t(i)) "
            f"TO '{folder}/wide.parquet'"
        )
    return folder


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.slow
def test_any_mix_of_row_options_keeps_rows_whole_and_in_order(sorted_files, seed):
    rng, where = np.random.default_rng(seed), list(FILTERS)[seed % 5]
    roles = {"group": "customer", "by": "region", "count": "n", "weight": "w", "time": "year", "split": "side"}
    options = {role: column for role, column in roles.items() if seed == 0 or rng.random() < 0.5}
    file = sorted_files / ["a.csv", "a.parquet", "a.csv", "a.jsonl"][seed % 4]
    found = dataset(file, score=("score",), label="label", where=where, **options)
    (rows,), at = found.models, np.flatnonzero(FILTERS[where](np.arange(ROWS)))
    assert np.array_equal(np.round(rows.scores * 1e6), at)
    assert np.array_equal(rows.labels, at >= 200_000)
    checks = {
        "group": lambda: np.unique(rows.groups * 20011 + at * 7919 % 20011).size == np.unique(rows.groups).size,
        "by": lambda: np.array_equal(np.array(rows.subgroups.names[:-1], int)[rows.subgroups.codes], at % 9),
        "count": lambda: np.array_equal(rows.counts, 1 + at % 2),
        "weight": lambda: np.array_equal(rows.weights, 1 + at % 5),
        "time": lambda: np.array_equal(rows.periods.codes, at // 30_000),
        "split": lambda: np.array_equal(found.calibration, at < 150_000),
    }
    assert [role for role in options if not checks[role]()] == []


def test_the_passes_over_a_wide_parquet_file_agree(sorted_files):
    where = "region = any([1, 2])"
    (rows,) = dataset(sorted_files / "wide.parquet", classes=("z_*",), label="label", where=where).models
    at = np.flatnonzero(FILTERS[where](np.arange(ROWS)))
    assert np.array_equal(rows.scores, at[:, None] + np.arange(40))
    assert np.array_equal(rows.labels, at // 6500)


@pytest.mark.parametrize("where", ["unnest([true, false])", "count(*) > 0"])
def test_a_filter_that_would_change_the_number_of_rows_is_refused(refusal, where):
    assert "--where" in refusal("report", scores_file(rows=50), "--where", where)


def test_apply_keeps_a_large_file_in_order(cli):
    calibrator, p = fit(*binary(300), method="platt"), np.arange(ROWS) / ROWS
    save(calibrator, "m.json")
    duckdb.sql(
        f"COPY (SELECT i, if(i % 1000 = 0, 'NA', (i / {ROWS})::TEXT) AS score FROM range({ROWS}) t(i)) TO 'a.csv'"
    )
    assert cli("apply", "m.json", "a.csv", "-o", "out.csv").status == 0
    found = duckdb.sql("SELECT i, coalesce(calibrated, -1) AS p FROM 'out.csv'").fetchnumpy()
    assert np.array_equal(found["i"], np.arange(ROWS))
    assert np.array_equal(found["p"], np.where(found["i"] % 1000, calibrator.predict(p), -1))


def with_names(names):
    p, y = binary(20 * len(names))
    return table({"score": p, "label": y, "name": list(names) * 20})


@pytest.mark.parametrize("names", [["2.1", "2.10"], ["01", "1", "1.0"], ["1234567890123456001", "1234567890123456002"]])
def test_names_are_text(names):
    file = with_names(names)
    options = {"score": ("score",), "label": "label"}
    (rows,) = dataset(file, by="name", time="name", group="name", **options).models
    assert sorted(rows.subgroups.names[:-1]) == sorted(rows.periods.names) == names
    assert len(set(rows.groups)) == len(names)
    for name in names:
        assert dataset(file, where=f"name = '{name}'", **options).rows == 20
        assert dataset(file, where=f"name NOT IN ('{name}')", **options).rows == 20 * len(names) - 20


def test_a_filter_compares_numbers_as_numbers_and_long_ids_exactly():
    options = {"score": ("score",), "label": "label"}
    assert dataset(with_names(["2.1", "2.10", "10"]), where="name = 2.1", **options).rows == 40
    ids = with_names([str(1234567890123456000 + at) for at in range(4)])
    assert dataset(ids, where="name = 1234567890123456001", **options).rows == 20
    assert dataset(ids, where="name % 2 = 1", **options).rows == 40


@pytest.mark.parametrize(
    ("names", "doubted"),
    [
        (["2024.1", "2024.2", "2024.10", "2024.11", "2025.1"], False),
        (["2024.2", "2024.11"], True),
        (["2024.02", "2024.11"], False),
        (["2024.0", "2024.25", "2024.5", "2024.75"], False),
        (["2.9", "2.10"], False),
        (["0.15", "0.2"], True),
        (["-1", "9", "10"], False),
    ],
)
def test_periods_that_look_like_numbers_are_in_order(names, doubted):
    found = dataset(with_names(names[::-1]), score=("score",), label="label", time="name")
    assert list(found.models[0].periods.names) == names
    assert any("put in the order" in notice.text for notice in found.notices) == doubted


def test_a_time_falls_on_the_day_that_it_names():
    file = with_names(["2024-03-31T23:30:00-05:00", "2024-04-02T00:30:00+09:00"])
    (rows,) = dataset(file, score=("score",), label="label", time="name").models
    assert rows.periods.names == ("2024-03-31", "2024-04-02")


def test_a_gzip_file_that_fails_its_checksum_is_refused(refusal):
    packed = bytearray(gzip.compress(Path(scores_file()).read_bytes(), compresslevel=0))
    packed[packed.index(b",0\r\n", 30_000) + 1] = ord("1")
    Path("a.csv.gz").write_bytes(packed)
    save(fit(*binary(100)), "m.json")
    assert "damaged" in refusal("report", "a.csv.gz")
    assert "damaged" in refusal("apply", "m.json", "a.csv.gz")


@pytest.mark.parametrize(("missing", "warned"), [(10, False), (11, True)])
def test_dropping_more_than_a_tenth_is_warned_of(missing, warned):
    p, y = binary(100)
    found = dataset(table({"score": [*[""] * missing, *p[missing:]], "label": y}))
    assert any("11% of the rows (11) are dropped" in notice.text for notice in found.notices) == warned


def test_the_hash_is_of_the_bytes_that_were_read():
    path = Path(scores_file())
    source, before = Source(path), path.read_bytes()
    first = read(Table(source), Reading())
    scores_file(seed=1)
    second = read(Table(source), Reading())
    assert first.source.sha256 == hashlib.sha256(before).hexdigest()
    assert second.source.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_file_that_grows_while_it_is_read_gives_the_rows_of_its_hash():
    path = Path(scores_file(rows=100))
    opened = Table(Source(path))
    opened.source.begin_hashing()
    assert opened.source.sha256
    path.write_bytes(path.read_bytes() + b"0.5,1\r\n")
    found = read(opened, Reading())
    assert (found.rows, found.source.sha256) == (101, hashlib.sha256(path.read_bytes()).hexdigest())


CELLS = ["q\rz", "a\r\nb", "c\nd", 'e"f', " g ", "é,"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("ends", [["\n"], ["\r\n"], ["\n", "\r\n"]])
def test_apply_gives_back_every_cell(cli, encoding, ends):
    save(fit(*binary(100)), "m.json")
    lines = ['score,"no\rte"', *('0.5,"' + cell.replace('"', '""') + '"' for cell in CELLS)]
    file = text_file("".join(line + ends[at % len(ends)] for at, line in enumerate(lines)), encoding=encoding)
    for output in ("out.csv", "out.parquet"):
        assert cli("apply", "m.json", file, "--encoding", encoding, "-o", output).status == 0
    with Path("out.csv").open(newline="", encoding="utf-8") as written:
        assert [row[1] for row in csv.reader(written)] == ["no\rte", *CELLS]
    assert [row[1] for row in duckdb.sql("FROM 'out.parquet'").fetchall()] == CELLS


def test_apply_keeps_json_keys_that_differ_only_in_case(cli, refusal):
    save(fit(*binary(100)), "m.json")
    file = text_file(json.dumps({"id": "a", "ID": "b", "a/~": "c", "score": 0.5}) + "\n")
    header, row = csv.reader(cli("apply", "m.json", file).out.splitlines())
    assert (header[:4], row[:4]) == (["id", "ID", "a/~", "score"], ["a", "b", "c", "0.5"])
    assert "Write CSV" in refusal("apply", "m.json", file, "-o", "out.parquet")
    assert "same key twice" in refusal("apply", "m.json", text_file('{"id": 1, "id": 2, "score": 0.5}\n'))


def test_apply_keeps_awkward_parquet_values(cli):
    save(fit(*binary(100)), "m.json")
    duckdb.sql(
        "COPY (SELECT 0.5 AS score, "
        "['a, b', 'NULL', NULL, ' c', '''['] AS texts, {'k': 'x}', 'v': 0.1::FLOAT} AS nested, "
        "'\\x00\\xFF'::BLOB AS bytes, TIMESTAMP_NS '2024-01-01 00:00:00.123456789' AS nanos, 'inf'::DOUBLE AS top, "
        "TIMESTAMPTZ '2024-01-01 00:00:00+05' AS zoned, MAP {'a=': 1} AS pairs, e'a\\rb' AS note) TO 'in.parquet'"
    )
    assert cli("apply", "m.json", "in.parquet", "-o", "out.parquet").status == 0
    assert not duckdb.sql("FROM 'in.parquet' EXCEPT SELECT * EXCLUDE (calibrated) FROM 'out.parquet'").shape[0]


def test_a_rounded_row_gets_a_value_whatever_its_neighbours(cli):
    logits, y = multiclass(400, 20, stretch=0.7)
    p = softmax(logits, axis=1)
    save(fit(p, y, method="temperature"), "m.json")
    mixed = np.vstack([p[:1], p[1:].round(2)])
    assert np.abs(mixed.sum(axis=1) - 1).max() > 0.025
    ran = cli("apply", "m.json", table({f"score_{k}": column for k, column in enumerate(mixed.T)}))
    assert (ran.status, ",," in ran.out) == (0, False)
