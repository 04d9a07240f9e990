"""Several files as one table, and a file to test on. The oracle is one file of the same rows."""

import gzip
import json
import shlex
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

from tests.made import opened_dataset
from tui_calib.data import listing
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.files import check_outputs
from tui_calib.options.reading import Reading
from tui_calib.reading.query.table import Table

RNG = np.random.default_rng(0)
ROWS = [(round(p, 4), int(RNG.random() < p)) for p in RNG.random(600).tolist()]
FAST = ("--no-intervals", "--methods", "platt", "--json")


def write(name, rows=ROWS, header="score,label", form="{0},{1}", end="\n"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = end.join([header, *(form.format(*row) for row in rows), ""]).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return name


def parquet(name, rows, select="score, label"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    duckdb.sql(f"COPY (SELECT {select} FROM '{write('made.csv', rows)}') TO '{name}' (FORMAT parquet)")


def days():
    return [write(f"days/dt=2025-01-0{day + 1}/part.csv", ROWS[200 * day : 200 * day + 200]) for day in range(3)]


def rows_of(*paths, **options):
    return opened_dataset(Source(Path(paths[0]), more=[Path(each) for each in paths[1:]]), Reading(**options))


def assert_all_rows(dataset):
    whole = rows_of(write("whole.csv")).models[0]
    assert np.array_equal(dataset.models[0].scores, whole.scores)
    assert np.array_equal(dataset.models[0].labels, whole.labels)


@pytest.mark.parametrize("named", [["days"], ["days/*/*.csv"], ["days/**"], ["days/dt=*"], None])
def test_a_folder_a_pattern_and_a_list_give_the_rows_of_one_file(named):
    files = days()
    for marker in ("_SUCCESS", ".part.csv.crc", "README.md", "_temporary/0/part.csv"):
        write(f"days/{marker}", ROWS[:5])
    assert_all_rows(rows_of(*(named or files)))


def test_parts_may_differ_in_every_way():
    write("d/0.csv", ROWS[:50])
    write("d/1.csv", ROWS[50:100], end="\r\n")
    write("d/2.csv.gz", ROWS[100:150])
    write("d/3.tsv", ROWS[150:200], "Label\tnote\tScore", "{1}\tx\t{0}")
    write("d/4.csv", [(str(p).replace(".", ","), y) for p, y in ROWS[200:250]], "score;label", "{0};{1}")
    write("d/5.jsonl", ROWS[250:300], "", '{{"label": {1}, "score": {0}}}')
    parquet("d/6.parquet", ROWS[300:400], "label, score")
    write("d/7.csv", [], "other,names")
    write("d/8[1]*.csv", ROWS[400:500], "A title\nscore,label")
    Path("d/9.csv").write_text("score,label\r\n" + "\n".join(f"{p},{y}" for p, y in ROWS[500:]))
    assert_all_rows(rows_of("d"))


def test_parquet_parts_are_matched_by_name_and_widened():
    parquet("d/k=a/0", ROWS[:200], "score, label::TINYINT AS label")
    parquet("d/k=b/1", ROWS[200:300], "label, score")
    parquet("d/k=c/2", ROWS[300:], "label, score")
    assert Table(Source(Path("d"))).types == ["DOUBLE", "BIGINT", "VARCHAR"]
    assert_all_rows(rows_of("d"))
    assert rows_of("d", where="k = 'c'").rows == 300


def test_rows_keep_their_order_across_large_and_small_parts():
    start = 0
    Path("d").mkdir()
    for at, size in enumerate([300_000, 10, 130_000, 5, 250_000, 7]):
        columns = "i, -i AS j" if at < 2 or at == 4 else "-i AS j, i"
        suffix = "csv" if at < 2 else "parquet"
        duckdb.sql(f"COPY (SELECT {columns} FROM range({start}, {start + size}) t(i)) TO 'd/{at}.{suffix}'")
        start += size
    table = Table(Source(Path("d")))
    for expressions in ([table.number(0), table.number(1)], [table.number(0), "-(row_number() OVER () - 1)"]):
        i, j = table.arrays(expressions)
        assert np.array_equal(i, np.arange(start))
        assert np.array_equal(j, -i)
    batches = [batch[0].to_numpy() for batch in table.batches([table.number(0)], 50_000)]
    assert np.array_equal(np.concatenate(batches), np.arange(start))


def test_partitions_are_columns(report):
    days()
    write("days/dt=__HIVE_DEFAULT_PARTITION__/site=New%20York/part.csv", ROWS[:7])
    assert report("days", "--where", "dt >= '2025-01-02'")["data"]["rows"] == 400
    subgroups = rows_of("days", by="dt").models[0].subgroups
    assert np.bincount(subgroups.codes).tolist() == [200, 200, 200, 7]
    assert rows_of("days/dt=2*", time="dt").models[0].periods is not None
    assert rows_of("days/dt=_*", where="site = 'New York'").rows == 7


@pytest.mark.parametrize(("line", "words"), [("oops,1", "'oops'"), ("0.5,1,2", "3 cells"), ('"0.5,1', "quote")])
def test_a_message_names_the_file_and_the_line(refusal, line, words):
    files = days()
    with Path(files[1]).open("a") as file:
        file.write(line + "\n")
    message = " ".join(refusal("report", "days").split())
    assert "dt=2025-01-02/part.csv, line 202" in message
    assert words in message.replace('"', "'").replace("`", "'")


def test_ragged_rows_are_counted_in_every_part(report):
    for at, header in enumerate(["score,label", "score,label", "score,Label"]):
        write(f"d/{at}.csv", [*ROWS[:50], ("0.5,1", 1)], header)
    assert report("d", "--drop-invalid")["data"]["left_out"]["invalid"] == 3


def test_a_part_that_lacks_a_column_is_named(refusal, report):
    write("d/a.csv", ROWS, "score,label,age", "{0},{1},30")
    write("d/b.csv", ROWS[:20], "score", "{0}")
    assert "b.csv has no column" in refusal("report", "d")
    assert report("d", "--drop-invalid")["data"]["left_out"]["missing"] == 20
    write("d/b.csv", ROWS[:20])
    assert report("d")["data"]["rows"] == 620
    assert "b.csv has no column" in refusal("report", "d", "--where", "age > 1")


@pytest.mark.parametrize(
    ("header", "form", "flags"),
    [
        ("out,label", '"{{""score"": {0}}}",{1}', ("--score", "out.score")),
        ("logits,label", "[-{0} {0}],{1}", ("--classes", "logits")),
        ("logit_0,logit_1,label", "-{0},{0},{1}", ("--classes", "logit_*")),
    ],
)
def test_a_part_that_lacks_a_field_or_a_class_is_named(refusal, report, header, form, flags):
    write("d/a.csv", ROWS, header, form)
    write("d/b.csv", ROWS[:20], "id,label")
    assert "b.csv has no column" in refusal("report", "d", *flags)
    assert report("d", *flags, "--drop-invalid")["data"]["left_out"]["missing"] == 20


def test_a_damaged_file_among_models_is_named(refusal):
    write("a.csv")
    parquet("b.parquet", ROWS)
    whole = Path("b.parquet").read_bytes()
    Path("b.parquet").write_bytes(whole[:4] + b"\xff" * 200 + whole[204:])
    assert "'b.parquet'" in refusal("report", "a.csv", "b.parquet", "--each-file", "--on", "score")


def test_decimal_commas_among_the_labels_say_nothing_of_a_namesake(report):
    write("a.csv", list(enumerate(ROWS)), "id,score,amount", "{0},{1[0]},{0}.250")
    write("b.csv", list(enumerate(ROWS)), "id;label;amount", "{0};{1[1]};2,5")
    where = ("--where", "amount > 0 and amount_joined > 2")
    assert report("a.csv", "--labels", "b.csv", "--on", "id", *where)["data"]["rows"] == 600


def test_empty_and_damaged_parts(refusal):
    write("d/a.csv")
    Path("d/b.csv").touch()
    assert "b.csv is empty" in rows_of("d").notices[0].text
    Path("d/a.csv").write_text("\n")
    assert "Every file of d/ is empty" in refusal("report", "d")
    parquet("d/a.parquet", ROWS)
    Path("d/c.parquet").write_bytes(Path("d/a.parquet").read_bytes()[:-20])
    assert "Cannot read c.parquet" in refusal("report", "d")


def test_what_cannot_be_listed_is_refused(refusal, monkeypatch):
    files = days()
    assert "matches no file" in refusal("report", "nights/*.csv")
    assert "count twice" in refusal("report", "days", files[0])
    assert "Cannot read gone.csv" in refusal("report", files[0], "gone.csv")
    assert "pipe" in refusal("report", "-", files[0])
    monkeypatch.setattr(listing, "MAX_FILES", 2)
    assert "limit of 2" in refusal("report", "days")


def test_a_name_with_a_wildcard_in_it_is_itself():
    write("a1.csv", ROWS[:9])
    assert_all_rows(rows_of(write("a[1].csv")))
    write("run[2]/a.csv")
    assert_all_rows(rows_of("run[2]/*.csv"))


def test_the_hash_and_the_check_for_changes_cover_every_file():
    files, hashes = [*days(), write("test.csv")], set()
    for name in files:
        source = rows_of("days", test="test.csv").source
        hashes.add(source.sha256)
        assert not source.changed_while_read()
        write(name, ROWS[:30])
        assert source.changed_while_read()
    still = source.copied()
    write("test.csv")
    assert len(hashes) == 4
    assert opened_dataset(still, Reading(test="test.csv")).rows == 120


def test_no_output_replaces_an_input(cli, refusal):
    files, test = days(), write("test.csv")
    assert cli("fit", "days", "--method", "platt", "-o", "m.json").status == 0
    for words in (
        ["fit", "days", "-o", files[1]],
        ["fit", "days", "--test", test, "-o", test],
        ["report", *files, "--bands-csv", files[2]],
        ["apply", "m.json", "days/*/*.csv", "-o", files[2]],
    ):
        assert "is an input of this run" in refusal(*words)


@pytest.mark.parametrize("named", ["days", "days/*/*.csv"])
def test_the_parts_of_what_the_app_opens_are_inputs(named):
    with pytest.raises(CalibrationError, match="is an input"):
        check_outputs([Path(days()[1])], Source(Path(named)).inputs())


def test_apply_and_check_take_parts(cli):
    days()
    assert cli("fit", write("whole.csv"), "--method", "platt", "-o", "m.json").status == 0
    whole, parts = (cli("apply", "m.json", name).out.splitlines() for name in ("whole.csv", "days"))
    assert parts[0] == "score,label,dt,calibrated"
    assert [line.split(",")[-1] for line in parts] == [line.split(",")[-1] for line in whole]
    assert cli("check", "days", "--max-ece", 0.5, "--time", "dt", "--no-intervals").status == 0


def test_a_test_file_is_the_same_as_a_split_column(cli):
    marked = [(*row, "cal" if at < 400 else "test") for at, row in enumerate(ROWS)]
    expected = cli("report", write("one.csv", marked, "score,label,part", "{0},{1},{2}"), "--split", "part", *FAST).json
    parquet("later/a.parquet", ROWS[400:500], "label, score")
    write("later/b.csv", ROWS[500:])
    found = cli("report", write("cal.csv", ROWS[:400]), "--test", "later", *FAST).json
    assert (found["data"]["calibration_rows"], found["data"]["test_rows"]) == (400, 200)
    assert found["models"] == expected["models"]


def test_one_kind_is_guessed_for_both_files():
    dataset = rows_of(write("cal.csv", ROWS[:15]), test=write("test.csv", [(8 * p - 4, y) for p, y in ROWS]))
    assert dataset.models[0].model.kind == "logit"


def test_a_test_file_that_cannot_be_used(refusal):
    write("cal.csv")
    assert "cannot be the --test file" in refusal("report", "cal.csv", "--test", "./cal.csv")
    assert "t.csv has a header but no rows" in refusal("report", "cal.csv", "--test", write("t.csv", []))
    assert "t.csv has no column" in refusal("report", "cal.csv", "--test", write("t.csv", ROWS, "score", "{0}"))
    assert "t.csv, line 3" in refusal("report", "cal.csv", "--test", write("t.csv", [(0.2, 1), ("x", 0)]))
    for other in (["--holdout", 0], ["--folds", 3], ["--split", "label"], ["--split-by-time"]):
        assert "two ways to split" in refusal("report", "cal.csv", "--test", "t.csv", *other)


def test_the_recorded_command_fits_the_same_calibrator(cli):
    files = [shutil.copy(each, f"day{at}.csv") for at, each in enumerate(days())]
    assert cli("fit", *files[:2], "--test", "*y2.csv", "--method", "platt", "-o", "a.json").status == 0
    first = json.loads(Path("a.json").read_text())
    words = shlex.split(first["origin"]["command"])
    assert words[2:4] == files[:2]
    assert "--split" not in words
    assert cli(*words[1:], "-o", "b.json").status == 0
    assert json.loads(Path("b.json").read_text())["steps"] == first["steps"]


def test_a_sample_of_many_parts_keeps_each_row_with_its_folder():
    for at in range(120):
        Path(f"many/at={at:03}").mkdir(parents=True)
        Path(f"many/at={at:03}/part.csv").write_text("own,label\n" + f"{at:03},{at % 2}\n" * 40)
    own, labels, folders = Table(Source(Path("many"))).spread
    assert own == folders
    assert (len(set(own)), set(labels)) == (100, {"0", "1"})


def test_json_parts_are_alike_only_if_all_their_keys_are(refusal):
    plain, turned = '{{"score": {0}, "label": {1}}}', '{{"label": {1}, "score": {0}}}'
    for at, form in enumerate([plain, plain, turned, plain]):
        write(f"j/{at}.jsonl", ROWS[150 * at + 1 : 150 * at + 150], form.format(*ROWS[150 * at]), form)
    assert rows_of("j").models[0].scores.tolist() == [p for p, _ in ROWS]
    whole = Path("j/3.jsonl").read_text()
    Path("j/3.jsonl").write_text(whole + '{"score": 0.5, "label": 1, "late": 1}\n')
    assert "late" in rows_of("j").columns
    Path("j/3.jsonl").write_text(whole + '{"score": 0.5, "label": 1, "label": 0}\n')
    assert "3.jsonl, row 151 has the same key twice" in refusal("report", "j")
    Path("j/3.jsonl").write_text(whole + '{"score": 0.5, "lab')
    assert "3.jsonl" in refusal("report", "j")


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/00001-a.metadata.json"])
@pytest.mark.parametrize("named", ["t", "t/data", "t/data/dt=1", "t/*/*/*.parquet", "t/data/dt=1/a.parquet", "link"])
def test_a_table_with_a_log_is_refused_however_it_is_named(refusal, log, named):
    Path("t/data/dt=1").mkdir(parents=True)
    Path("t", log).parent.mkdir()
    Path("t", log).write_text("{}")
    Path("link").symlink_to("t/data")
    duckdb.sql(f"COPY (FROM '{write('a.csv')}') TO 't/data/dt=1/a.parquet'")
    assert "deleted or replaced" in refusal("report", named)
