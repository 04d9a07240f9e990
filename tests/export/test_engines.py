"""The exported SQL in PostgreSQL, MariaDB and Spark: `make test-engines`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests import servers
from tests.cases import (
    AWKWARD_RULES,
    CASES,
    HOSTILE,
    NOT_NUMBERS,
    NUMBERS_AS_TEXT,
    SHAPES,
    as_query,
    calibrated,
    outputs,
    rule_rows,
    run_rules,
    run_sql,
    run_sql_on_text,
    text_rows,
    tilted,
    with_rules,
)
from tui_calib import save
from tui_calib.export.proof.boundaries import with_boundaries
from tui_calib.options.grades import as_grades

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def postgres():
    import psycopg

    with servers.postgresql() as address, psycopg.connect(address, autocommit=True) as connection:
        yield connection


@pytest.fixture(scope="module")
def mysql():
    import pymysql

    with servers.mariadb() as address, pymysql.connect(**address, autocommit=True) as connection:
        yield connection.cursor()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


def with_a_hostile_name(calibrator):
    return replace(calibrator, model=replace(calibrator.model, columns=(HOSTILE, *calibrator.model.columns[1:])))


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_postgresql(postgres, case):
    calibrator, scores = calibrated(*case)
    save(calibrator := with_a_hostile_name(calibrator), "m.sql")
    assert run_sql(postgres, calibrator, Path("m.sql").read_text(), scores) == pytest.approx(
        calibrator.predict(scores), abs=1e-9
    )


@pytest.mark.parametrize("case", SHAPES, ids="-".join)
def test_postgresql_reads_numbers_stored_as_text(postgres, case):
    calibrator, _ = calibrated(*case)
    save(calibrator, "m.sql")
    rows, expected = text_rows(calibrator, NUMBERS_AS_TEXT)
    assert run_sql_on_text(postgres, calibrator, Path("m.sql").read_text(), rows) == pytest.approx(expected, abs=1e-9)


def test_postgresql_keeps_long_names_that_differ_in_time(postgres):
    calibrator, scores = calibrated("class logits", "vector")
    classes = tuple("x" * 51 + letter + "tail" for letter in "abc")
    save(calibrator := replace(calibrator, model=replace(calibrator.model, classes=classes)), "m.sql")
    run_sql(postgres, calibrator, sql := Path("m.sql").read_text(), scores)
    assert [column.name[-2:] for column in postgres.execute(sql).description[-3:]] == ["xa", "xb", "xc"]


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_mysql(mysql, case):
    calibrator, scores = calibrated(*case)
    save(calibrator := with_a_hostile_name(calibrator), "m.sql", dialect="mysql")
    found = run_sql(mysql, calibrator, Path("m.sql").read_text(), scores, quote="`")
    assert found == pytest.approx(calibrator.predict(scores), abs=1e-9)


@pytest.mark.parametrize("case", SHAPES, ids="-".join)
def test_mysql_gives_null_for_text_that_is_no_number(mysql, case):
    calibrator, _ = calibrated(*case)
    save(calibrator, "m.sql", dialect="mysql")
    rows, expected = text_rows(calibrator, NUMBERS_AS_TEXT + NOT_NUMBERS)
    found = run_sql_on_text(mysql, calibrator, Path("m.sql").read_text(), rows, quote="`")
    assert found == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("case", SHAPES, ids="-".join)
def test_mysql_refuses_the_standard_dialect(mysql, case):
    """MySQL, unlike MariaDB, can cast to DOUBLE PRECISION, so the refusal must not rest on that."""
    import pymysql

    calibrator, scores = calibrated(*case)
    save(calibrator, "m.sql")
    sql = Path("m.sql").read_text()
    for text in (sql, sql.replace(" PRECISION", "")):
        with pytest.raises(pymysql.ProgrammingError, match="syntax"):
            run_sql(mysql, calibrator, text, scores, quote="`")


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_spark(spark, case):
    """From a Parquet file, so that Spark runs its generated code and does not fold the rows as constants."""
    import duckdb

    calibrator, scores = calibrated(*case)
    save(calibrator := with_a_hostile_name(calibrator), "m.sql", dialect="spark")
    columns = {f"c{at}": column.copy() for at, column in enumerate(scores.reshape(len(scores), -1).T)}
    with duckdb.connect() as database:
        database.register("given", columns)
        database.execute("COPY (SELECT row_number() OVER () AS n, * FROM given) TO 'rows.parquet'")
    rows = spark.read.parquet(str(Path("rows.parquet").resolve()))
    rows.toDF("n", *calibrator.model.columns).createOrReplaceTempView("scores")
    found = spark.sql(as_query(calibrator, Path("m.sql").read_text())).collect()
    assert outputs(calibrator, found) == pytest.approx(calibrator.predict(scores), abs=1e-9)


@pytest.mark.parametrize("shape", ["probability", "saturated", "logit", "score"])
def test_steps_after_a_blend(postgres, mysql, shape):
    calibrator, scores = tilted(shape)
    for database, dialect, quote in ((postgres, "standard", '"'), (mysql, "mysql", "`")):
        save(calibrator, "m.sql", dialect=dialect)
        found = run_sql(database, calibrator, Path("m.sql").read_text(), scores, quote)
        assert found == pytest.approx(calibrator.predict(scores), abs=1e-9)


def rules_sql(dialect):
    save(with_rules(AWKWARD_RULES), "m.sql", dialect=dialect)
    return Path("m.sql").read_text()


@pytest.mark.parametrize("types", [{}, {"text": "CHAR(20)", "age": "TEXT"}], ids=["plain", "padded"])
def test_postgresql_rules(postgres, types):
    scores, columns, expected = rule_rows()
    columns["age"] = [float("nan") if age is None and at % 2 else age for at, age in enumerate(columns["age"])]
    found = run_rules(postgres, rules_sql("standard"), scores, columns, mark="%s", **types)
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("mode", ["", "NO_BACKSLASH_ESCAPES"])
@pytest.mark.parametrize("collation", ["utf8mb4_general_ci", "latin1_swedish_ci"])
def test_mysql_rules_ignore_collations_and_modes(mysql, collation, mode):
    scores, columns, expected = rule_rows()
    mysql.execute("SET SESSION sql_mode = %s", [mode])
    text = f"VARCHAR(20) COLLATE {collation}"
    found = run_rules(mysql, rules_sql("mysql"), scores, columns, quote="`", mark="%s", text=text)
    mysql.execute("SET SESSION sql_mode = DEFAULT")
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("default")
def test_spark_rules(spark):
    import duckdb

    scores, columns, expected = rule_rows()
    columns["age"] = [float("nan") if age is None and at % 2 else age for at, age in enumerate(columns["age"])]
    with duckdb.connect() as database:
        run_rules(database, "0", scores, columns)
        database.execute("COPY (FROM scores AS t(a, b, c, d, e, f, g)) TO 'rows.parquet'")
    rows = spark.read.parquet(str(Path("rows.parquet").resolve()))
    rows = rows.selectExpr("a", "b", "c COLLATE UTF8_LCASE", "d", "e", "f", "g")
    rows.toDF("n", "score", *columns).createOrReplaceTempView("scores")
    save(blended := replace(tilted("probability")[0], rules=AWKWARD_RULES), "blend.sql", dialect="spark")
    query = f"SELECT {rules_sql('spark')}, {Path('blend.sql').read_text()} FROM scores ORDER BY n"
    plain, after_blend = zip(*spark.sql(query).collect(), strict=True)
    assert plain == pytest.approx(expected, abs=1e-9)
    assert after_blend == pytest.approx(blended.predict(scores, columns), abs=1e-9)


def graded_rows(execute, dialect):
    """What the engine gives on and beside each boundary, and what it should."""
    grades = as_grades({"it's a\\b": 0.1, "é${x}; --": 0.4, "C": None})
    calibrator = replace(calibrated("probability", "auto")[0], threshold=0.2, grades=grades)
    scores = with_boundaries(calibrator, np.array([0.0, 1.0]))
    save(calibrator, "m.sql", dialect=dialect)
    table = " UNION ALL ".join(f"SELECT {at} AS n, {score:.17e} AS score" for at, score in enumerate(scores))
    found = execute(f"SELECT {Path('m.sql').read_text()} FROM ({table}) scores ORDER BY n")
    return [tuple(row)[1:] for row in found], list(
        zip(calibrator.decide(scores), calibrator.grade(scores), strict=True)
    )


def test_postgresql_decides_and_grades(postgres):
    found, expected = graded_rows(lambda sql: postgres.execute(sql).fetchall(), "standard")
    assert found == expected


def test_mysql_decides_and_grades(mysql):
    found, expected = graded_rows(lambda sql: mysql.execute(sql) and mysql.fetchall(), "mysql")
    assert found == expected


@pytest.mark.filterwarnings("default")
def test_spark_decides_and_grades(spark):
    found, expected = graded_rows(lambda sql: spark.sql(sql).collect(), "spark")
    assert found == expected
