"""The form for a file of labels, a file to test on and a sheet."""

from pathlib import Path

from tests.made import scores_file
from tests.reading.test_shapes import arrays, outcomes, two_sides, workbook
from tests.tui.user import opened


async def test_a_test_file_is_given_kept_from_exports_and_taken_away():
    two_sides()
    before = Path("test.csv").read_bytes()
    async with opened("valid.csv") as user:
        await user.press("F", "down", "down")
        assert "Cannot read tset.csv" in await user.type("tset.csv", "enter")
        await user.press("down", "down")
        assert "100 calibration + 140 test rows" in await user.type("test.csv", "enter")
        Path("link.json").symlink_to("test.csv")
        await user.press("e")
        assert "input" in await user.type("link.json", "enter")
        assert "(side)" not in await user.press("escape", "c")
        await user.press("enter", "F", "down", "down")
        assert "50 calibration" in await user.type("", "enter")
    assert Path("test.csv").read_bytes() == before


async def test_the_form_opens_for_want_of_a_sheet():
    workbook()
    async with opened("book.xlsx") as user:
        assert "tables on the sheets" in user.text
        assert "120 calibration" in await user.type("June", "enter")


async def test_the_form_opens_for_want_of_a_key():
    outcomes()
    async with opened("scores.csv", labels="outcomes.csv") as user:
        assert "70 calibration" in await user.type("id", "enter")


async def test_scores_alone_lead_from_the_picker_to_their_labels():
    arrays()
    async with opened("logits.npy") as user:
        assert "File of labels" in await user.press("F")
        assert "3 classes" in await user.type("labels.npy", "enter")


def test_a_sheet_needs_a_workbook(refusal):
    assert "--sheet is for an .xlsx workbook" in refusal("report", scores_file(rows=50), "--sheet", "June")
