"""From a number to its rows and back."""

import csv
import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from tests.made import SAMPLES, binary, table
from tests.tui.user import opened
from tui_calib.options.grades import as_grades
from tui_calib.options.settings import Settings
from tui_calib.reading.query.table import Table
from tui_calib.tui.widgets import Menu

QUICK = Settings(methods=("platt",), no_intervals=True, grades=as_grades("A=0.3,B"))
P, Y = binary(3000)
ANSWER = "First line [b]of[/b] it.\n" + "Then many more words. " * 20 + "The end.\x1b[31m"


def answers():
    columns = {"size": np.arange(3000) * 7 % 3000, "score": P, "label": Y, "id": [f"q{at}" for at in range(3000)]}
    return table(
        columns | {"answer": [ANSWER if at == 5 else f"Answer number {at}, in a few words" for at in range(3000)]}
    )


async def test_a_bin_opens_its_rows_and_escape_comes_back():
    async with opened(answers(), settings=QUICK) as user:
        before = await user.press("right", "right")
        count = re.findall(r"([\d,]+) rows scored", before)[-1]
        assert f"{count} test rows predicted at 10% to 20%" in await user.press("enter")
        assert user.text.splitlines()[4].split()[:6] == ["line", "raw", "calibrated", "happened", "id", "answer"]
        assert await user.press("escape") == before


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("1 tab", "test rows counted under 'misses'"),
        ("1 right", "test rows counted under 'false alarms'"),
        ("2 down", "test rows with a raw score above"),
        ("G down", "test rows of grade 'B'"),
        ("3", "test rows of channel 'broker'"),
        ("4", "982 rows, test or not, of month '2025-11'"),
        ("7", "2,267 rows, test or not, where channel = 'broker'"),
    ],
)
async def test_each_page_opens_its_rows_and_is_as_it_was_afterwards(keys, words):
    async with opened(SAMPLES / "credit.csv", settings=QUICK) as user:
        before = await user.press(*keys.split())
        heading = (await user.press("enter")).splitlines()[1]
        assert words in heading and heading.split()[0] in before
        assert await user.press("escape") == before
        assert "[0 overview]" in await user.press("enter", "0")


async def test_keys_sort_and_page_without_reading_again_and_a_row_opens_whole():
    async with opened(answers(), settings=QUICK) as user:
        assert "All 3,000 rows" in await user.press("6")
        with patch.object(Table, "picked", side_effect=AssertionError("The rows are at hand.")):
            assert "19 to 36, most surprising" in await user.press("pagedown")
            await user.press("s")
            assert f"q{P.argmax()}" in user.row(">")
            assert "last line first" in await user.press("s", "s", "r")
            assert user.row(">")[0] == "3002"
        whole = await user.press("r", *["down"] * 5, "enter")
        assert "First line [b]of[/b] it. " in whole
        assert "end.\\x1b[31m" in whole
        assert "by falling size" in await user.press("escape", "right", "right", "c", "r")
        assert "2999" in user.row(">")
        assert "1,081 to 1,098" in await user.press(*["pagedown"] * 60)


async def test_a_search_narrows_the_rows_and_those_are_saved():
    async with opened(answers(), settings=QUICK) as user:
        await user.press("6", "slash")
        assert "11 rows, test or not, with 'NUMBER 299' in a cell" in await user.type("NUMBER 299", "enter")
        await user.press("e")
        assert "is an input" in await user.type("data.csv", "enter")
        assert "Wrote 11 rows" in await user.type("found.csv", "enter")
        first = user.row(">")[0]
        assert "Overwrite" in await user.press("e", "ctrl+u", *"found.csv", "enter")
        assert "All 3,000 rows" in await user.press("n", "escape", "escape")
        await user.press("slash")
        assert "There are none" in await user.type("o'%", "enter", "enter", "down", "c")
    with Path("found.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["line"]) == (11, first)


async def test_nothing_stale_is_shown_once_the_file_has_changed():
    async with opened(answers(), settings=QUICK) as user:
        assert "Answer number" in await user.press("6")
        with Path("data.csv").open("a") as file:
            file.write("1,0.5,1,new,row\n")
        for keys in (["enter"], ["escape", "6"]):
            text = await user.press(*keys)
            assert "has changed since it was read" in text and "Answer number" not in text


async def test_two_keys_lead_from_a_notice_to_its_customers():
    async with opened(SAMPLES / "churn.csv", settings=Settings(methods=("platt",))) as user:
        assert "All 714 rows where country = 'BR' and channel = 'app'" in await user.press("enter", "enter")
        assert "Predicted 18.0% raw" in user.text
        assert user.row(">")[5:7] == ["BR", "app"]


async def test_a_column_sorts_by_all_its_digits_and_all_its_text():
    order = np.random.default_rng(0).permutation(300)
    columns = {"id": [f"{10**18 + at}" for at in order.tolist()], "text": [f"{'a b ' * 80}{at:03}" for at in order]}
    async with opened(table(columns | {"score": P[:300], "label": Y[:300]}), settings=QUICK) as user:
        for keys in (["6", "c"], ["right", "c"]):
            await user.press(*keys)
            assert user.row(">")[0] == str(order.argmin() + 2)
        await user.press("end")
        assert user.row(">")[0] == str(order.argmax() + 2)


async def test_a_weighted_count_is_repeated_beside_its_rows_and_the_last_tab_keeps_its_name():
    file = table({"score": P, "label": Y, "w": 1 + np.arange(3000) % 5 * (P > 0.9)})
    async with opened(file, settings=QUICK, weight="w") as user:
        count = re.search(r"\[([\d,]+)\]", await user.press("1", "tab"))[1]
        assert f"where they weigh {count}" in await user.press("enter")
        assert "[7 segments]" in await user.press("7")


async def test_the_mouse_picks_a_row_and_its_wheel_turns_the_page():
    async with opened(answers(), settings=QUICK) as user:
        await user.press("6", "s", "s", "s")
        await user.pilot.click(offset=(5, 22))
        await user.press()
        assert user.row(">")[0] == "20"
        user.app.screen.query_one(Menu).on_mouse_scroll_down()
        assert "rows 19 to 36" in await user.press()
        assert user.row(">")[0] == "21"
