"""Leaving the file picker, or failing to open a file, changes nothing."""

import os
from pathlib import Path

from tests.made import COMMAND, binary, scores_file, table
from tests.terminal import Terminal
from tests.tui.user import opened


async def test_a_failed_open_keeps_the_way_back_from_a_subgroup():
    p, y = binary(400)
    file = table({"score": p, "label": y, "region": ["EU", "US"] * 200})
    Path("empty.csv").touch()

    async with opened(file, by="region") as user:
        session = user.app.main.session
        inside = await user.press("3", "o")
        assert len(session.trail) == 1
        assert await user.press("o", "escape") == inside
        await user.press("o")
        assert "That does not work" in await user.type("empty.csv", "enter")
        assert await user.press("escape") == inside
        await user.press("escape", "escape", "3", "o", "o")
        assert len(session.trail) == 1
        await user.type(scores_file("other.csv", rows=200), "enter")
        assert not session.trail
        assert f"Export {session.shown.method} for score" in await user.press("e")


def test_leaving_the_picker_does_not_end_the_first_reading():
    os.mkfifo("slow")
    with Terminal(COMMAND, "slow") as terminal:
        terminal.until("Reading").press(b"o").until("Open a table").press(b"\x1b").settle()
        Path("slow").write_text(Path(scores_file(rows=200)).read_text())
        assert "slow" in terminal.until("e export").text
