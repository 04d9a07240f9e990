"""Folders, patterns and a test file in the app."""

from pathlib import Path

from tests.made import scores_file
from tests.tui.user import opened


def folder():
    Path("in").mkdir()
    scores_file("in/a.csv", rows=100)
    scores_file("in/b.csv", rows=60)


async def test_the_picker_opens_a_folder():
    folder()
    async with opened(None) as user:
        assert "All of this folder" in await user.press("enter")
        shown = await user.press("up", "enter")
        assert "in/" in shown
        assert "80 calibration" in shown


async def test_a_test_file_holds_through_the_column_picker():
    folder()
    async with opened("in/a.csv", (80, 60), test="in/b.csv") as user:
        assert "100 calibration + 60 test rows" in user.text
        assert "100 calibration + 60 test rows" in await user.press("c", "enter")
        assert "--test in/b.csv" in " ".join((await user.press("v", "end")).split())
