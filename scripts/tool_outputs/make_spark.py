"""Write the output of Spark ML's LogisticRegression.transform. Needs Java and `pip install pyspark pandas pyarrow`."""

import shutil
import tempfile
from pathlib import Path

from common import OUT, expect, rows
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession

builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
assembler = VectorAssembler(inputCols=["x1", "x2"], outputCol="features")

for kind, classes in {"01": [0, 1], "three": [0, 1, 2]}.items():
    train, test = (
        assembler.transform(spark.createDataFrame(part)).selectExpr("features", "double(target) AS label")
        for part in rows(classes)
    )
    scored = LogisticRegression().fit(train).transform(test.limit(120)).coalesce(1)
    table = scored.toPandas()
    table.to_csv(OUT / f"spark_{kind}.csv", index=False)
    with tempfile.TemporaryDirectory() as folder:
        scored.write.parquet(f"{folder}/parquet")
        scored.write.json(f"{folder}/json.gz", compression="gzip")
        for form in ["parquet", "json.gz"]:
            shutil.copyfile(next(Path(folder, form).glob("part-*")), OUT / f"spark_{kind}.{form}")
    for form in ["csv", "parquet", "json.gz"]:
        expect(f"spark_{kind}.{form}", [p.toArray() for p in table["probability"]], classes, table["label"])
