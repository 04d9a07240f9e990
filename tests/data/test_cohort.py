"""Under censoring, each bin, band and grade has its own Kaplan-Meier or Aalen-Johansen estimate."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import CensoredData, ecdf

from tests.made import followed, raw_metrics, table
from tui_calib.data import censoring
from tui_calib.data.cohort import Cohort, nearest_known
from tui_calib.data.follow_up import FollowUp

FOLLOWED = ("--follow-up", "years", "--horizon", 5, "--positive", 1)


def cohort_of(times, status, scores=None, weights=None):
    times, status, ones = np.asarray(times, float), np.asarray(status), np.ones(len(times))
    events, follow_up = (status == 1) & (times <= 5), FollowUp(times, status == 0, 5.0)
    return Cohort(ones if scores is None else scores, events, follow_up, ones if weights is None else weights, ones)


def kaplan_meier(times, status):
    return ecdf(CensoredData.right_censored(times, status == 0)).sf


def aalen_johansen(times, status):
    free, risk = 1.0, 0.0
    for time in np.unique(times[times <= 5]):
        now, at_risk = status[times == time], np.count_nonzero(times >= time)
        risk, free = risk + free * np.sum(now == 1) / at_risk, free * (1 - np.sum(now > 0) / at_risk)
    return risk


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_the_variance_is_greenwoods_with_tied_times():
    _, times, status = followed(400, other=1e-9)
    times = np.ceil(times * 2) / 2
    risk, worth = (cohort := cohort_of(times, status)).risk(cohort)
    curve = kaplan_meier(times, status)
    half = curve.confidence_interval().high.evaluate(5) - curve.evaluate(5)
    assert (risk, 1.959964 * np.sqrt(risk * (1 - risk) / worth)) == pytest.approx((1 - curve.evaluate(5), half))


def test_with_weights_and_competing_events_the_variance_is_that_of_many_samples():
    found = []
    for seed in range(600):
        _, times, status = followed(300, seed, other=0.1)
        cohort = cohort_of(times, status, weights=np.random.default_rng([1, seed]).lognormal(0, 0.5, 300))
        risk, worth = cohort.risk(cohort)
        found.append((risk, risk * (1 - risk) / worth))
    risks, variances = np.transpose(found)
    assert variances.mean() == pytest.approx(risks.var(), rel=0.15)


def test_a_range_that_ends_early_goes_on_as_its_neighbours_do():
    own = cohort_of([1, 2], [1, 0])
    among = cohort_of([1, 2, 3, 9, 9, 9, 9], [1, 0, 1, 0, 0, 0, 0], np.array([1, 1, 1, 1, 1, 1, 0.5]))
    assert own.risk(among)[0] == pytest.approx(0.5 + 0.5 / 4)
    assert cohort_of([1, 9, 9], [0, 0, 0]).risk(among) == pytest.approx((0, 2))


def test_tied_rows_share_the_censored_ones_by_their_copies():
    hosts = nearest_known(np.zeros(402), np.arange(402) < 2, np.append([3.0], np.ones(401)))
    assert np.bincount(hosts[2:]) == pytest.approx([300, 100], abs=3)


@pytest.mark.parametrize("split", ["--holdout 0", "--folds 3", "--split side", "--split side --by shop"])
def test_what_is_shown_for_a_range_is_its_own_estimate(cli, split):
    risk, times, status = followed(1200, dropout=0)
    risk, side = risk.round(3), np.arange(1200) % 2
    columns = {"risk": risk, "years": times, "status": status, "shop": np.arange(1200) % 3}
    columns |= {"side": np.array(["calibration", "test"])[side]} if "side" in split else {}
    flags = f"{split} --methods raw --grades A=0.2,B=0.3,C --bins 5"
    found = cli("report", table(columns), *FOLLOWED, *flags.split(), "--json").json
    model, tested = found["models"][0], side >= ("side" in split)
    assert (found["data"]["rows"], model["test_rows"]) == (1200, tested.sum())
    assert raw_metrics(found)["oe_ratio"] == pytest.approx(
        aalen_johansen(times[tested], status[tested]) / risk[tested].mean(), abs=0.02
    )
    for each in (*model["bands"]["bands"], *model["grades"]["grades"], *model["methods"]["raw"]["bins"]):
        inside = tested & (risk > (each["above"] or 0)) & (risk <= (each["up_to"] or 1))
        assert (each["rows"], each["predicted"]) == pytest.approx((inside.sum(), risk[inside].mean()))
        assert each["observed"] >= np.mean((status[inside] == 1) & (times[inside] <= 5)) - 1e-12
        if times[inside].max() >= 5:
            assert each["observed"] == pytest.approx(aalen_johansen(times[inside], status[inside]))


def test_a_holdout_shares_out_every_censored_row_whatever_the_order_and_the_ties(cli):
    risk, times, status = followed(20_000)
    order = np.lexsort((times, status))
    file = table({"risk": risk.round(1).clip(0.05, 0.95)[order], "years": times[order], "status": status[order]})
    model = cli("report", file, *FOLLOWED, "--methods", "platt", "--json").json["models"][0]
    assert model["calibration_rows"] + model["test_rows"] == 20_000
    assert sum(each["rows"] for each in model["bands"]["bands"]) == model["test_rows"] == pytest.approx(10_000, abs=150)
    assert model["methods"]["platt"]["metrics"]["ece"] < 0.02


def test_saved_grades_have_the_estimates_that_a_check_of_the_same_rows_finds(cli, tmp_path):
    risk, times, status = followed(700)
    file, saved = table({"risk": risk, "years": times, "status": status}), tmp_path / "saved.json"
    cli("fit", file, *FOLLOWED, "--method", "platt", "--grades", "A=0.2,B=0.3,C", "-o", saved)
    for each in cli("check", file, "--calibrator", saved, "--json").json["grades"]["grades"]:
        assert each["at_fit"] == pytest.approx({name: each[name] for name in ("share", "predicted", "observed")})


def test_one_stratum_gives_the_figures_of_riskregression(cli, monkeypatch):
    """From R's `Score(list(risk_5y), Hist(years, status) ~ 1, times = 5, cause = 1)` and `survfit` in each band."""
    monkeypatch.setattr(censoring, "_MOST_STRATA", 1)
    file = Path(__file__).parents[2] / "sample_data" / "follow_up.csv"
    found = cli("report", file, *FOLLOWED, "--holdout", 0, "--bands", "0.2,0.4,0.7", "--json").json
    assert [raw_metrics(found)[name] for name in ("auc", "brier")] == pytest.approx([0.741548388268, 0.181386559928])
    assert [each["observed"] for each in found["models"][0]["bands"]["bands"]] == pytest.approx(
        [0.14927797, 0.30587993, 0.38498090, 0.73431748]
    )


