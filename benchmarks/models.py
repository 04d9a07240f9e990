"""Predictions to benchmark on: models trained here, and any files that the caller names."""

import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets, ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.preprocessing import StandardScaler

from benchmarks.common import sigmoid
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.options.reading import Reading
from tui_calib.reading.asking.preview import preview
from tui_calib.reading.query.table import Table
from tui_calib.reading.reader import read

ROWS, TRAINED = 23_000, 3000


def problems(seed):
    rng = np.random.default_rng(seed)
    shared = {"n_samples": ROWS, "random_state": seed}
    yield (
        "clusters",
        *datasets.make_classification(n_features=25, n_informative=8, n_redundant=8, flip_y=0.05, **shared),
    )
    yield "rare", *datasets.make_classification(n_features=15, n_informative=6, weights=[0.94], class_sep=0.9, **shared)
    x, y = datasets.make_hastie_10_2(**shared)
    yield "spheres", x + rng.normal(0, 0.35, x.shape), (y > 0).astype(int)
    x, y = datasets.make_friedman1(noise=3, **shared)
    yield "friedman", x, (y > 18).astype(int)
    x, y = datasets.make_moons(noise=0.35, **shared)
    yield "moons", np.hstack([x, rng.normal(size=(ROWS, 4))]), y


def learners(seed):
    return {
        "naive Bayes": naive_bayes.GaussianNB(),
        "logistic": linear_model.LogisticRegression(),
        "balanced logistic": linear_model.LogisticRegression(class_weight="balanced"),
        "forest": ensemble.RandomForestClassifier(100, random_state=seed),
        "boosting": ensemble.HistGradientBoostingClassifier(random_state=seed),
        "AdaBoost": ensemble.AdaBoostClassifier(random_state=seed),
        "tree": tree.DecisionTreeClassifier(min_samples_leaf=20, random_state=seed),
        "neighbours": neighbors.KNeighborsClassifier(15),
        "network": neural_network.MLPClassifier((64,), max_iter=150, random_state=seed),
        "SVM": svm.SVC(),
    }


def trained(seed):
    for problem, x, y in problems(seed):
        x = StandardScaler().fit_transform(x)
        for name, model in learners(seed).items():
            with warnings.catch_warnings(action="ignore"):
                model.fit(x[:TRAINED], y[:TRAINED])
            rest = x[TRAINED:]
            p = sigmoid(model.decision_function(rest)) if name == "SVM" else model.predict_proba(rest)[:, 1]
            yield f"{problem}, {name}", p, y[TRAINED:]


def from_files(folder):
    """Every binary reading of every CSV in a folder; a multiclass model gives its top label."""
    for path in sorted(Path(folder).glob("*.csv")):
        table = Table(Source(path))
        try:
            datasets_read = [read(table, Reading(drop_invalid=True))]
        except CalibrationError:
            columns, _ = preview(table.source, Reading())
            label = [column.name for column in columns if column.hint == "label"][-1]
            scores = [column.name for column in columns if column.hint == "score"]
            datasets_read = [read(table, Reading((name,), label=label, drop_invalid=True)) for name in scores]
        for (rows,) in (each.models for each in datasets_read):
            p, y = rows.scores, rows.labels
            if rows.model.kind == "logit":
                p = sigmoid(p) if p.ndim == 1 else np.exp(p) / np.exp(p).sum(axis=1, keepdims=True)
            if p.ndim == 2:
                p, y = np.minimum(p.max(axis=1), 1), p.argmax(axis=1) == y
            yield f"{path.name}, {rows.model.name}", p, y.astype(int)
