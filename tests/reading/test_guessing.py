"""A guess is right or it is a question, and the flags in a question lead to the right reading."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit, softmax
from sklearn.metrics import roc_auc_score

from tests.made import binary, multiclass, raw_metrics, table, text_file
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.reading.asking.preview import preview
from tui_calib.reading.guessing.claims import claimed_lift
from tui_calib.reading.guessing.evidence import signal

ROWS = 600
RNG = np.random.default_rng(7)
P, Y = binary(ROWS, stretch=1.0)
Q, T = binary(ROWS, seed=1, stretch=1.0)
CUT, TOP = (P > 0.5) * 1, np.maximum(P, 1 - P)
COIN, NOISE = RNG.integers(0, 2, ROWS), RNG.random(ROWS)
LOGITS, CLASS = multiclass(ROWS, 3)
SHARES = softmax(LOGITS, axis=1)
BEST, BEST_SHARE = SHARES.argmax(axis=1), SHARES.max(axis=1)
IRIS = np.array(["Iris-setosa", "Iris-versicolor", "Iris-virginica"])
WEKA = np.array(["1:setosa", "2:versicolor", "3:virginica"])

BINARY = np.mean((P - Y) ** 2)
TOP_OF_TWO = np.mean((TOP - (CUT == Y)) ** 2)
TOP_OF_THREE = np.mean((BEST_SHARE - (BEST == CLASS)) ** 2)
THREE = np.mean(((SHARES - np.eye(3)[CLASS]) ** 2).sum(axis=1))


def named(values, no="no", yes="yes"):
    return np.where(values, yes, no)


def per_class(pattern, names=IRIS):
    return {pattern.format(name): SHARES[:, k] for k, name in enumerate(names)}


def weka(truth, said, share):
    marks = named(truth == said, "+", "")
    return {"inst#": np.arange(ROWS) % 60 + 1, "actual": truth, "predicted": said, "error": marks, "prediction": share}


JUICE, SAID_JUICE = named(Y, "CH", "MM"), named(CUT, "CH", "MM")
MOOD = named(CUT, "NEGATIVE", "POSITIVE")
NEAR_CUT = (np.where(COIN, 0.45, 0.55) < P) * 1
NOISY_CUT = (P + 0.15 * (NOISE - 0.5) > 0.5) * 1
RARE = RNG.beta(0.4, 15, ROWS)
DIED, ICU = ((RNG.random(ROWS) < times * RARE) * 1 for times in (1, 8))
OPENS = {
    **{
        f"transformers, {no}": ({"label": named(CUT, no, "toxic"), "score": TOP, "is_toxic": Y}, TOP_OF_TWO)
        for no in ("non-toxic", "not_toxic", "No toxic", "nontoxic")
    },
    "transformers, any name": ({"label": MOOD, "score": TOP, "human": Y}, TOP_OF_TWO),
    "a negation": ({"score": P, "label": named(Y, "not spam", "spam")}, BINARY),
    "a negation's score": ({"p_not_spam": P, "label": named(Y, "spam", "not_spam")}, BINARY),
    "a negated feature": ({"score": P, "died": Y, "habit": named(COIN, "non-smoker", "smoker")}, BINARY),
    "tidymodels": ({".pred_class": named(CUT), ".pred_yes": P, ".pred_no": 1 - P, "churn": named(Y)}, BINARY),
    "tidymodels, 3": ({".pred_class": IRIS[BEST], **per_class(".pred_{}"), "Species": IRIS[CLASS]}, THREE),
    "pycaret 2": ({"sale": COIN, "Purchase": JUICE, "Label": SAID_JUICE, "Score": TOP}, TOP_OF_TWO),
    "pycaret 2, 0/1": ({"Purchase": Y, "sale": COIN, "Label": CUT, "Score": TOP}, TOP_OF_TWO),
    "pycaret 2, 3": ({"x": NOISE, "species": IRIS[CLASS], "Label": IRIS[BEST], "Score": BEST_SHARE}, TOP_OF_THREE),
    "pycaret 3": ({"sale": COIN, "buy": JUICE, "prediction_label": SAID_JUICE, "prediction_score": TOP}, TOP_OF_TWO),
    "pycaret 3, 3": ({"kind": CLASS, "prediction_label": BEST, "prediction_score": BEST_SHARE}, TOP_OF_THREE),
    "pycaret 3, raw": ({"kind": CLASS, "prediction_label": BEST, **per_class("prediction_score_{}", "012")}, THREE),
    "never predicted": (
        {"fraud": Y, "prediction_label": 0 * Y, "prediction_score": 1 - P / 2},
        np.mean((P / 2 - Y) ** 2),
    ),
    "azure": ({"churn": Y, "Scored Labels": CUT, "Scored Probabilities": P}, BINARY),
    "azure studio, 3": (
        {"Class": IRIS[CLASS], **per_class('Scored Probabilities for Class "{}"'), "Scored Labels": IRIS[BEST]},
        THREE,
    ),
    "azure designer, 3": ({"kind": CLASS, **per_class("Scored Probabilities_{}", "012"), "Scored Labels": BEST}, THREE),
    "h2o": ({"predict": (P > 0.3) * 1, "p0": 1 - P, "p1": P, "CAPSULE": Y}, BINARY),
    "h2o, booleans": ({"predict": P > 0.3, "False": 1 - P, "True": P, "late": Y == 1}, BINARY),
    "h2o, 3": ({"predict": IRIS[BEST], **per_class("{}"), "class": IRIS[CLASS]}, THREE),
    "weka": (weka(WEKA[Y], WEKA[CUT], TOP), TOP_OF_TWO),
    "weka, 3": (weka(WEKA[CLASS], WEKA[BEST], BEST_SHARE), TOP_OF_THREE),
    "transformers": ({"label": MOOD, "score": TOP, "gold": named(Y, "NEGATIVE", "POSITIVE")}, TOP_OF_TWO),
    "transformers, 0/1": ({"label": MOOD, "score": TOP, "gold": Y}, TOP_OF_TWO),
    "transformers, 3": ({"label": [f"LABEL_{k}" for k in BEST], "score": BEST_SHARE, "gold": CLASS}, TOP_OF_THREE),
    "a run's settings": ({"temperature": 0 * P + 0.7, "top_p": 0 * P + 0.95, "sure": P, "label": Y}, BINARY),
    "free answers": (
        {"answer": np.arange(ROWS), "target": [f"a{k}" for k in range(ROWS)], "confidence": P, "is_correct": Y},
        BINARY,
    ),
    "a grader that agrees": (
        {"pred": IRIS[BEST], "target": IRIS[CLASS], "confidence": BEST_SHARE, "is_correct": BEST == CLASS},
        TOP_OF_THREE,
    ),
    "one-hot labels too": (
        {**per_class("p_{}"), **{f"y_{name}": IRIS[CLASS] == name for name in IRIS}, "kind": IRIS[CLASS]},
        THREE,
    ),
    "a decision": ({"risk": P, "churn": Y, "approved": 1 - CUT}, BINARY),
    "a decision named label": ({"score": P, "label": CUT, "actual": Y}, BINARY),
    "its own outcome": ({"p_churn": P, "churn": Y, "default": T}, BINARY),
    "right or wrong": ({"pred": CUT, "confidence": TOP, "correct": (CUT == Y) * 1}, TOP_OF_TWO),
    "a flawless model": ({"score": P, "label": CUT, "sex": COIN}, np.mean((P - CUT) ** 2)),
    "a weak model": ({"score": NOISE, "label": Y, "age": (40 + 9 * logit(P)).round()}, np.mean((NOISE - Y) ** 2)),
    "high scores": ({"score": 0.5 + P / 2, "label": Y, "smoker": (P > NOISE) * 1}, np.mean((0.5 + P / 2 - Y) ** 2)),
}
ASKS = {
    "a threshold per segment": ({"score": P, "label": NEAR_CUT, "fraud": Y}, BINARY),
    "a noisy decision": ({"score": P, "fraud": Y, "label": NOISY_CUT, "mobile": COIN}, BINARY),
    "a rare event": ({"risk": RARE, "died": DIED, "icu": ICU}, np.mean((RARE - DIED) ** 2)),
    "sex": ({"risk": P, "died": named(Y, "Alive", "Dead"), "sex": COIN}, BINARY),
    "a feature": ({"utilization": NOISE, "output": logit(P), "label": Y}, BINARY),
    "a feature with an outcome's name": ({"churn": Y, "default": COIN, "prob": P}, BINARY),
    "a decision named label": ({"churn": Y, "label": CUT, "score": P}, BINARY),
    "two pairs": ({"p_a": P, "y_a": Y, "p_b": Q, "y_b": T}, BINARY),
    "two pairs, one with a telling name": ({"p_churn": P, "churn": Y, "p_default": Q, "default": T}, BINARY),
    "a plain pair and another": ({"score": P, "label": Y, "late_prob": Q, "late": T}, BINARY),
    "a label's name": ({"score": P, "label_printed": COIN, "returned": Y}, BINARY),
    "two labels' names": ({"score": P, "label_printed": COIN, "target_group": T, "returned": Y}, BINARY),
    "a grader": ({"pred": IRIS[BEST], "target": IRIS[CLASS], "confidence": P, "is_correct": Y}, BINARY),
    "ranks in columns": (
        {f"top{k}_prob": np.sort(SHARES)[:, -k] for k in (1, 2, 3)} | {"top1_class": BEST, "label": CLASS},
        TOP_OF_THREE,
    ),
    "a lone log-probability": ({"output": logit(P / 2), "label": Y}, np.mean((P / 2 - Y) ** 2)),
    "the commoner label is the event": (
        {"score": P**0.3, "label": named(Y | COIN, "didn't", "won't")},
        np.mean((P**0.3 - (Y | COIN)) ** 2),
    ),
    "pycaret 2, raw": ({"Purchase": JUICE, "Label": SAID_JUICE, "Score_CH": 1 - P, "Score_MM": P}, BINARY),
    "pycaret 2, raw, 3": ({"species": IRIS[CLASS], "Label": IRIS[BEST], **per_class("Score_{}")}, THREE),
    "pycaret 3, flags": ({"churn": Y, "male": COIN, "prediction_label": CUT, "prediction_score": TOP}, TOP_OF_TWO),
    "azure": (
        {"male": COIN, "pay": named(Y, "<=50K", ">50K"), "Scored Labels": named(CUT, "<=50K", ">50K")}
        | {"Scored Probabilities": P},
        BINARY,
    ),
    "h2o, other names": ({"p0": 1 - P, "p1": P, "label": named(Y)}, BINARY),
    "h2o, other names, 3": ({**per_class("p{}", "012"), "label": IRIS[::-1][CLASS]}, THREE),
}


@pytest.mark.parametrize("name", OPENS)
def test_opens_with_no_flag(report, name):
    columns, brier = OPENS[name]
    document = report(table(columns))
    assert raw_metrics(document)["brier"] == pytest.approx(brier)
    assert [warning for warning in document["warnings"] if "--" in warning] == []


@pytest.mark.parametrize("name", ASKS)
def test_following_the_question_gives_the_right_reading(answered, name):
    columns, brier = ASKS[name]
    assert raw_metrics(answered(table(columns)))["brier"] == pytest.approx(brier)


@pytest.mark.parametrize("flags", ["--label gold", "--score score", "--label gold --score score"])
@pytest.mark.parametrize("said", ["label", "pred", "answer"])
def test_confidence_is_recognised_beside_flags(report, said, flags):
    document = report(table({said: CUT, "score": TOP, "gold": Y}), *flags.split())
    assert raw_metrics(document)["brier"] == pytest.approx(TOP_OF_TWO)

    assert raw_metrics(document)["auc"] == pytest.approx(roc_auc_score(CUT == Y, TOP))


def test_a_named_score_goes_with_its_own_outcome(report):
    file = table({"prob1": P, "prob1_outcome": Y, "probtie": Q, "probtie_outcome": T})
    assert raw_metrics(report(file, "--score", "prob1"))["brier"] == pytest.approx(BINARY)
    assert raw_metrics(report(file, "--score", "probtie"))["brier"] == pytest.approx(np.mean((Q - T) ** 2))


@pytest.mark.parametrize(
    ("columns", "flags", "advice"),
    [
        ({"risk": P, "churn": Y, "approved": CUT}, "--label approved", "--label churn"),
        ({"score": P, "label": NEAR_CUT, "fraud": Y}, "--label label", "--label fraud"),
        ({"risk": P, "churn": Y, "sex": COIN}, "--label sex", "--label churn"),
        ({"p_a": P, "y_a": Y, "y_b": T}, "--score p_a --label y_b", "--label y_a"),
        ({"use": NOISE, "output": logit(P), "label": Y}, "--score use", "--score output"),
        ({"y": Y, "pred": CUT, "score": TOP}, "--score score --positive 1", "--predicted pred"),
        ({"y": Y, "pred": CUT, "score": P}, "--predicted pred", "leave out --predicted"),
    ],
)
def test_flags_win_with_a_warning(report, columns, flags, advice):
    assert any(advice in warning for warning in report(table(columns), *flags.split())["warnings"])


@pytest.mark.parametrize("cell", ["[{},{}]", '{{"type":1,"values":[{},{}]}}'])
def test_sparks_vectors_are_read(report, cell):
    vectors = [cell.format(1 - p, p) for p in P]
    columns = {"x": NOISE, "label": Y * 1.0, "rawPrediction": vectors, "probability": vectors, "prediction": CUT * 1.0}
    assert report(table(columns))["models"][0]["name"] == "probability[1]"


def test_wekas_stars_are_named(refusal):
    text = (
        "inst#,actual,predicted,error,distribution,\n1,1:a,1:a,,*0.9,0.1\n2,1:a,2:b,+,0.3,*0.7\n3,2:b,2:b,,0.2,*0.8\n"
    )
    assert "Remove the stars" in refusal("report", text_file(text))


@pytest.mark.parametrize("key", ["Purchase", "Label", "Score"])
def test_the_order_of_a_long_file_does_not_decide(report, key):
    p, y = binary(9000)
    columns = {"Purchase": y, "Label": (p > 0.5) * 1, "Score": np.maximum(p, 1 - p)}
    order = np.argsort(columns[key], kind="stable")
    document = report(table({name: values[order] for name, values in columns.items()}))
    assert document["models"][0]["base_rate"] == pytest.approx(np.mean(y == (p > 0.5)))


@pytest.mark.parametrize("seed", range(5))
def test_features_do_not_turn_high_scores_into_confidences(report, seed):
    rng = np.random.default_rng(seed)
    features = {f"f{k}": np.where(rng.random(ROWS) < k / 60, Y, rng.random(ROWS) < 0.8) for k in range(20)}
    document = report(table(features | {"score": 0.5 + P / 2, "label": Y}))
    assert document["models"][0]["base_rate"] == pytest.approx(Y.mean())


def test_a_rare_event_is_not_unseated_by_a_feature(report):
    default = (np.arange(ROWS) % 200 == 0) * 1
    assert report(table({"pd": P / 50, "default": default, "owner": Y}))["models"][0]["base_rate"] == default.mean()


def test_a_rating_is_no_percentage_but_a_rare_risk_is(report):
    assert report(table({"confidence": np.ceil(10 * P), "correct": Y}))["models"][0]["kind"] == "score"
    assert report(table({"probability": 10 * P, "label": Y}))["models"][0]["kind"] == "score"
    assert report(table({"pd": 10 * P, "label": (NOISE < P / 10) * 1}))["models"][0]["kind"] == "percent"


def test_the_picker_fills_in_no_doubtful_guess():
    columns, reading = preview(Source(Path(table(ASKS["sex"][0]))), Reading())
    assert (reading.score, reading.label) == (("risk",), None)
    assert [column.hint for column in columns] == ["score", "label", "label"]


@pytest.mark.parametrize("agreement", [0.0, 0.3, 0.5, 0.7])
def test_an_underconfident_model_is_not_unseated_by_a_feature(report, agreement):
    feature = np.where(np.random.default_rng(3).random(ROWS) < agreement, NOISY_CUT, COIN)
    document = report(table({"score": P, "label": NOISY_CUT, "mobile": feature}))
    assert raw_metrics(document)["brier"] == pytest.approx(np.mean((P - NOISY_CUT) ** 2))
    assert not any("--label" in warning for warning in document["warnings"])


def test_a_true_class_of_0_and_1_may_be_named(report):
    file = table(OPENS["transformers, non-toxic"][0])
    assert raw_metrics(report(file, "--label", "is_toxic"))["brier"] == pytest.approx(TOP_OF_TWO)


@pytest.mark.parametrize("classes", [("NEGATIVE", "POSITIVE"), ("non-toxic", "toxic"), ("ham", "spam")])
@pytest.mark.parametrize("cut", [0.35, 0.5, 0.65])
def test_predictions_alone_need_the_true_class(cli, classes, cut):
    p = P ** (np.log(0.5) / np.log(cut))
    file = table({"label": named(p > 0.5, *classes), "score": np.maximum(p, 1 - p)})
    for flags in ([], ["--positive", classes[0]], ["--positive", classes[1]]):
        ran = cli("report", file, "--holdout", "0", "--no-intervals", "--json", *flags)
        assert "needs a column with the true class" in ran.out + ran.err
        assert "--" not in ran.err


def test_the_claimed_auc_is_that_of_labels_drawn_from_the_scores():
    p = P.round(1)
    expected = roc_auc_score(np.repeat([1, 0], ROWS), np.tile(p, 2), sample_weight=np.r_[p, 1 - p])
    assert claimed_lift(p) + 0.5 == pytest.approx(expected)


def test_the_signal_is_the_auc():
    assert signal(P.round(1), Y == 1).lift + 0.5 == pytest.approx(roc_auc_score(Y, P.round(1)))


def test_a_filter_that_keeps_low_percentages_does_not_make_them_probabilities(report):
    rng = np.random.default_rng(0)
    risk = np.concatenate([rng.uniform(0.1, 0.95, 3000), rng.uniform(2, 40, 3000)])
    columns, low = {"risk": risk, "tier": ["low"] * 3000 + ["high"] * 3000}, ("--where", "tier = 'low'")
    found = report(table(columns | {"label": 1 * (rng.random(6000) < risk / 100)}), *low)
    assert found["models"][0]["kind"] == "percent"
    found = report(table(columns | {"label": 1 * (rng.random(6000) < np.where(risk < 1, risk, risk / 100))}), *low)
    assert found["models"][0]["kind"] == "probability"
    assert "--kind percent" in str(found["warnings"])


@pytest.mark.parametrize("cut", [0.02, 0.1, 0.3, 0.7, 0.9])
@pytest.mark.parametrize("rarity", [1, 0.45])
@pytest.mark.parametrize("names", [(0, 1), ("CH", "MM")])
def test_a_confidence_under_any_threshold_is_one(answered, cut, rarity, names):
    p, y = binary(3000, stretch=1.0)
    p, y = (rarity * p).round(4), y * (np.random.default_rng(1).random(3000) < rarity)
    score = np.where(p >= cut, p, 1 - p).round(4)
    file = table({"target": named(y, *names), "prediction_label": named(p >= cut, *names), "prediction_score": score})
    assert raw_metrics(answered(file, asks=False))["brier"] == pytest.approx(np.mean((p - y) ** 2))


@pytest.mark.parametrize("low", [0, 0.3, 0.45])
@pytest.mark.parametrize("cut", [0.55, 0.7])
def test_a_probability_beside_its_cut_is_no_confidence(report, low, cut):
    p = low + (1 - low) * P
    found = report(table({"target": Y, "prediction": (p > cut) * 1, "score": p}))
    assert not found["models"][0]["top_label"]


@pytest.mark.parametrize(
    "columns", [{"pred": BEST, "label": CLASS}, {"correct": BEST == CLASS}, {"is_correct": named(BEST == CLASS)}]
)
def test_a_top_label_models_accuracy_is_its_share_of_right_answers(cli, columns):
    methods = cli("report", table(columns | {"confidence": BEST_SHARE}), "--folds", 2, "--json").json["models"][0][
        "methods"
    ]
    right = np.mean(BEST == CLASS)
    assert [each["metrics"]["accuracy"] for each in methods.values()] == pytest.approx([right] * len(methods))
    low, high = methods["raw"]["intervals"]["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(right * (1 - right) / ROWS), rel=0.15)


def test_a_calibrator_says_whether_right_answers_are_its_event(cli):
    file = table({"confidence": BEST_SHARE, "correct": BEST == CLASS})
    for flags in ([], ["--positive", "True"]):
        assert cli("fit", file, "--method", "platt", *flags, "-o", "m.json").status == 0
        assert cli("check", file, "--calibrator", "m.json", "--max-ece", 0.2).status == 0


def test_a_probability_that_never_reaches_its_threshold_is_no_confidence(report):
    p = RNG.beta(4, 3, ROWS)
    assert not report(table({"probability": p, "prediction": 0 * Y, "label": (p > NOISE) * 1}))["models"][0][
        "top_label"
    ]


def test_features_that_are_named_alike_are_no_second_pair(report):
    found = report(table({"y_prob": P, "y_true": Y, "credit_score": 300 + 500 * NOISE, "credit": COIN}))
    assert raw_metrics(found)["brier"] == pytest.approx(BINARY)
