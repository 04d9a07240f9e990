"""Each method against an independent oracle, and the properties that all of them share."""

import numpy as np
import pytest
from scipy.optimize import brentq, isotonic_regression, minimize, minimize_scalar
from scipy.special import expit, log_softmax, logit, softmax
from sklearn import calibration
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from tests.made import BINARY_METHODS, CLASS_METHODS, binary, multiclass
from tui_calib import CalibrationError, evaluate, fit
from tui_calib.numerics import pool_violators

GRID = np.linspace(0, 1, 501)


@pytest.mark.parametrize("rows", [300, 20_000])
def test_temperature_is_scipys_minimum(rows):
    p, y = binary(rows)
    best = minimize_scalar(lambda t: log_loss(y, expit(logit(p) / t)), bounds=(0.1, 10), options={"xatol": 1e-9})
    assert fit(p, y, method="temperature").parameters["temperature"] == pytest.approx(best.x, rel=1e-5)


@pytest.mark.parametrize("temperature", [0.01, 1000])
def test_extreme_temperatures_are_reached(temperature):
    p, y = binary(stretch=1)
    plain, scaled = (fit(logit(p) * t, y, method="temperature", kind="logit") for t in (1, temperature))
    assert scaled.parameters["temperature"] == pytest.approx(temperature * plain.parameters["temperature"])


@pytest.mark.parametrize(("method", "scale"), [("platt", logit), ("platt-prob", np.asarray)])
@pytest.mark.parametrize("weighted", [False, True])
def test_platt_is_scikit_learns(method, scale, weighted):
    p, y = binary(6000, shift=0.5)
    weights = np.where(y, 1.0, 3.0) if weighted else None
    a, b = calibration._sigmoid_calibration(scale(p), y, weights)
    assert fit(p, y, method=method, weights=weights).parameters == pytest.approx({"a": -a, "b": -b}, abs=2e-4)


@pytest.mark.parametrize("seed", range(4))
def test_isotonic_is_scikit_learns(seed):
    p, y = binary(800, seed)
    p, weights = p.round(2 + seed), np.random.default_rng(seed).exponential(size=len(p)) if seed % 2 else None
    expected = IsotonicRegression(out_of_bounds="clip").fit(p, y, weights).predict(GRID)
    assert fit(p, y, method="isotonic", weights=weights).predict(GRID) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_pooling_violators_is_scipys(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1, 3000))
    rates, mass = (
        np.clip(np.linspace(0, 1, size) + rng.normal(0, 10.0 ** -(seed % 5), size), 0, 1),
        rng.exponential(size=size),
    )
    rates[-1] *= seed % 2
    starts, pooled = pool_violators(rates * mass, mass)
    assert np.repeat(pooled, np.diff(starts, append=size)) == pytest.approx(isotonic_regression(rates, weights=mass).x)


def test_isotonic_blocks_reach_across_chunks():
    rng = np.random.default_rng(0)
    scores = np.linspace(0.01, 0.99, 300_000)
    labels = rng.random(len(scores)) < 0.5 + 0.3 * np.sin(9 * scores)
    fitted = fit(scores, labels, method="isotonic").predict(scores)
    assert np.abs(fitted - isotonic_regression(labels.astype(float)).x).max() < 1e-12


def test_smooth_isotonic_joins_block_centres_at_platts_targets():
    calibrator = fit([0.1, 0.3, 0.7, 0.9], [0, 0, 1, 1], method="isotonic-smooth")
    assert calibrator.predict([0, 0.2, 0.5, 0.8, 1]) == pytest.approx([0.25, 0.25, 0.5, 0.75, 0.75])


def test_beta_is_a_logistic_regression_on_two_logarithms():
    p, y = binary(5000, shift=1)
    oracle = LogisticRegression(C=np.inf, tol=1e-10).fit(np.column_stack([np.log(p), -np.log1p(-p)]), y)
    assert list(fit(p, y, method="beta").parameters.values()) == pytest.approx(
        [*oracle.coef_[0], *oracle.intercept_], abs=1e-4
    )


