"""Predictions to benchmark on: models trained here, on which `auto` was tuned, and simulated scores."""

import warnings
from itertools import product

import numpy as np
from sklearn import datasets, ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.preprocessing import StandardScaler

from benchmarks.common import sigmoid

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


def nearly_separable(seed):
    """Scores as speaker verification gives them: the classes' means are 4 to 7 standard deviations apart."""
    rng = np.random.default_rng(seed)
    for apart, rate, spread, freedom in product((4, 5, 6, 7), (0.5, 0.05), (1, 1.6), (200, 8)):
        y = (rng.random(60_000) < rate).astype(int)
        noise = rng.standard_t(freedom, len(y)) * np.sqrt(1 - 2 / freedom)
        score = np.where(y, apart * (1 + spread) / 2 + spread * noise, noise)
        yield f"{apart} apart", sigmoid(score - apart / 2), y
