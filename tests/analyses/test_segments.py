"""Finding faulty segments: what is reported, what is not, and that each condition keeps its rows."""

import json

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom, chi2_contingency

from tests.made import table
from tui_calib.analyses.segments import find_segments
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import Categories, Numbers
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.shifts import ShiftTest
from tui_calib.options.settings import Settings
from tui_calib.study.split import splits
from tui_calib.study.stages import run

MODEL = Model("p", "probability", ("p",), ("0", "1"))
QUICK = ("--score", "p", "--label", "y", "--methods", "platt", "--no-intervals", "--metrics", "brier")
PLANTED = "country = 'C' and channel = 'app'"


def drawn(shift=lambda country, channel, amount: 0, rows=12_000, seed=0):
    rng = np.random.default_rng(seed)
    country, channel = rng.choice(list("ABCDEF"), rows), rng.choice(["app", "web", "store"], rows)
    amount, z = rng.integers(0, 100, rows), rng.normal(-1.3, 1, rows)
    y = rng.random(rows) < expit(z + shift(country, channel, amount))
    return {"country": country, "channel": channel, "amount": amount, "p": expit(z).round(5), "y": y.astype(int)}


def planted(country, channel, _amount):
    return 1.4 * ((country == "C") & (channel == "app"))


def searched(columns, settings=None, **more):
    def feature(values):
        if values.dtype.kind != "U":
            return Numbers(values.astype(float))
        names, codes = np.unique(values, return_inverse=True)
        return Categories(tuple(map(str, names)), codes)

    features = {name: feature(values) for name, values in columns.items() if name not in ("p", "y")}
    rows = Predictions(MODEL, columns["p"], columns["y"].astype(np.int8), features=features, **more)
    settings = Settings(**{"methods": ("platt",), "metrics": ("brier",), "no_intervals": True, **(settings or {})})
    return find_segments(run(splits(Dataset((rows,)), settings)[0]))


def wheres(segments):
    return [each.where for each in segments.found]


@pytest.mark.parametrize("settings", [{}, {"holdout": 0}, {"holdout": 1}, {"folds": 2}, {"prevalence": 0.02}])
def test_a_planted_segment_is_found_alone(settings):
    assert wheres(searched(drawn(planted), settings)) == [PLANTED]


def test_a_large_segment_has_no_echo_and_the_worst_comes_first():
    found = searched(drawn(lambda country, _, amount: 1.5 * (amount <= 30) - 1.0 * (country == "A"), rows=30_000))
    assert wheres(found) == ["amount <= 30", "country = 'A'"]


def test_a_column_that_only_follows_the_score_is_no_segment():
    columns = drawn(rows=30_000)
    z = logit(columns["p"])
    columns |= {"amount": z.round(1), "p": expit(np.sinh(z + 1.3) - 1.3)}
    assert wheres(searched(columns)) == []


def test_groups_that_share_an_effect_are_not_many_rows():
    rng, groups = np.random.default_rng(1), np.repeat(np.arange(60), 200)
    effect = rng.normal(0, 1, 60)[groups]
    columns = drawn(lambda *_: effect) | {"amount": rng.integers(0, 100, 60)[groups]}
    assert wheres(searched(columns))
    assert not wheres(searched(columns, groups=groups))


def test_more_rows_leave_less_to_miss_and_a_few_rule_out_nothing():
    small, large = (searched(drawn(rows=rows)).missable for rows in (4000, 16_000))
    assert small.observed - small.predicted == pytest.approx(2 * (large.observed - large.predicted), rel=0.1)
    assert searched(drawn(rows=60)).missable is None


def test_at_one_score_the_statistic_is_pearsons_and_counts_are_repeated_rows():
    counts, labels, inside = np.array([300, 100, 2000, 500]), np.array([0, 1, 0, 1]), np.arange(4) < 2
    counted = ShiftTest(Predictions(MODEL, np.full(4, 0.3), labels, counts=counts)).statistic(inside)
    repeated = ShiftTest(Predictions(MODEL, np.full(2900, 0.3), labels.repeat(counts))).statistic(inside.repeat(counts))
    assert counted[0] ** 2 == pytest.approx(chi2_contingency(counts.reshape(2, 2), correction=False)[0], rel=1e-3)
    assert counted == pytest.approx(repeated)


def test_few_events_get_the_binomial_tail_and_not_the_normal():
    rows = Predictions(MODEL, np.full(4, 0.002), np.array([0, 1, 0, 1]), counts=np.array([495, 5, 998_000, 2000]))
    p_value = ShiftTest(rows).statistic(np.arange(4) < 2)[1]
    assert binom.sf(5, 500, 0.002) < p_value / 2 < binom.sf(4, 500, 0.002)


def test_the_report_and_its_condition_agree_with_the_file(cli):
    columns = drawn(planted)
    table(columns, "a.csv")
    (found,) = json.loads(cli("report", "a.csv", *QUICK, "--segments", "all", "--json").out)["models"][0]["segments"][
        "found"
    ]
    inside = planted(columns["country"], columns["channel"], 0) > 0
    assert (found["where"], found["rows"]) == (PLANTED, inside.sum())
    assert found["observed"] == pytest.approx(columns["y"][inside].mean(), abs=0.05)
    narrowed = json.loads(cli("report", "a.csv", *QUICK, "--where", found["where"], "--json").out)
    assert narrowed["models"][0]["rows"] == found["rows"]


def test_nothing_found_says_what_could_have_been_missed(cli):
    table(drawn(rows=4000), "a.csv")
    assert "could have been missed" in " ".join(cli("report", "a.csv", *QUICK, "--segments", "all").out.split())


def test_a_top_label_model_is_searched_and_many_classes_are_refused(cli):
    columns = drawn(planted)
    table(columns | {"guess": ["a"] * 12_000, "y": np.where(columns["y"], "a", "b")}, "a.csv")
    assert PLANTED in cli("report", "a.csv", *QUICK, "--predicted", "guess", "--segments", "all").out
    table({"a": [0.5] * 30, "b": [0.3] * 30, "c": [0.2] * 30, "y": list("abc") * 10, "x": range(30)}, "b.csv")
    refused = cli("report", "b.csv", "--classes", "a,b,c", "--label", "y", "--segments", "x")
    assert refused.status == 2
    assert "needs a binary model" in refused.err


def test_the_rules_are_shown_in_every_medium(cli, tmp_path):
    table(drawn(planted), "a.csv")
    given = ("report", "a.csv", "--methods", "segments", "--no-intervals", "--segments", "country,channel")
    model = json.loads(cli(*given, "--json").out)["models"][0]
    assert model["segments"]["found"][0]["where"] == PLANTED
    assert model["methods"]["segments"]["rules"][0] == {"where": PLANTED, "shift": pytest.approx(1.3, abs=0.4)}
    assert "odds times" in cli(*given, "--html", tmp_path / "a.html").out
    assert "odds times" in (tmp_path / "a.html").read_text()