@pytest.mark.parametrize("method", ["spline", "auto"])
def test_a_bend_that_platt_misses_is_found(method):
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2, 20_000)
    truth = expit(np.where(np.abs(z) < 1, 0.1 * z, 1.5 * z - 1.4 * np.sign(z)))
    y = rng.random(len(z)) < truth
    flexible, line = (
        np.abs(fit(z, y, method=each, kind="logit").predict(z) - truth).mean() for each in (method, "platt")
    )
    assert flexible < 0.015 < 0.05 < line


def awkward(seed):
    rng = np.random.default_rng(seed)
    p, y = binary(int(rng.integers(6, 300)), seed, stretch=10.0 ** rng.uniform(-2, 1.5), centre=rng.normal())
    p = [p, p.round(1), p.round(0), np.full(len(p), 0.3), p * 1e-200][seed % 5]
    y = [y, p > np.median(p), y][seed % 3].astype(int)
    y[:2] = y[:2] if 0 < y.sum() < len(y) else (0, 1)
    return p, y


@pytest.mark.parametrize("method", BINARY_METHODS)
def test_outputs_are_finite_bounded_and_monotone(method):
    grid = np.unique(np.concatenate([GRID, 10.0 ** -np.arange(1, 320, 7), 1 - 10.0 ** -np.arange(1, 17)]))
    for seed in range(30):
        calibrator = fit(*awkward(seed), method=method, force=True)
        outputs = calibrator.predict(grid)
        assert ((outputs >= 0) & (outputs <= 1)).all()
        assert (np.diff(outputs) * (-1 if calibrator.parameters.get("a", 0) < 0 else 1) >= -1e-12).all()


def test_temperature_keeps_the_ranking():
    for seed in range(10):
        p, y = binary(200, seed, stretch=seed / 3 + 0.1)
        assert (np.argsort(fit(p, y, method="temperature").predict(p)) == np.argsort(p)).all()


@pytest.mark.parametrize("method", BINARY_METHODS)
def test_the_unit_of_the_weights_does_not_matter(method):
    p, y = binary(400)
    weights = np.random.default_rng(0).exponential(size=len(p))
    small, large = (fit(p, y, method=method, weights=weights * unit).predict(GRID) for unit in (1e-6, 1e6))
    assert small == pytest.approx(large, abs=1e-6)


@pytest.mark.parametrize("method", ["platt", "isotonic", "beta", "spline", "auto"])
def test_equal_scores_give_the_base_rate(method):
    assert fit([0.9] * 400, [0, 0, 0, 1] * 100, method=method, force=True).predict(0.9) == pytest.approx(0.25, abs=0.02)


def test_a_few_exact_zeros_and_ones_do_not_dominate():
    p, y = binary(3000, stretch=1)
    p = np.clip(p.round(2), 0.01, 0.99)
    spoiled = fit([*p, 0, 0, 1, 1], [*y, 1, 1, 0, 0], method="temperature").parameters["temperature"]
    assert spoiled == pytest.approx(fit(p, y, method="temperature").parameters["temperature"], rel=0.05)


@pytest.mark.parametrize("method", ["platt", "isotonic", "isotonic-smooth", "spline", "auto"])
def test_points_that_fall_as_risk_rises(method):
    p, y = binary(5000, stretch=1)
    points = 600 - 50 * logit(p)
    assert np.abs(fit(points, y, method=method, kind="score").predict(points) - p).mean() < 0.025


def test_refusals_name_their_cause():
    with pytest.raises(CalibrationError, match=r"only the class '1'.* or holdout=0 to measure"):
        fit([0.2, 0.9], [1, 1])
    with pytest.raises(CalibrationError, match="does not apply to scores of the kind"):
        fit([300, 700], [1, 0], kind="score", method="temperature")
    with pytest.raises(CalibrationError, match="off above 100 classes"):
        fit(*multiclass(50, 101), kind="logit", method="matrix")


