"""Train real scikit-learn models and write their predictions to sample_data/. Run it with `make samples`."""

import csv
import shutil
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

ROOT = Path(__file__).parent.parent
SEED = 42


def write(name, digits=6, **columns):
    with (ROOT / "sample_data" / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow(f"{cell:.{digits}g}" if isinstance(cell, float) else cell for cell in row)


def halves(x, y, trained=0.5):
    return train_test_split(x, y, train_size=trained, stratify=y, random_state=SEED)


def binary_models():
    x, y = make_classification(
        12000, n_features=30, n_informative=6, n_redundant=8, class_sep=0.8, flip_y=0.03, random_state=SEED
    )
    x_train, x_rest, y_train, y_rest = halves(x, y)
    write("naive_bayes.csv", 10, score=GaussianNB().fit(x_train, y_train).predict_proba(x_rest)[:, 1], label=y_rest)
    shutil.copy(ROOT / "sample_data/naive_bayes.csv", ROOT / "tui_calib/data/demo.csv")
    forest = RandomForestClassifier(200, min_samples_leaf=10, max_features=2, random_state=SEED).fit(x_train, y_train)
    write("random_forest.csv", y_prob=forest.predict_proba(x_rest)[:, 1], y_true=y_rest)
    svm = LinearSVC(random_state=SEED).fit(x_train, y_train)
    write("svm_margins.csv", margin=svm.decision_function(x_rest), label=2 * y_rest - 1)


def calibrated():
    """A logistic regression on data that a logistic model made."""
    rng = np.random.default_rng(SEED)
    x = rng.normal(size=(56000, 4))
    y = (rng.logistic(size=len(x)) < x @ [1.2, -0.8, 0.5, 0.0] - 0.7).astype(int)
    model = LogisticRegression().fit(x[:50000], y[:50000])
    write("calibrated.csv", score=model.predict_proba(x[50000:])[:, 1], label=y[50000:])


def digits():
    """Ten classes: the handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, UCI)."""
    x_train, x_rest, y_train, y_rest = halves(*load_digits(return_X_y=True), trained=0.1)
    logits = LogisticRegression(C=1e4, max_iter=5000, tol=1e-8).fit(x_train, y_train).decision_function(x_rest)
    write("digits.csv", 5, **{f"logit_{digit}": logits[:, digit] for digit in range(10)}, label=y_rest)


def credit():
    """Simulated loans, scored by a model with balanced class weights. Defaults rise in the last two months."""
    rng = np.random.default_rng(SEED)

    def loans(rows, stress):
        x = np.column_stack(
            [rng.beta(2, 3, rows), rng.poisson(0.4, rows), rng.normal(size=rows), rng.gamma(3, 2, rows)]
        )
        risk = -3.7 + 3.0 * x[:, 0] + 0.8 * x[:, 1] - 0.7 * x[:, 2] - 0.12 * x[:, 3]
        return x, (rng.logistic(size=rows) < risk + stress).astype(int)

    model = HistGradientBoostingClassifier(max_depth=3, class_weight="balanced", random_state=SEED).fit(
        *loans(30000, 0)
    )
    month = np.sort(rng.integers(1, 13, 12000))
    channel = rng.choice(["branch", "online", "broker", "staff"], len(month), p=[0.45, 0.352, 0.195, 0.003])
    x, default = loans(len(month), 0.8 * (month > 10) + 0.7 * (channel == "broker"))
    p = model.predict_proba(x)[:, 1]
    write(
        "credit.csv",
        4,
        loan_id=[f"{number:06}" for number in range(len(p))],
        month=[f"2025-{each:02}" for each in month],
        channel=channel,
        points=np.round(600 - 40 / np.log(2) * np.log(p / (1 - p))).astype(int),
        pd=p,
        default=default,
    )


def clinic():
    """Simulated patients of one hospital, scored by a model that was overfitted to 150 patients of another."""
    rng = np.random.default_rng(SEED)

    def patients(rows, level):
        x = rng.normal(size=(rows, 16))
        return x, (rng.logistic(size=rows) < level + x[:, :4] @ [0.9, 0.7, -0.6, 0.4]).astype(int)

    model = LogisticRegression(C=1e4).fit(*patients(150, -1.0))
    x, readmitted = patients(400, -1.5)
    risk = model.predict_proba(x)[:, 1]
    write("clinic.csv", 4, patient_id=[f"P{number:03}" for number in range(len(x))], risk=risk, readmitted=readmitted)


def follow_up():
    """Simulated patients whose five-year risks are too extreme. High risks drop out sooner; 2 is a competing death."""
    rng, rows, other = np.random.default_rng(SEED), 2000, 0.02
    log_hazard = rng.normal(-2.6, 0.8, rows)
    hazard, believed = np.exp(log_hazard), np.exp(-2.6 + 1.5 * (log_hazard + 2.6))
    times = rng.exponential(1 / np.column_stack([0.05 + 0.5 * hazard, hazard, np.full(rows, other)]))
    times[:, 0] = np.minimum(times[:, 0], 10)
    write(
        "follow_up.csv",
        4,
        patient_id=[f"P{number:04}" for number in range(rows)],
        risk_5y=believed / (believed + other) * (1 - np.exp(-5 * (believed + other))),
        years=times.min(axis=1),
        status=times.argmin(axis=1),
    )


def answers():
    """A simulated language model's log: its answer of four, the right one, and a log-probability that is too sure."""
    rng, rows = np.random.default_rng(SEED), 3000
    logits = rng.normal(0, 3, (rows, 4))
    claimed = 2 * logits.max(axis=1) - np.log(np.exp(2 * logits).sum(axis=1))
    letters = np.array([*"ABCD"])
    write(
        "answers.csv",
        6,
        question_id=np.arange(rows),
        answer=letters[logits.argmax(axis=1)],
        gold=letters[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)],
        logprob=claimed,
    )


def churn():
    """Simulated subscribers. The app in Brazil drives them away, and the model knows neither column."""
    rng = np.random.default_rng(SEED)

    def subscribers(rows):
        country = rng.choice(["BR", "DE", "FR", "IN", "JP", "MX", "UK", "US"], rows)
        channel = rng.choice(["app", "web", "store"], rows, p=[0.4, 0.4, 0.2])
        months, usage = rng.integers(1, 73, rows), rng.normal(size=rows)
        risk = -1.1 - 0.02 * months - 0.9 * usage + 1.3 * ((country == "BR") & (channel == "app"))
        return country, channel, np.column_stack([months, usage]), (rng.logistic(size=rows) < risk).astype(int)

    model = LogisticRegression().fit(*subscribers(30000)[2:])
    country, channel, x, churned = subscribers(14000)
    write(
        "churn.csv",
        4,
        customer_id=[f"C{number:05}" for number in range(len(x))],
        country=country,
        channel=channel,
        plan=rng.choice(["basic", "plus", "family"], len(x)),
        months=x[:, 0].astype(int),
        p_churn=model.predict_proba(x)[:, 1],
        churned=churned,
    )


if __name__ == "__main__":
    for make in (binary_models, calibrated, digits, credit, clinic, follow_up, answers, churn):
        make()
