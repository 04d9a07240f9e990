from tests.made import scores_file
from tests.tui.user import opened
from tui_calib import load
from tui_calib.options.settings import Settings


async def test_grades_are_named_tested_and_exported_with_the_threshold():
    settings = Settings(methods=("platt",), no_intervals=True, cost_fp=1, cost_fn=4)
    async with opened(scores_file(rows=400), settings=settings) as user:
        await user.press("G")
        assert "rising edges" in await user.type("A=5,B", "enter")
        assert "Grades under platt" in await user.type("low=0.3,[/b]", "enter")
        assert user.row("[/b]")[:2] == ["over", "30%"]
        await user.press("escape", "e")
        await user.type("m.json", "enter")
    saved = load("m.json")
    assert (saved.threshold, saved.grades) == (0.2, (("low", 0.3), ("[/b]", None)))
    assert "--cost-fp 1 --cost-fn 4" in saved.origin["command"]
