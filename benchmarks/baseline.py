"""The notebook that tui-calib replaces: pandas and scikit-learn on an `id,score,label` file."""

import json
import sys

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import train_test_split


def ece(y, p):
    bins = np.minimum((p * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, y - p)).sum() / len(y))


table = pd.read_csv(sys.argv[1])
scores, labels = table["score"].to_numpy(), table["label"].to_numpy()
s_fit, s_test, y_fit, y_test = train_test_split(scores, labels, test_size=0.5, stratify=labels, random_state=42)
z_fit, z_test = (logit(np.clip(s, 1e-15, 1 - 1e-15)) for s in (s_fit, s_test))
temperature = minimize_scalar(lambda t: log_loss(y_fit, expit(z_fit / t)), bounds=(0.05, 20), method="bounded").x
outputs = {
    "raw": s_test,
    "temperature": expit(z_test / temperature),
    "platt": LogisticRegression().fit(z_fit[:, None], y_fit).predict_proba(z_test[:, None])[:, 1],
    "isotonic": IsotonicRegression(out_of_bounds="clip").fit(s_fit, y_fit).predict(s_test),
}
metrics = {"ece": ece, "auc": roc_auc_score, "log_loss": log_loss, "brier": brier_score_loss}
print(json.dumps({name: {key: metric(y_test, p) for key, metric in metrics.items()} for name, p in outputs.items()}))
