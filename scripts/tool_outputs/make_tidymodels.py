"""Write tidymodels' augment() by R's writers. Needs pandas, and Rscript on the path with parsnip, nnet and readr."""

import subprocess
import tempfile

import pandas as pd
from common import LABELS, OUT, expect, rows

WRITERS = {
    "readr.csv": "readr::write_csv(table, PATH)",
    "base.csv": "write.csv(table, PATH)",
    "table.txt": "write.table(table, PATH)",
}
FIT = """
library(parsnip)
set.seed(0)
read <- function(name) transform(read.csv(name), target = factor(target))
train <- read("train.csv")
test <- read("test.csv")
model <- fit(if (nlevels(train$target) == 2) logistic_reg() else multinom_reg(), target ~ x1 + x2, train)
table <- augment(model, test)
write.csv(predict(model, test, type = "prob"), "p.csv", row.names = FALSE)
"""

for kind, labels in LABELS.items():
    train, test = rows(labels)
    calls = {f"tidymodels_{kind}_{end}": call for end, call in WRITERS.items()}
    code = FIT + "\n".join(call.replace("PATH", repr(str(OUT / name))) for name, call in calls.items())
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/train.csv", index=False)
        test.to_csv(f"{folder}/test.csv", index=False)
        subprocess.run(["Rscript", "-"], input=code + "\n", text=True, cwd=folder, check=True)
        p = pd.read_csv(f"{folder}/p.csv").to_numpy()
    for name in calls:
        expect(name, p, sorted(labels), test["target"])
