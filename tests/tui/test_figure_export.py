from pathlib import Path

from tests.made import scores_file
from tests.tui.user import opened
from tui_calib.options.settings import Settings


async def test_the_figure_is_of_the_method_and_the_axes_on_the_screen():
    async with opened(scores_file(rows=400), settings=Settings(methods=("platt",))) as user:
        screen = await user.press("l", "e", "up")
        assert "the diagram, for a paper" in screen and "esc back" in screen
        assert "Wrote f.svg" in await user.type("f.svg", "enter")
    drawing = Path("f.svg").read_text()
    assert all(words in drawing for words in ("calibrated (platt)", "log-odds scale", "Loess, 95% CI"))
