"""On varied files, the verdict's words agree with its numbers."""

import re

import numpy as np
import pytest
from scipy.special import expit

from tui_calib import evaluate
from tui_calib.study.verdict.diagnosis import FAULTS

NUMBER = r"(-?[\d.]+)%"


def varied(seed):
    rng = np.random.default_rng([23, seed])
    z = rng.normal(rng.choice([-4, -2, 0, 2]), rng.choice([0.4, 1, 2]), int(80 * 60 ** rng.random()))
    said = rng.choice([1, 1, 0.6, 1.2, 2]) * z + rng.choice([0, 0, -0.3, 1]) + rng.choice([0, 0, 0.6]) * np.sin(2 * z)
    labels = (rng.logistic(size=len(z)) < z) * 1
    labels[:8] = [0, 1] * 4
    return expit(said).round(rng.choice([1, 2, 6, 6])), labels


def check(seed):
    scores, labels = varied(seed)
    (model,) = evaluate(scores, labels, metrics=["log_loss"], methods=["temperature", "auto"]).to_dict()["models"]
    finding, advice, text = (model["verdict"][key] for key in ("finding", "advice", "text"))
    if example := re.search(f"(?:predicted at|predicts) {NUMBER}.*?{NUMBER}", text):
        predicted, observed = map(float, example.groups())
        assert predicted != observed, text
        assert not (text.startswith("Too high") and predicted < observed), text
        assert not (text.startswith("Too low") and predicted > observed), text
        if predicted > max(50, 100 * scores.mean()) and finding.endswith("confident"):
            assert (predicted > observed) == (finding == "overconfident"), text
    if gain := re.search(rf"{NUMBER} \(likely {NUMBER} to {NUMBER}", text):
        value, low, high = map(float, gain.groups())
        assert low <= value <= high, text
        assert not re.search("Not settled|Not proven", text) or low <= 0 <= high, text
        assert advice != "calibrate" or value > 0, text
    assert advice != "calibrate" or f"Use {model['recommended']}:" in text, text
    assert advice != "calibrate" or model["recommended"] != "raw", text
    assert finding not in FAULTS or "Leave it" not in text, text
    assert (finding in FAULTS) <= (example is not None), text
    return text


@pytest.mark.parametrize("seed", range(12))
def test_the_words_agree_with_the_numbers(seed):
    check(seed)


@pytest.mark.slow
@pytest.mark.parametrize("start", range(12, 252, 60))
def test_they_do_on_hundreds_of_files(start):
    for seed in range(start, start + 60):
        check(seed)
