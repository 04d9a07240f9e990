"""Write Weka's CSV of predictions. Needs Java and `pip install python-weka-wrapper3 pandas`, for its weka.jar."""

import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

import pandas as pd
from common import LABELS, OUT, expect, rows

JAVA = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", str(files("weka") / "lib" / "*")]


def classify(folder, options):
    """Return what Weka prints when its CSV writer has these options."""
    writer = f"weka.classifiers.evaluation.output.prediction.CSV {options}"
    flags = ["-t", "train.arff", "-T", "test.arff", "-classifications", writer]
    return subprocess.check_output([*JAVA, "weka.classifiers.functions.Logistic", *flags], cwd=folder)


for kind, labels in LABELS.items():
    train, test = rows(labels)
    header = "@relation made\n@attribute x1 numeric\n@attribute x2 numeric\n"
    header += f"@attribute target {{{','.join(map(str, labels))}}}\n@data\n"
    with tempfile.TemporaryDirectory() as folder:
        for name, part in {"train.arff": train, "test.arff": test}.items():
            Path(folder, name).write_text(header + part.to_csv(index=False, header=False))
        classify(folder, "-distribution -decimals 12 -suppress -file p.csv")
        cells = pd.read_csv(f"{folder}/p.csv", header=None, skiprows=1, dtype=str).iloc[:, 4 : 4 + len(labels)]
        p = cells.map(lambda cell: float(cell.lstrip("*"))).to_numpy()
        for suffix, options in {"": "", "_distribution": "-distribution"}.items():
            name = f"weka_{kind}{suffix}.csv"
            classify(folder, f"{options} -suppress -file out.csv")
            (OUT / name).write_bytes(Path(folder, "out.csv").read_bytes())
            expect(name, p, labels, test["target"], top_label=not options)
        if kind == "text":
            (OUT / "weka_text_stdout.txt").write_bytes(classify(folder, "-p 1,2"))
            expect("weka_text_stdout.txt", p, labels, test["target"], top_label=True)
