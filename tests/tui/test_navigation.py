"""Tabs, the filter, and going into a subgroup, a period or a class and back."""

import shlex

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import brier_score_loss

from tests.made import binary, classes_file, multiclass, opened_dataset, raw_metrics, scores_file, table
from tests.tui.user import opened
from tui_calib.analyses.narrowing import narrowed_options
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.results import analyse
from tui_calib.data.source import DEMO, Source
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings

QUICK = Settings(methods=("platt",), no_intervals=True)


def regions():
    p, y = binary(900)
    region = np.array(["north", "it's south", "east"]).repeat([400, 300, 200])
    return table({"score": p, "label": y, "region": region, "month": np.tile(["2025-01", "2025-02", "2025-03"], 300)})


def reopening(user):
    return shlex.split(user.app.main.session.farewell()[-1].removeprefix("To open this again: tui-calib"))


async def test_the_tabs_stay_in_sight_and_lead_from_page_to_page():
    async with opened(regions(), settings=QUICK, by="region") as user:
        first = user.text.splitlines()[0]
        assert first.split() == "[0 overview] 1 decide 2 bands 3 subgroups 4 drift 5 sets 6 rows 7 segments".split()  # noqa: SIM905
        assert "[2 bands]" in (await user.press("2")).splitlines()[0]
        assert "[3 subgroups]" in (await user.press("3")).splitlines()[0]
        assert (await user.press("0")).splitlines()[0] == first
    async with opened(classes_file(rows=200), settings=Settings(no_intervals=True, methods=("raw",))) as user:
        assert user.text.splitlines()[0].split()[2::2] == list("123456")


async def test_a_filter_narrows_the_rows_and_a_bad_one_leaves_them():
    async with opened(regions(), settings=QUICK) as user:
        assert "'region'" in await user.press("slash")
        assert "200 calibration + 200 test" in await user.type("region = 'north'", "enter")
        await user.press("slash")
        assert "does not work" in await user.type("nope > 1", "enter")
        assert "where region = 'north'" in await user.press("enter")
        await user.press("slash")
        assert "450 calibration" in await user.type("", "enter")


async def test_a_subgroup_opens_as_the_overview_and_escape_comes_back(cli):
    async with opened(regions(), settings=QUICK, by="region") as user:
        await user.press("3", "slash")
        assert "where region = 'it''s south'" in await user.type("south", "enter", "o")
        assert cli("report", *reopening(user), "--json").json["data"]["rows"] == 300
        assert ">it's sout" in await user.press("escape")
        assert "450 calibration" in await user.press("escape")


async def test_a_class_opens_against_the_rest(report):
    logits, y = multiclass(300)
    async with opened(classes_file(rows=300), settings=Settings(no_intervals=True, methods=("raw",))) as user:
        await user.press("2", "slash")
        assert "P(2) (probability)" in await user.type("2", "enter", "o")
        found = raw_metrics(report(*reopening(user), "--holdout", "0"))["brier"]
    assert found == pytest.approx(brier_score_loss(y == 2, softmax(logits, axis=1)[:, 2]))


async def test_the_axes_chosen_on_a_page_hold_on_the_overview():
    async with opened(scores_file(rows=300), settings=QUICK) as user:
        assert "15 log-odds bins" in await user.press("2", "l", "plus", "0")


DAYS = np.arange("2024-01-01", "2024-12-31", dtype="datetime64[D]").astype(str)


@pytest.mark.parametrize(
    ("analysis", "values"),
    [
        ("subgroups", ["2.1", "2.10", ""]),
        ("subgroups", ["NA", "a'b", " c"]),
        ("drift", ["2024-Q1", "2024-Q2"]),
        ("drift", ["2024.1", "2024.10"]),
        ("drift", DAYS),
        ("drift", [day.replace("-", "") for day in DAYS]),
        ("drift", np.arange(365) / 7),
    ],
)
def test_a_parts_options_keep_exactly_its_rows(tmp_path, analysis, values):
    p, y = binary(730)
    source, column = Source(tmp_path / table({"score": p, "label": y, "order": np.resize(values, 730)})), "order"
    reading = Reading(score=("score",), label="label", **{ANALYSES[analysis].column: column})
    dataset = opened_dataset(source, reading)
    study = analyse(dataset, Settings(holdout=0, no_intervals=True, metrics=("ece",))).models[0].study
    rows = study.split.every
    parts = list(rows.by_level(rows.subgroups or rows.periods))
    for name, part in [*parts[:2], parts[-1]]:
        narrowed, _ = narrowed_options(dataset, study, ANALYSES[analysis], name)
        assert np.array_equal(opened_dataset(source, narrowed).models[0].scores, part.scores)


async def test_leaving_a_form_returns_to_its_page():
    async with opened(scores_file(rows=400)) as user:
        page = await user.press("2")
        assert await user.press("e", "escape") == page


async def test_a_class_opens_without_the_accuracy_of_the_whole():
    async with opened(classes_file(rows=400)) as user:
        await user.press("1", "e", "enter", "2", "o")
        assert user.app.main.session.request.reading.positive is not None
        assert user.app.main.session.request.settings.accuracy is None


async def test_a_period_on_one_side_of_the_split_is_split_anew():
    p, y = binary(800)
    columns = {"score": p, "label": y, "month": ["2025-01"] * 400 + ["2025-02"] * 400}
    table(columns | {"part": ["cal"] * 400 + ["test"] * 400})
    for name, rows in (("cal.csv", slice(400)), ("test.csv", slice(400, None))):
        table({key: values[rows] for key, values in columns.items()}, name)
    for file, split in (("data.csv", {"split": "part"}), ("cal.csv", {"test": "test.csv"})):
        async with opened(file, time="month", **split) as user:
            assert "200 calibration + 200 test rows" in await user.press("4", "o")


async def test_a_click_opens_a_tab_from_the_overview_a_page_and_the_rows():
    async with opened(DEMO) as user:
        for tab in ("bands", "rows", "decide", "overview"):
            await user.pilot.click(offset=(user.text.index(tab), 0))
            assert f" {tab}]" in (await user.press()).splitlines()[0]


async def test_typing_replaces_the_share_in_a_form():
    async with opened(DEMO, settings=QUICK) as user:
        await user.press("s", *"0.25", "enter")
        assert user.app.main.session.request.settings.holdout == 0.25
