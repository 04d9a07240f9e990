"""The exported SQL in PostgreSQL and in Spark: `make test-engines`."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests import servers
from tests.cases import CASES, HOSTILE, as_query, calibrated, outputs, run_sql
from tui_calib import save

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def postgres():
    import psycopg

    with servers.postgresql() as address, psycopg.connect(address, autocommit=True) as connection:
        yield connection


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
