"""Generated rows, and the record of right values, for the scripts that write tests/tools.

Each script runs in an environment of its own that has its tool, so this module uses nothing new and only NumPy and
pandas. It never uses tui-calib.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

OUT = Path(__file__).resolve().parents[2] / "tests" / "tools"
ROWS = 150
# The names are not in alphabetical order, so a reader that takes positions for classes goes wrong.
LABELS = {"01": [0, 1], "text": ["stay", "churn"], "three": ["dog", "cat", "bird"]}


def rows(classes):
    """Return training rows and test rows: two features, and the true class in `target`."""
    rng = np.random.default_rng(len(classes))
    two = len(classes) == 2
    centres = np.array([[0, 0], [1.4, 0.9]] if two else [[0, 0], [2.2, 0], [1.1, 2]])
    codes = rng.choice(len(classes), 400 + ROWS, p=[0.6, 0.4] if two else [0.25, 0.45, 0.3])
    table = pd.DataFrame((centres[codes] + rng.normal(size=(len(codes), 2))).round(2), columns=["x1", "x2"])
    table["target"] = np.array(classes)[codes]
    return table[:400], table[400:].reset_index(drop=True)


def measures(probabilities, codes, reading):
    """Return the accuracy and the Brier score of a row of probabilities and a true position for each case."""
    cases = [(np.asarray(p, dtype=float), int(codes[i])) for i, p in enumerate(probabilities)]
    loss = {
        "binary": lambda p, y: (p[1] - y) ** 2,
        "top_label": lambda p, y: (p.max() - (p.argmax() == y)) ** 2,
        "multiclass": lambda p, y: ((p - np.eye(len(p))[y]) ** 2).sum(),
    }[reading]
    return {
        "rows": len(cases),
        "accuracy": round(float(np.mean([p.argmax() == y for p, y in cases])), 8),
        "brier": round(float(np.mean([loss(p, y) for p, y in cases])), 8),
        "reading": reading,
    }


def expect(name, probabilities, classes, truth, top_label=False, **more):
    """Record a file whose model gave these probabilities, with a column for each of `classes`."""
    reading = "top_label" if top_label else "binary" if len(classes) == 2 else "multiclass"
    codes = [list(classes).index(label) for label in truth]
    record(name, {**measures(probabilities, codes, reading), **more})


def record(name, values):
    path = OUT / "expected.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    known[name] = values
    path.write_text(json.dumps(dict(sorted(known.items())), indent=2) + "\n")
