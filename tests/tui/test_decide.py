"""The page for a decision, by keys."""

from unittest.mock import patch

from tests.made import classes_file, scores_file
from tests.tui.user import opened
from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.options.settings import Settings


async def test_a_target_then_the_arrows_then_costs():
    async with opened(scores_file(), settings=Settings(methods=("platt",), no_intervals=True)) as user:
        await user.press("1", "e", "tab")
        assert "precision is at least 80%" in await user.type("0.8", "enter")
        chosen, study = user.row("chosen  "), user.app.main.session.shown.study
        with patch.object(Cuts, "of", side_effect=AssertionError("A key must not run the analysis again.")):
            text = await user.press("right", "right")
        threshold = float(text.split("Moved to ")[1].split("%")[0]) / 100
        assert user.row("moved ")[:4] == [f"{n:.0f}" for n in study.outcomes["platt"].forecast.confusion(threshold)]
        assert int(user.row("moved ")[0]) < int(chosen[0])
        assert "Moved" not in await user.press("left", "left")
        assert "under raw" in await user.press("k")
        await user.press("e", "down", "down", "1", "down")
        assert "above 25%" in await user.type("3", "enter")
        assert "cost " in await user.press("shift+left")


async def test_several_classes_are_offered_an_accuracy():
    async with opened(classes_file(), settings=Settings(methods=("temperature",), no_intervals=True)) as user:
        assert "Cost of" not in await user.press("1", "e")
        assert "cannot be promised" in await user.type("0.999", "enter")
        assert "moved" in await user.press("left")
