"""auto's curve: the simplest that stands for its blend, under its own name. And the candidates that only auto has."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, rel_entr
from sklearn.metrics import log_loss

from tests.cases import calibrated
from tests.made import bent_logits, binary, dataset_of, scores_file
from tui_calib import fit, load
from tui_calib.calibrators.formula import formula
from tui_calib.calibrators.methods.auto import RISING_PLATT
from tui_calib.calibrators.methods.bent import BENT
from tui_calib.calibrators.methods.method import sample_of
from tui_calib.calibrators.methods.simplest import simplest
from tui_calib.calibrators.methods.spline import SPLINE
from tui_calib.calibrators.naming import curve, describe
from tui_calib.calibrators.steps import Affine, Beta, Mixture, Piecewise, Sigmoid, evaluate, keeps_ranks


def sample(scores, labels, kind="probability"):
    return sample_of(dataset_of(scores, labels, kind).models[0])


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Affine(1.0), "raw, unchanged"),
        (Affine(0.5), "temperature: T = 2"),
        (Affine(0.4, -0.6), "Platt: a = 0.4, b = -0.6"),
        (Beta(0.3, 0.9, 0.2), "beta: a = 0.3, b = 0.9, c = 0.2"),
        (Piecewise((-1.0, 1.0), (-1.0, 1.0), 0.3, 0.3), "a line in log-odds with 2 bends"),
    ],
)
def test_a_blend_of_one_shape_becomes_that_shape(step, words):
    rows = sample(*binary(1000))
    chain = (*rows.to_logit, step, Sigmoid())
    assert describe("auto", {}, simplest(rows, (Mixture((0.5, 0.5), (chain, chain)),))) == words


@pytest.mark.parametrize("rows", [100, 3000, 400_000])
@pytest.mark.parametrize("centre", [0, -4])
def test_the_rows_cannot_tell_it_from_the_blend(rows, centre):
    rng = np.random.default_rng(rows)
    z = np.sort(rng.normal(centre, 2, rows))
    fitted = sample(expit(z), rng.random(rows) < expit(0.7 * z + 0.5 * np.sin(z)))
    blend = (Mixture((0.7, 0.3), (SPLINE.fit(fitted).chain, RISING_PLATT.fit(fitted).chain)),)
    simple = simplest(fitted, blend)
    q, p = evaluate(blend, expit(z)), evaluate(simple, expit(z))
    bends = curve(simple)[1].get("bends", 0)
    assert keeps_ranks(simple)
    assert (rel_entr(q, p) + rel_entr(1 - q, 1 - p)).sum() <= 0.105 * (1 + bends)


def test_a_curve_that_needs_many_bends_is_kept():
    knots = np.linspace(-4, 4, 41)
    rows = sample(*binary(100_000))
    stairs = (*rows.to_logit, Piecewise.sloping(knots, -4, np.tile([0.01, 2], 21)), Sigmoid())
    assert simplest(rows, stairs) == stairs


def test_scores_with_no_signal_keep_their_order():
    p, y = binary(500)
    assert (np.diff(fit(p, 1 - y, force=True).predict(np.linspace(0.01, 0.99, 50))) > 0).all()


def test_a_score_of_any_scale_is_named_on_that_scale():
    p, y = binary(3000, shift=1)
    points = 600 - 30 * logit(p)
    calibrator = fit(points, y, kind="score")
    name, line = curve(calibrator.chain)
    assert name == "platt"
    assert calibrator.predict(points) == pytest.approx(expit(line["a"] * points + line["b"]))


def test_the_report_names_the_curve_and_keeps_the_shares(cli):
    auto = json.loads(cli("report", scores_file(rows=6000, shift=1), "--json").out)["models"][0]["methods"]["auto"]
    assert auto["curve"] == {"name": "platt", "parameters": pytest.approx({"a": 0.5, "b": -0.5}, abs=0.08)}
    assert sum(auto["parameters"].values()) == pytest.approx(1)


@pytest.mark.parametrize(("name", "mark"), [("m.sql", "--"), ("m.py", "#")])
def test_code_opens_with_a_formula_that_gives_its_numbers(cli, name, mark):
    cli("fit", "--demo", "-o", name, "-o", "m.json")
    calibrator, text = load("m.json"), Path(name).read_text()
    lines = [line.removeprefix(f"{mark}   ") for line in text.splitlines() if line.startswith(f"{mark}   ")]
    assert lines == formula(calibrator)
    for score in (0.001, 0.2, 0.6, 0.99):
        known = {"s": score, "ln": math.log, "exp": math.exp}
        exec("\n".join(line for line in lines if not line.startswith("(")), known)
        assert known["p"] == pytest.approx(calibrator.predict(score), rel=1e-4)


def test_platt_in_sql_is_written_once(cli):
    cli("fit", scores_file(shift=1), "--method", "platt", "-o", "m.sql")
    text = Path("m.sql").read_text()
    assert (text.count("LN("), text.count("EXP(")) == (1, 1)


def test_firths_rows_give_the_slope_of_his_penalised_likelihood():
    z = np.concatenate([np.linspace(-4, -0.5, 500), np.linspace(0.5, 4, 500)])
    y, x = (z > 0).astype(int), np.column_stack([z, np.ones(1000)])

    def penalised(theta):
        p = expit(x @ theta)
        return log_loss(y, p, normalize=False) - np.linalg.slogdet((x.T * p * (1 - p)) @ x)[1] / 2

    line = RISING_PLATT.fit(sample(z, y, "logit")).parameters
    assert [line["a"], line["b"]] == pytest.approx(minimize(penalised, [1, 0]).x, rel=0.03, abs=1e-3)


def test_the_penalty_adds_no_rare_event():
    p, y = binary(300, centre=-4.5)
    assert evaluate(RISING_PLATT.fit(sample(p, y)).chain, p).sum() == pytest.approx(y.sum(), abs=0.2)


def test_nearly_separable_scores_come_near_the_truth():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=101_000)
    z = 5 * rng.normal(5 * y - 2.5)
    calibrator = fit(z[:1000] / 3, y[:1000], kind="logit")
    assert log_loss(y[1000:], calibrator.predict(z[1000:] / 3)) < 1.15 * log_loss(y[1000:], expit(z[1000:]))


@pytest.mark.parametrize("rows", [5000, 100_000])
def test_a_shared_bent_line_repairs_what_a_temperature_cannot(rows):
    z, y, true = bent_logits(rows)
    bent = evaluate(BENT.fit(sample(z, y, "logit")).chain, z)
    tempered = fit(z, y, "temperature", kind="logit").predict(z)
    assert rel_entr(true, bent).sum() < 0.15 * rel_entr(true, tempered).sum()


def test_the_bent_line_ignores_the_level_of_the_logits_and_keeps_the_top_class():
    calibrator, z = calibrated("bent logits", "auto")[0], bent_logits(500)[0]
    assert calibrator.parameters["bent"] > 0.9
    assert calibrator.predict(log_softmax(z, axis=1)) == pytest.approx(calibrator.predict(z))
    assert (calibrator.predict(z).argmax(axis=1) == z.argmax(axis=1)).all()


def test_a_bent_line_follows_a_matrix_where_the_classes_are_biased_too():
    calibrator, (z, y, true) = calibrated("biased bent logits", "auto")[0], bent_logits(6000)
    biased = z + 3 * (np.arange(6) == 0)
    assert calibrator.parameters == {"matrix-bent": 1}
    matrix = fit(biased, y, "matrix", kind="logit")
    assert rel_entr(true, calibrator.predict(biased)).sum() < 0.5 * rel_entr(true, matrix.predict(biased)).sum()


def test_classes_that_are_only_too_sure_get_a_temperature_by_name():
    rng, names = np.random.default_rng(0), []
    for _ in range(10):
        z = rng.normal(0, 2, (1000, 4))
        calibrator = fit(2 * z, (z + rng.gumbel(size=z.shape)).argmax(axis=1), kind="logit")
        names += [found[1]["temperature"] for found in [curve(calibrator.chain)] if found]
    assert len(names) >= 5 and names == pytest.approx([2] * len(names), rel=0.12)


@pytest.mark.parametrize("mask", [-1e4, -1e9])
@pytest.mark.parametrize("method", ["temperature", "matrix", "auto"])
def test_one_true_class_that_was_masked_does_not_flatten_the_fit(method, mask):
    z, y, _ = bent_logits(2000)
    masked = z.copy()
    masked[0, y[0]] = mask
    clean = fit(z[1:], y[1:], method, kind="logit")
    found = fit(masked, y, method, kind="logit")
    assert log_loss(y, found.predict(z)) == pytest.approx(log_loss(y, clean.predict(z)), rel=0.005)
    if method != "auto":  # The masked row is still held out, and so moves the shares of the blend.
        assert found.predict(z) == pytest.approx(clean.predict(z), abs=0.02)


@pytest.mark.parametrize("method", ["matrix", "auto"])
def test_a_mask_that_the_fit_never_saw_does_not_decide_the_row(method):
    z, y, _ = bent_logits(3000)
    z += 3 * (np.arange(6) == 0)
    calibrator, masked = fit(z, y, method, kind="logit"), np.where(z == z.min(axis=1, keepdims=True), -1e9, z)
    assert log_loss(y, calibrator.predict(masked)) < log_loss(y, calibrator.predict(z)) + 0.15


def test_separated_classes_leave_a_near_tie_in_doubt():
    z = np.random.default_rng(0).normal(0, 3, (1200, 5))
    assert fit(z, z.argmax(axis=1), kind="logit").predict([[0.02, 0, -3, -3, -3]])[0, 1] > 0.1


def test_three_events_do_not_rule_out_a_fourth():
    rng = np.random.default_rng(2)
    z = rng.normal(0, 2, 1000)
    calibrator = fit(expit(z - 3), rng.random(1000) < expit(z - 7), force=True)
    assert expit(-7) / 10 < calibrator.predict(expit(-3)) < expit(-7) * 10


@pytest.mark.parametrize(("offset", "kind"), [(1.7e9, "score"), (1e6, "logit")])
def test_the_formula_holds_far_from_zero(offset, kind):
    p, y = binary(shift=1)
    calibrator, known = fit(logit(p) + offset, y, kind=kind), {"s": offset, "exp": math.exp}
    exec("\n".join(formula(calibrator)), known)
    assert known["p"] == pytest.approx(calibrator.predict(offset), abs=1e-4)


def test_the_formula_says_what_becomes_of_0_and_1():
    p, y = binary()
    assert "a probability under 0.01, or within 0.01 of 1, is first moved" in formula(fit(p.round(2), y))[-1]


def test_a_knot_that_does_not_bend_is_not_counted():
    assert curve((Piecewise.sloping(np.arange(4.0), 0, np.array([0.3, 0.3, 0.7, 0.7, 0.7])), Sigmoid()))[1] == {
        "bends": 1
    }