def own_estimates(found, risk, times, status, among=True):
    """For each band, bin or grade: its rows and rate, and what they should be."""
    for each in found:
        inside = among & (risk > (each["above"] or 0)) & (risk <= (each["up_to"] or 1))
        yield (each["rows"], each["observed"]), (inside.sum(), aalen_johansen(times[inside], status[inside]))


@pytest.mark.parametrize("flags", ["--by clinic", "--by shop --time month", "--group clinic"])
def test_a_part_with_no_known_outcome_keeps_its_censored_rows(cli, flags):
    risk, times, status = followed(3000, dropout=0)
    at = np.arange(3000)
    columns = {"clinic": np.where(at < 1000, 0, at // 2), "shop": at % 97, "month": 202401 + at % 12}
    columns = {name: each for name, each in columns.items() if name in flags}
    file = table({"risk": risk, "years": times, "status": status, **columns})
    model = cli("report", file, *FOLLOWED, *flags.split(), "--holdout", 0, "--bands", 0.3, "--json").json["models"][0]
    for found, expected in own_estimates(model["bands"]["bands"], risk, times, status):
        assert found == pytest.approx(expected)
    if "shop" in flags:
        listed = [each for each in model["subgroups"]["groups"] if each["name"].isdigit()]
        assert [each["rows"] for each in listed] == [np.sum(columns["shop"] == int(each["name"])) for each in listed]


def test_a_group_takes_its_own_censored_rows_to_its_side(cli):
    risk, times, status = followed(2550, dropout=0)
    centre = np.repeat(np.arange(8), 10 * 2 ** np.arange(8))
    file = table({"risk": risk, "years": times, "status": status, "centre": centre})
    model = cli("report", file, *FOLLOWED, "--group", "centre", "--methods", "raw", "--json").json["models"][0]
    # The centres' sizes are powers of two, so their sum says which they are.
    tested = (model["test_rows"] // 10 >> centre) % 2 == 1
    for found, expected in own_estimates(model["bands"]["bands"], risk, times, status, tested):
        assert found[0] == expected[0]


def test_rules_and_segments_count_the_censored_rows_by_their_own_columns(cli):
    risk, times, status = followed(8000, dropout=0)
    region = np.array(["n", "s"])[np.arange(8000) % 2]
    file = table({"risk": risk * np.where(region == "n", 0.5, 1), "years": times, "status": status, "region": region})
    flags = (*FOLLOWED, "--segments", "region", "--grades", "A=0.2,B")
    model = cli("report", file, *flags, "--json").json["models"][0]
    assert model["grades"]["method"] == "segments"
    assert sum(each["rows"] for each in model["grades"]["grades"]) == model["test_rows"]
    assert {each["rows"] for each in model["segments"]["found"]} == {4000}


def test_a_range_of_censored_rows_alone_is_shown_and_claims_nothing(cli):
    risk, times, status = followed(2000, dropout=0)
    risk = np.where((status == 0) & (times < 0.5), 0.95, risk.clip(0, 0.85))
    file = table({"risk": risk, "years": times, "status": status})
    model = cli("report", file, *FOLLOWED, "--holdout", 0, "--bands", 0.9, "--json").json["models"][0]
    top = model["bands"]["bands"][-1]
    assert (top["rows"], top["events"], top["disagrees"]) == (np.sum(risk > 0.9), 0, False)
    assert top["observed_high"] - top["observed_low"] > 0.75
    assert sum(each["rows"] for each in model["methods"]["raw"]["bins"]) == 2000


def test_censored_rows_count_in_a_change_of_decisions_but_not_as_evidence(cli):
    risk, times, status = followed(2000)
    file = table({"risk": risk, "years": times, "status": status})
    fit = ("fit", file, *FOLLOWED, "--method", "platt", "-o", "m.json", "--top")
    assert "It acts on 20% of these rows" in cli(*fit, "20%").err
    assert "the decision of 800 rows (40%)" in cli(*fit, 0.6).err
    kept = (status != 1) | (np.cumsum((status == 1) & (times < 5)) <= 3)
    few = table({"risk": risk[kept], "years": times[kept], "status": status[kept]}, "few.csv")
    assert "and the batch has 3" in cli("check", few, "--calibrator", "m.json", "--min-recall", 0).out
    assert "with a known outcome" in (listed := cli("rows", file, *FOLLOWED).out) and "; happened" not in listed


def test_subgroups_that_are_followed_unlike_are_refused_beside_periods(refusal):
    risk, times, status = followed(6000, dropout=0)
    at = np.arange(6000)
    ends = np.where(at % 2, np.random.default_rng(1).exponential(3, 6000), 99)
    columns = {"risk": risk, "years": np.minimum(times, ends), "status": status * (times <= ends)}
    file = table(columns | {"site": at % 2, "month": 202401 + at // 1000})
    assert "ends sooner for some values of 'site'" in refusal(
        "report", file, *FOLLOWED, "--by", "site", "--time", "month"
    )
