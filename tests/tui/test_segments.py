"""The sample with a hidden faulty segment, by keys from opening to exported SQL."""

from pathlib import Path

import duckdb
import pytest

from tests.made import binary, table
from tests.tui.user import opened
from tui_calib.options.settings import Settings

SAMPLE = Path(__file__).parents[2] / "sample_data/churn.csv"
HIDDEN = "country = 'BR' and channel = 'app'"


async def test_all_is_offered_and_a_segment_opens_as_the_overview():
    async with opened(SAMPLE, settings=Settings(methods=("platt",), no_intervals=True)) as user:
        listed = await user.press("7")
        assert HIDDEN in listed
        assert "'customer_id' (an identifier)" in " ".join(listed.split())
        assert "No rule was fitted" in await user.press("t")
        assert f"where {HIDDEN}" in await user.press("7", "o")
        rows = user.app.main.session.loaded.dataset.rows
        assert [(rows,)] == duckdb.sql(f"SELECT count(*) FROM '{SAMPLE}' WHERE {HIDDEN}").fetchall()
        assert f"{rows:,}" in await user.press("escape")


async def test_from_opening_to_exported_sql():
    async with opened(SAMPLE, settings=Settings(no_intervals=True)) as user:
        await user.press("7", "e")
        assert HIDDEN in await user.type("country,channel", "enter")
        assert HIDDEN in await user.press("t")
        assert "segments (pick)" in await user.press("escape")
        await user.press("e")
        assert "Wrote" in await user.type("churn.sql", "enter")
    query = f"SELECT avg(\n{Path('churn.sql').read_text()}\n), avg(churned) FROM '{SAMPLE}' WHERE {HIDDEN}"
    ((predicted, observed),) = duckdb.sql(query).fetchall()
    assert predicted == pytest.approx(observed, abs=0.04)


async def test_nothing_found_a_wrong_name_and_the_tabs_of_two_models():
    p, y = binary(600)
    file = table({"a": p, "b": p**2, "label": y, "region": ["E[/b]", "US"] * 300})
    async with opened(file, score=("a", "b"), settings=Settings(methods=("platt",), no_intervals=True)) as user:
        assert "x models" in user.text.splitlines()[0]
        await user.press("7", "e")
        assert "That does not work" in await user.type("regoin", "enter")
        assert "No faulty segment found in 'region'" in await user.press("enter", "7", "down", "enter", "o", "/")
        assert user.text.splitlines()[0].rstrip().endswith("x models")
