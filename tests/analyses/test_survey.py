"""What the plain report notices in the other columns."""

import shlex
from pathlib import Path
from unittest.mock import patch

import duckdb
import numpy as np
import pytest
from scipy.special import expit

from tests.made import SAMPLES, scores_file, table
from tui_calib.reading.query.table import Table


def drawn(rows=6000, seed=0, centre=-1.2):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(centre, 1, rows), rng.choice(list("ABCDEF"), rows)


def with_outcomes(rng, z, shift=0.0):
    return {"score": expit(z).round(5), "label": (rng.logistic(size=len(z)) < z + shift) * 1}


def faulty(name="data.csv", **options):
    rng, z, region = drawn(**options)
    return table({"region": region} | with_outcomes(rng, z, 1.2 * (region == "C")), name)


@pytest.fixture
def notices(cli):
    def run(file, *flags):
        quick = ["--holdout", 0, "--metrics", "ece", "--json"]
        return cli("report", file, *(flags or ("--score", "score", "--label", "label")), *quick).json["notices"]

    return run


def test_a_segment_has_the_files_own_numbers_and_a_command_that_finds_it(cli):
    file = SAMPLES / "churn.csv"
    document = cli("report", file, "--methods", "platt", "--json").json
    (notice,) = document["notices"]
    query = f"SELECT count(*), avg(p_churn), avg(churned) FROM '{file}' WHERE {notice['where']}"
    ((rows, predicted, happened),) = duckdb.sql(query).fetchall()
    assert (
        f"({rows} rows), if this is known when you score: predicted {predicted:.0%}, happened {happened:.0%}"
        in notice["text"]
    )
    verdict = document["models"][0]["verdict"]["text"]
    assert verdict.startswith("Right on average, but not everywhere") and "Leave it as it is" not in verdict
    assert "segments" not in document["models"][0]["methods"]
    closer = cli(*shlex.split(notice["command"])[1:], "--no-intervals", "--json").json
    assert closer["models"][0]["segments"]["found"][0]["where"] == notice["where"]


DAYS = np.datetime64("2021-01-01") + np.arange(6000) * 1095 // 6000


@pytest.mark.parametrize(
    ("name", "times", "since"),
    [
        ("created", DAYS.astype(str), "2023-01"),
        ("d", [day.strftime("%d/%m/%Y") for day in DAYS.tolist()], "2023-01"),
        ("cohort", DAYS.astype("datetime64[M]").astype(str), "2023-01"),
        ("year", DAYS.astype("datetime64[Y]").astype(str), "2023"),
    ],
)
def test_a_change_is_noticed_in_any_plain_time(cli, notices, name, times, since):
    rng, z, _ = drawn()
    (notice,) = notices(table({name: times} | with_outcomes(rng, z, 1.0 * (np.arange(6000) >= 4000))))
    assert (notice["kind"], notice["text"].split(" on ")[0]) == ("drift", f"From {since}")
    assert "drift" in cli(*shlex.split(notice["command"])[1:], "--holdout", 0, "--json").json["models"][0]


def test_a_change_that_the_scores_follow_is_no_fault(notices):
    rng, z, _ = drawn()
    assert notices(table({"day": DAYS.astype(str)} | with_outcomes(rng, z + 1.5 * (np.arange(6000) > 4000)))) == []


MADE = {
    "was right": lambda rng, p, y: ("a", np.where((p > 0.4) == y, "yes", "no")),
    "some refunds": lambda rng, p, y: ("a", np.where(y & (rng.random(len(y)) < 0.2), rng.lognormal(3, 1, len(y)), 0)),
    "a reason": lambda rng, p, y: (
        "a",
        np.where(y & (rng.random(len(y)) < 0.3), rng.choice(list("pqrstu"), len(y)), ""),
    ),
    "an error": lambda rng, p, y: ("a", 100 * np.abs(y - p)),
    "a horizon": lambda rng, p, y: ("a", np.where(y, rng.uniform(0, 365, len(y)), rng.uniform(9, 700, len(y))).round()),
    "a time to event": lambda rng, p, y: ("waittime", rng.exponential(np.where(y, 300, 600)).round()),
    "its date": lambda rng, p, y: ("a", np.where(y, rng.choice(DAYS, len(y)).astype(str), "")),
}


