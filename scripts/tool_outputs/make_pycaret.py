"""Write the tables of PyCaret's predict_model. Run it once with each version, in a scratch folder, for its log.

Needs `pip install pycaret==3.3.2 six` on Python 3.11, or `pip install pycaret==2.3.10 'pandas<2' 'pillow<10'` on
Python 3.8 with SKLEARN_ALLOW_DEPRECATED_SKLEARN_PACKAGE_INSTALL=True.
"""

import numpy as np
import pycaret
from common import LABELS, OUT, expect, rows
from pycaret.classification import create_model, predict_model, setup

MAJOR = pycaret.__version__[0]
PREDICTED = "Label" if MAJOR == "2" else "prediction_label"
VARIANTS = {
    "": {},
    "_raw": {"raw_score": True},
    "_threshold30": {"probability_threshold": 0.3},
    "_threshold70": {"probability_threshold": 0.7},
}

for kind, labels in LABELS.items():
    train, test = rows(labels)
    classes = sorted(labels)
    quiet = {"silent": True} if MAJOR == "2" else {}
    setup(train, target="target", session_id=0, n_jobs=1, html=False, verbose=False, **quiet)
    model = create_model("lr", cross_validation=False, verbose=False)
    p = model.predict_proba(test[["x1", "x2"]])
    for suffix, options in VARIANTS.items():
        cut = options.get("probability_threshold")
        if cut and kind == "three":
            continue
        name = f"pycaret{MAJOR}_{kind}{suffix}.csv"
        table = predict_model(model, data=test, verbose=False, **options)
        table.to_csv(OUT / name, index=False)
        more = {}
        if cut:
            right = table[PREDICTED].astype(str) == test["target"].astype(str)
            more = {"threshold": cut, "decision_accuracy": round(float(right.mean()), 8)}
        if len(classes) == 2 and suffix != "_raw":
            more["binary_brier"] = round(float(np.mean((p[:, 1] - (test["target"] == classes[1])) ** 2)), 8)
        expect(name, p, classes, test["target"], top_label=suffix != "_raw", **more)
