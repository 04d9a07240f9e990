"""Intervals, the noise floor and the verdict, against closed forms and simulation."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import binom, bootstrap
from sklearn.metrics import roc_auc_score

from tests.made import SAMPLES, binary, dataset_of, multiclass, table
from tui_calib import evaluate


def model_of(*arrays, **options):
    return evaluate(*arrays, **options).to_dict()["models"][0]


def width(bounds):
    return bounds[1] - bounds[0]


def normal_width(values):
    return 2 * 1.96 * np.std(values) / len(values) ** 0.5


def test_binary_intervals_match_the_normal_theory_and_scipys_bootstrap():
    p, y = binary(3000)
    found = model_of(p, y, holdout=0)["methods"]["raw"]["intervals"]
    assert width(found["brier"]) == pytest.approx(normal_width((p - y) ** 2), rel=0.1)
    assert width(found["log_loss"]) == pytest.approx(normal_width(np.log(np.where(y, p, 1 - p))), rel=0.1)
    oracle = bootstrap((y, p), roc_auc_score, paired=True, n_resamples=300, method="percentile", random_state=0)
    assert found["auc"] == pytest.approx(list(oracle.confidence_interval), abs=0.004)


def test_multiclass_intervals_match_the_normal_theory():
    logits, y = multiclass(5000)
    found = model_of(logits, y, kind="logit", holdout=0)["methods"]["raw"]["intervals"]
    assert width(found["log_loss"]) == pytest.approx(
        normal_width(np.log(softmax(logits, axis=1)[np.arange(5000), y])), rel=0.12
    )
    assert width(found["accuracy"]) == pytest.approx(normal_width(logits.argmax(axis=1) == y), rel=0.12)


def test_copies_within_a_group_add_no_certainty():
    p, y = binary(600, stretch=1)
    alone = model_of(p, y, holdout=0)["methods"]["raw"]
    grouped = model_of(p.repeat(9), y.repeat(9), groups=np.arange(600).repeat(9), holdout=0)["methods"]["raw"]
    assert width(grouped["intervals"]["brier"]) == pytest.approx(width(alone["intervals"]["brier"]), rel=0.15)
    assert grouped["noise_floor"]["ece"] == pytest.approx(alone["noise_floor"]["ece"], rel=0.15)


def test_the_noise_floor_of_one_bin_is_the_binomials():
    hits = np.arange(201)
    noise = model_of([0.3] * 200, hits[:200] < 72, holdout=0)["methods"]["raw"]["noise_floor"]
    assert noise["ece"] == pytest.approx(binom.pmf(hits, 200, 0.3) @ np.abs(hits / 200 - 0.3), rel=0.05)
    assert noise["p_value"] == pytest.approx(binom.sf(71, 200, 0.3) + binom.cdf(48, 200, 0.3), abs=0.02)


@pytest.mark.parametrize("downsampled", [False, True])
def test_calibrated_models_are_seldom_accused(downsampled):
    accused = 0
    for seed in range(10):
        p, y = binary(3000 if downsampled else 500, seed, stretch=1, centre=-2.5)
        kept = (y == 1) | (np.arange(len(y)) % 5 == 0) | (not downsampled)
        weights = np.where(y, 1, 5)[kept] if downsampled else None
        verdict = model_of(p[kept], y[kept], weights=weights, holdout=0, metrics=["ece"], seed=seed)["verdict"]
        accused += verdict["finding"] not in ("none", "too_few")
    assert accused <= 1  # benchmarks/false_rates.py measures the rate.


@pytest.mark.parametrize(
    ("options", "finding", "advice"),
    [
        ({"stretch": 2}, "overconfident", "calibrate"),
        ({"stretch": 0.5}, "underconfident", "calibrate"),
        ({"stretch": 1, "shift": 0.8}, "shifted", "calibrate"),
        ({"stretch": 0.5, "shift": 1.5}, "shifted", "calibrate"),
        ({"stretch": 2, "centre": -3}, "overconfident", "calibrate"),
        ({"stretch": 1}, "none", "leave"),
        ({"stretch": 1, "rows": 60}, "too_few", "unclear"),
    ],
)
@pytest.mark.slow
def test_the_verdict_names_the_fault(options, finding, advice):
    verdict = model_of(*binary(**{"rows": 6000} | options))["verdict"]
    assert (verdict["finding"], verdict["advice"]) == (finding, advice)


def test_a_wave_is_neither_a_slope_nor_a_shift():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.15, 0.85, 20_000)
    y = rng.random(len(p)) < p + 0.08 * np.cos(2 * np.pi * (p - 0.5) / 0.35)
    assert model_of(p, y, holdout=0)["verdict"]["finding"] == "uneven"


@pytest.mark.parametrize(
    ("options", "finding"),
    [({"stretch": 2}, "overconfident"), ({"stretch": 1, "bias": 2}, "class_bias"), ({"stretch": 1}, "none")],
)
def test_overconfidence_is_told_from_a_bias_between_classes(options, finding):
    model = model_of(*multiclass(4000, **options), kind="logit")
    assert model["verdict"]["finding"] == finding
    assert model["methods"]["temperature"]["changed_rows"] == 0


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("naive_bayes", "overconfident"),
        ("random_forest", "underconfident"),
        ("calibrated", "none"),
        ("digits", "overconfident"),
    ],
)
def test_the_samples_show_what_they_are_for(cli, name, finding):
    assert cli("report", SAMPLES / f"{name}.csv", "--json").json["models"][0]["verdict"]["finding"] == finding


def test_warnings():
    p, y = binary(120)
    found = " ".join(evaluate(p, y).warnings)
    assert "Only 60 calibration rows" in found
    assert "isotonic overfits" in found
    assert "exactly 0 or 1" in found
    assert "too few events" in " ".join(evaluate(*binary(1000, centre=-4.5)).warnings)
    assert "probably the other one" in evaluate(1 - p, y).warnings[0]


def test_reversed_scores_get_no_advice_to_calibrate():
    p, y = binary()
    document = evaluate(1 - p, y).to_dict()
    assert (document["models"][0]["verdict"]["finding"], document["models"][0]["verdict"]["advice"]) == (
        "reversed",
        "unclear",
    )
    assert any("auto gives every row nearly the same" in warning for warning in document["warnings"])


@pytest.mark.parametrize("stretch", [1, 3])
def test_a_verdict_on_one_method_says_that_others_were_not_tried(stretch):
    verdict = evaluate(*binary(6000, stretch=stretch, shift=1.5, centre=-1.5), methods=["temperature"]).verdict
    assert "Only temperature was tried; auto may do better." in verdict
    assert "more rows" not in verdict


def test_a_small_bin_of_one_outcome_gives_mce_a_wide_interval():
    model = model_of([0.05] * 1000 + [0.55] * 3, [1] * 50 + [0] * 953, holdout=0)
    assert width(model["methods"]["raw"]["intervals"]["mce"]) > 0.3


def test_results_are_seeded():
    p, y = binary(500)
    assert evaluate(p, y).to_dict() == evaluate(p, y).to_dict() != evaluate(p, y, seed=1).to_dict()


def test_test_labels_never_reach_a_fit_or_the_choice(cli):
    p, y = binary(800)
    side = np.array(["cal", "test"] * 400)
    flipped = np.where(side == "test", 1 - y, y)
    models = [
        cli("report", table({"score": p, "label": labels, "side": side}), "--split", "side", "--json").json["models"][0]
        for labels in (y, flipped)
    ]
    fits = [{name: each["parameters"] for name, each in model["methods"].items()} for model in models]
    assert fits[0] == fits[1]
    assert models[0]["recommended"] == models[1]["recommended"]


def test_without_intervals_and_auto_nothing_is_recommended():
    model = model_of(*binary(300), intervals=False, methods=["platt"])
    assert (model["recommended"], model["verdict"], model["methods"]["platt"]["intervals"]) == (None, None, {})


def test_scores_of_any_scale_are_measured_against_the_base_rate():
    p, y = binary(3000)
    model = model_of(-100 * expit(p), y, kind="score")
    assert model["baseline"]["name"] == "base rate"
    assert model["methods"]["raw"]["metrics"]["ece"] is None
    assert model["methods"]["raw"]["metrics"]["auc"] == model["methods"]["platt"]["metrics"]["auc"] > 0.75
    assert model["methods"]["auto"]["changes"]["log_loss"]["interval"][1] < -0.1


@pytest.mark.parametrize(("make", "kind"), [(binary, "probability"), (multiclass, "logit")])
def test_no_generator_is_seeded_while_float_warnings_are_silenced(make, kind, monkeypatch):
    """In NumPy 1, threads that seed at once can swap their `np.errstate`, and a silenced 0/0 then warns."""
    seed, usual, states = np.random.default_rng, np.geterr(), []
    arrays = make(rows=60)
    monkeypatch.setattr(np.random, "default_rng", lambda *given: states.append(np.geterr()) or seed(*given))
    model_of(*arrays, kind=kind)
    assert states
    assert all(state == usual for state in states)


def test_the_design_effect_of_few_groups_with_one_score_each_is_not_understated():
    """Each group is one row, 20 times over, so the true effect is 20."""
    found = []
    for seed in range(50):
        p, y = (each.repeat(20) for each in binary(25, seed, stretch=1))
        found.append(dataset_of(p, y, "probability", groups=np.arange(500) // 20).models[0].clustering.effect)
    assert 20 <= np.mean(found) <= 35


def test_a_class_of_next_to_no_weight_does_not_vanish_from_the_noise_floor():
    p, y = binary(60)
    raw = model_of(p, y, weights=np.where(y, 1e-80, 1), holdout=0, metrics=["ece"])["methods"]["raw"]
    assert 0 <= raw["noise_floor"]["ece"] <= 1
