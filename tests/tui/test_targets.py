"""Several targets, and several multiclass models, in the app."""

import shlex

from tests.cli.test_targets import classes_file, targets_file
from tests.tui.user import opened
from tui_calib.options.settings import Settings

QUICK = Settings(methods=("platt",), metrics=("ece",))


async def test_the_summary_is_behind_x_and_a_subgroup_is_of_the_target_in_view(report):
    file = targets_file(site=["north", "south"] * 300)
    async with opened(file, settings=QUICK, score=("p_*",), label="y_*", by="site") as user:
        words = shlex.split(user.app.main.session.farewell()[-1].partition("tui-calib")[2])
        assert [each["label"] for each in report(*words)["models"]] == ["y_a", "y_b"]
        text = await user.press("x")
        assert ("1 is miscalibrated" in text, "better" in text) == (True, False)
        assert user.row("y_b")[0] == "550"
        text = await user.press("escape", "m")
        assert ("[2/2] p_b (probability) vs y_b" in text, "50 dropped (missing)" in text) == (True, True)
        assert "p_b (probability) vs y_b" in await user.press("3", "o")


async def test_the_picker_shows_the_pairs_and_changes_them():
    async with opened(targets_file(), settings=QUICK, score=("p_*",), label="y_*") as user:
        await user.press("c")
        assert [user.row(role)[0] for role in ("score 2", "label 1", "label 2")] == ["p_b", "y_a", "y_b"]
        assert "label 2" not in await user.press("home", "down", "down", "l")
        await user.press("L", "enter")
        assert user.app.main.session.loaded.dataset.reading.label == "y_a,y_b"


async def test_multiclass_models_outlast_the_picker_and_open_a_class():
    quick = Settings(methods=("raw",), no_intervals=True)
    async with opened(classes_file()[0], settings=quick, classes=("old_*", "|", "new_*")) as user:
        await user.press("c")
        assert user.row("class 2")[0] == "new_fox"
        assert "'new' has the least log loss" in await user.press("enter", "x")
        assert "[2/2] new P(" in await user.press("escape", "2", "o")
