"""The app's first screen, and tabs that open on content."""

from tests.made import SAMPLES, scores_file
from tests.tui.user import opened
from tui_calib.options.settings import Settings

PLATT = Settings(methods=("platt",))


async def test_it_opens_with_five_methods_and_a_key_shows_the_rest():
    async with opened(scores_file(rows=400)) as user:
        assert "Raw, all 400 rows" in user.text
        assert " beta " not in user.text
        assert ">raw" in await user.press("down")
        assert ">platt-prob" in await user.press("M", "up", "up")
        assert ">auto" in await user.press("M")


async def test_enter_opens_a_segment_and_escape_comes_back():
    async with opened(SAMPLES / "churn.csv", settings=PLATT) as user:
        first = user.text
        assert "but not everywhere" in first and "country = 'BR'" in first
        assert "it predicts 18% on average, but 41% are positive" in await user.press("enter")
        assert await user.press("escape") == first


async def test_of_two_notices_enter_offers_both_and_a_change_opens_on_its_period():
    async with opened(SAMPLES / "credit.csv", settings=PLATT) as user:
        assert "channel = 'broker'" in await user.press("enter")
        assert ">2025-11" in await user.press("enter")


async def test_every_tab_opens_on_content_and_leaves_the_export_alone():
    async with opened(SAMPLES / "credit.csv", settings=PLATT) as user:
        before = user.app.main.session.request
        for key, words in zip(
            "123457", ("top 10%", "happened", "'broker'", "2025-11", "holds the true class", "'broker'"), strict=True
        ):
            assert words in await user.press(key)
        assert user.app.main.session.request == before
        assert "where channel = 'broker'" in await user.press("3", "o")


async def test_a_tab_with_no_column_to_suggest_says_so():
    async with opened(scores_file(rows=200), settings=PLATT) as user:
        assert "plainly a date" in await user.press("4")


async def test_an_export_from_a_part_asks_first():
    async with opened(SAMPLES / "churn.csv", settings=PLATT) as user:
        first = user.text
        assert "Only the rows where country = 'BR'" in await user.press("enter", "e")
        assert "Export platt" in await user.press("p")
        assert await user.press("escape", "e", "b") == first