@pytest.mark.skipif(not hasattr(calibration, "_TemperatureScaling"), reason="this scikit-learn has no such method")
def test_multiclass_temperature_is_scikit_learns():
    logits, y = multiclass()
    expected = calibration._TemperatureScaling().fit(logits, y).predict(logits)
    assert fit(logits, y, method="temperature", kind="logit").predict(logits) == pytest.approx(expected, abs=1e-6)


def test_multiclass_temperature_keeps_the_class():
    logits, y = multiclass()
    calibrator = fit(logits, y, method="temperature", kind="logit")
    assert (calibrator.predict(logits).argmax(axis=1) == logits.argmax(axis=1)).all()
    assert fit(softmax(logits, axis=1), y, method="temperature").parameters == pytest.approx(calibrator.parameters)


@pytest.mark.parametrize("method", ["vector", "matrix"])
def test_structured_scaling_minimises_its_stated_objective(method):
    logits, y = multiclass(600, 3, bias=2)
    calibrator = fit(logits, y, method=method, kind="logit")
    x, eye = log_softmax(logits / calibrator.parameters["temperature"], axis=1), np.eye(3)

    def outputs(theta):
        d = theta[3:].reshape(3, 3) * (eye if method == "vector" else 1)
        penalty = 3 * (theta[:3] @ theta[:3] + np.sum((d * eye) ** 2)) + 6 * np.sum((d * (1 - eye)) ** 2)
        return softmax(x @ (eye + d).T + theta[:3], axis=1), penalty / len(y)

    best = minimize(lambda theta: log_loss(y, outputs(theta)[0]) + outputs(theta)[1], np.zeros(12), tol=1e-8)
    assert calibrator.predict(logits) == pytest.approx(outputs(best.x)[0], abs=5e-4)


def test_multiclass_isotonic_is_one_against_rest_renormalised():
    logits, y = multiclass(400, stretch=1)
    p = softmax(logits, axis=1)
    each = np.column_stack([IsotonicRegression().fit_transform(p[:, k], y == k) for k in range(4)])
    assert fit(p, y, method="isotonic").predict(p) == pytest.approx(each / each.sum(axis=1, keepdims=True), abs=1e-6)


@pytest.mark.parametrize("method", CLASS_METHODS)
def test_class_outputs_sum_to_one_with_zeros_and_an_absent_class(method):
    logits, y = multiclass(200, stretch=8)
    p = softmax(logits, axis=1).round(2)
    outputs = fit(p, np.minimum(y, 2), method=method).predict(np.vstack([p, np.eye(4)]))
    assert outputs.min() >= 0
    assert outputs.sum(axis=1) == pytest.approx(1)


def test_a_rounded_score_of_zero_is_no_certainty_even_if_none_was_fitted():
    p, y = binary(500, stretch=1)
    p = np.clip(p.round(2), 0.02, 0.98)
    calibrator = fit(p, y, method="temperature")
    expected = expit(logit([0.005, 0.01, 0.995]) / calibrator.parameters["temperature"])
    assert calibrator.predict([0, 0.01, 1]) == pytest.approx(expected, rel=0.01)


def test_shift_matches_the_sum_of_platts_targets_on_every_row():
    p, y = binary(9000, stretch=1, shift=1.2)
    targets = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    b = brentq(lambda b: np.sum(expit(logit(p) + b) - targets), -9, 9, xtol=1e-14)
    assert fit(p, y, method="shift").predict(p) == pytest.approx(expit(logit(p) + b), abs=1e-9)


def test_the_cross_validated_loss_of_platt_is_its_own_beside_auto():
    p, y = binary(600)
    alone, beside = (
        evaluate(1 - p, y, methods=methods).to_dict()["models"][0]["methods"]["platt"]["cross_validated_log_loss"]
        for methods in (["platt"], ["platt", "auto"])
    )
    assert beside == alone < 0.6