@pytest.mark.parametrize("made", MADE)
@pytest.mark.parametrize("rows", [600, 6000])
def test_a_column_made_from_the_outcome_is_no_lead_and_hides_none(notices, made, rows):
    rng, z, region = drawn(rows)
    own = with_outcomes(rng, z, 1.2 * (region == "C") * (rows > 600))
    name, column = MADE[made](rng, own["score"], own["label"] == 1)
    found = notices(table({name: column, "region": region} | own))
    assert [each["where"] for each in found] == ["region = 'C'"] * (rows > 600)


def test_the_true_class_by_another_name_is_no_lead(notices):
    rng, z, truth = drawn()
    right = rng.logistic(size=len(z)) < z + 2 - 1.5 * (truth == "C")
    columns = {"y": truth, "name": np.char.lower(truth), "pred": np.where(right, truth, "G"), "conf": expit(z + 2)}
    assert notices(table(columns), "--score", "conf", "--label", "y", "--predicted", "pred") == []


def test_a_certain_trifle_is_no_headline_in_a_large_sorted_file_but_a_fault_at_its_end_is(notices):
    rng, z, region = drawn(300_000, centre=-2.5)
    shop = np.where(np.arange(len(z)) >= 294_000, "last", "other")
    own = with_outcomes(rng, z, 0.25 * (region < "D") + 1.1 * (shop == "last"))
    own["label"] = np.where(np.arange(len(z)) % 7 == 0, "", own["label"].astype(str))
    (notice,) = notices(table({"region": region, "shop": shop} | own))
    assert notice["where"] == "shop = 'last'"
    rate = (own["label"][(shop == "last") & (own["label"] != "")] == "1").mean()
    assert float(notice["text"].split("happened ")[1].split("%")[0]) == pytest.approx(100 * rate, abs=2)


def test_filters_and_ignored_columns_hold(notices):
    assert notices(faulty(), "--ignore", "region") == notices(faulty(), "--where", "region != 'C'") == []
    (notice,) = notices(faulty(), "--where", "region > 'A'")
    assert notice["command"].endswith("""data.csv --where "region > 'A'" --segments region""")


def test_nothing_is_read_for_two_columns_or_point_values(notices):
    with patch.object(Table, "picked", side_effect=AssertionError):
        assert notices(scores_file()) == notices(faulty(), "--no-intervals") == []


def test_cells_that_are_no_text_shift_no_row(cli):
    lines = Path(faulty(rows=30_000)).read_bytes().split(b"\n")
    lines[25_000] = b"\xe9" + lines[25_000]
    Path("data.csv").write_bytes(b"\n".join(lines))
    ran = cli("report", "data.csv", "--holdout", 0, "--json")
    assert ran.json["notices"] == []
    assert "other columns were not searched" in ran.json["warnings"][0]


def test_a_shared_page_names_no_folder(cli):
    Path("secret").mkdir()
    ran = cli("report", faulty("secret/a.csv"), "--holdout", 0, "--html", "r.html", "--markdown")
    for page in (ran.out, Path("r.html").read_text()):
        assert "report a.csv --segments region" in page and "secret" not in page


def test_a_category_without_events_is_a_fault_and_a_word_of_the_label_hides_no_column(notices):
    rng, z, _ = drawn()
    kind = rng.choice(["staff", "home", "car"], len(z), p=[0.03, 0.5, 0.47])
    score, label = with_outcomes(rng, z, -30.0 * (kind == "staff")).values()
    file = table({"loan_type": kind, "score": score, "loan_default": label})
    (notice,) = notices(file, "--score", "score", "--label", "loan_default")
    assert notice["where"] == "loan_type = 'staff'"


def test_another_forecast_is_no_segment(notices):
    rng, z, _ = drawn()
    more = rng.normal(0, 0.7, len(z))
    assert notices(table({"NICT": expit(z + more)} | with_outcomes(rng, z, more))) == []


@pytest.mark.parametrize("made", [each for each in MADE if each != "its date"])
def test_a_search_of_all_columns_skips_those_made_from_the_outcome(cli, made):
    rng, z, _ = drawn()
    own = with_outcomes(rng, z)
    name, column = MADE[made](rng, own["score"], own["label"] == 1)
    flags = ["--score", "score", "--label", "label", "--segments", "all", "--methods", "platt", "--no-intervals"]
    assert cli("report", table({name: column} | own), *flags, "--json").json["models"][0]["segments"]["columns"] == []
