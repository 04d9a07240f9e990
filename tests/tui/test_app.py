"""The app, driven by keys."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from tests.cases import HOSTILE
from tests.made import SAMPLES, binary, classes_file, scores_file, table, text_file
from tests.tui.user import opened
from tui_calib import load
from tui_calib.options.settings import Settings
from tui_calib.tui.actions import ACTIONS
from tui_calib.views.terminal.seven_bit import to_ascii


async def test_the_opening_screen_has_the_reports_numbers(cli):
    model = cli("report", scores_file(), "--json").json["models"][0]
    async with opened("data.csv") as user:
        assert all(
            words in user.text for words in ("Reliability", "Methods", "Metrics", "1,000 calibration + 1,000 test")
        )
        assert model["verdict"]["text"] in " ".join(user.text.split())
        for name in ("raw", "temperature", "platt", "isotonic"):
            metrics = model["methods"][name]["metrics"]
            assert [cell.rstrip("*=") for cell in user.row(f"  {name} ")[:2]] == [
                f"{metrics[key]:.3f}" for key in ("ece", "auc")
            ]


async def test_diagram_keys():
    async with opened(scores_file()) as user:
        text = await user.press("down", "down")
        assert all(words in text for words in (">temperature", "● temperature", "T = ", "Output"))
        for key, words in {
            "a": "[temperature]",
            "M": "platt-prob",
            "b": "raw says",
            "w": "zoomed",
            "f": "Fitted mapping",
            "r": "minus",
            "i": "CORP",
            "l": "log-odds",
            "u": "equal-mass",
        }.items():
            assert words in await user.press(key)
            assert await user.press(key) == text
        assert "15 bins" in await user.press("plus")
        assert "7 bins" in await user.press("minus", "minus")
        before, whole = user.text, await user.press("z")
        assert "Methods" not in whole
        assert whole.count("│") + whole.count("┤") >= before.count("│") + before.count("┤") + 6
        assert await user.press("escape") == before
        await user.pilot.resize_terminal(80, 28)
        assert "One number" in await user.press()


async def test_the_cursor_reads_out_each_bin():
    scores, labels = [0.15] * 200 + [0.95] * 100, [1] * 50 + [0] * 150 + [1] * 81 + [0] * 19
    async with opened(table({"score": scores, "label": labels}), settings=Settings(holdout=0)) as user:
        before = user.text
        assert "200 rows scored 10-20%: 15% predicted, 25% happened (20-31%)" in to_ascii(await user.press("right"))
        last = to_ascii(await user.press("right", "right"))
        assert "100 rows scored 90-100%: 95% predicted, 81% happened (72-87%)" in last
        assert await user.press("escape") == before


async def test_export_asks_before_overwriting_and_shows_the_next_command(cli):
    Path("models").mkdir()
    async with opened(scores_file()) as user:
        assert "data-platt.json" in await user.press("down", "down", "down", "e")
        assert "models/" in await user.type("mo", "tab")
        assert "is an input" in await user.type("data.csv", "enter")
        assert "tui-calib apply m.json new.csv" in await user.type("m.json", "enter")
        await user.press("enter", "e", "ctrl+r")
        assert "exists" in await user.type("m.json", "enter")
        await user.press("n")
        assert load("m.json").origin["fitted_rows"] == 2000
        await user.press("enter", "y", "enter")
        assert load("m.json").origin["fitted_rows"] == 1000
        for steps in range(1, 9):
            assert "Wrote" in await user.press("e", *["down"] * steps, "enter", *"y" * (steps in (3, 4)))
            await user.press("enter")
    assert {path.name[10:] for path in Path().glob("data-platt*")} == {
        ".py",
        ".sql",
        ".csv",
        ".onnx",
        ".html",
        "-bands.csv",
    }
    assert "CAST(`score` AS CHAR) REGEXP" in Path("data-platt.sql").read_text()
    assert load("m.json").origin["command"].endswith("--method platt --no-refit")


@pytest.mark.parametrize("gaps", [False, True])
async def test_an_export_of_a_compared_model_records_a_command_that_gives_it_again(cli, gaps):
    p, y = binary(600)
    file = table({"a": ["" if gaps and at % 7 == 0 else value for at, value in enumerate(p)], "b": p**2, "label": y})
    async with opened(file, score=("a", "b")) as user:
        await user.press("e")
        await user.type("m.json", "enter")
    command = load("m.json").origin["command"]
    if gaps:
        assert "--score a --score b" in command
    else:
        assert cli(*shlex.split(command)[1:], "-o", "again.json").status == 0
        assert load("again.json").chain == load("m.json").chain


async def test_the_split_can_be_changed():
    async with opened(scores_file()) as user:
        await user.press("s")
        assert "0 to 1" in await user.type("7", "enter")
        await user.type("0.25", "tab")
        assert "500 calibration + 1,500 test rows (seed 3)" in await user.type("3", "enter")
        await user.press("s")
        assert "only the class" in await user.type("0.0005", "enter")
        assert "500 calibration" in await user.press("enter")
        await user.press("s")
        assert "Fitted mapping" in await user.type("1", "enter")


async def test_the_column_picker_opens_when_the_file_is_unclear():
    p, y = binary(300)
    async with opened(table({"a": p, "b": p**2, "truth": np.array(["cat", "dog"])[y]})) as user:
        assert "If it is 'a'" in user.text
        assert "Choose the columns" in await user.press("c")
        assert "--score a --score b --label truth" in await user.press("s", "down", "s")
        assert "Which is the event?" in await user.press("enter")
        assert "[2/2] b (probability) vs truth = dog" in await user.press("enter")
        assert "[1/2] a" in await user.press("m")
        assert "side by side" in await user.press("x")
        assert "--positive" in await user.press("escape", "c")


async def test_an_answer_is_chosen_with_the_arrows():
    (p, y), (q, t) = binary(300), binary(300, seed=1)
    async with opened(table({"p_a": p, "a": y, "p_b[/b]": q, "b": t})) as user:
        assert "p_b[/b] (probability) vs b = 1" in await user.press("down", "down", "enter")


async def test_the_picker_names_its_own_keys():
    p, y = binary(300)
    async with opened(table({"score": p, "label": np.array(["cat", "dog"])[y]}), positive="owl") as user:
        assert "positive (key p)" in user.text


async def test_the_app_asks_before_it_replaces_anothers_file():
    Path("model.py").write_text("class Net: ...")
    async with opened(scores_file(rows=100)) as user:
        await user.press("e")
        assert "no calibrator that tui-calib wrote" in await user.type("model.py", "enter")
        await user.press("n")
        assert Path("model.py").read_text() == "class Net: ..."
        await user.press("enter", "y")
        assert "def calibrate" in Path("model.py").read_text()


async def test_invalid_rows_can_be_dropped():
    file = text_file(Path(scores_file(rows=100)).read_text() + "oops,1\n0.5,0.5\n")
    async with opened(file) as user:
        assert "drop 2 invalid rows" in user.text
        assert "2 dropped (invalid)" in await user.press("d")


async def test_the_file_picker():
    Path("in").mkdir()
    scores_file("in/scores.csv", rows=100)
    text_file("", "empty.csv")
    async with opened(None) as user:
        assert "is empty" in await user.press("enter")
        assert "50 calibration" in await user.press("enter", "down", "enter", "enter")


async def test_a_missing_file_ends_it_with_a_message():
    async with opened("absent.csv") as user:
        assert (user.app.return_code, "No such file" in user.app.return_value) == (2, True)


async def test_the_decision_pages():
    async with opened(SAMPLES / "credit.csv", settings=Settings(methods=("platt",))) as user:
        assert "top 10%" in await user.press("1")
        await user.press("e", "down", "down", "down", "4", "down")
        assert "above 50%" in await user.type("4", "enter")
        await user.press("escape", "2", "e")
        assert "0.2 to 0.5" in await user.type("0.2, 0.5", "enter")
        assert "under raw" in await user.press("left")
        await user.press("right", "escape", "3", "e")
        assert "Miscalibrated: 'broker'" in await user.type("chan", "enter")
        await user.press("escape", "4", "e")
        assert "17.6% happened, 8.9% before" in await user.type("month", "enter")
        assert "holds the true class" in await user.press("escape", "5")


async def test_a_hundred_and_one_classes():
    async with opened(classes_file(rows=1500, classes=101), settings=Settings(no_intervals=True)) as user:
        await user.press("M")
        assert all(words in user.text for words in ("Top label", "matrix (off)", "off above 100 classes"))
        assert "happened" in await user.press("2", "pagedown", "slash")
        assert "77: predicted" in await user.type("77", "enter")


async def test_the_help_and_the_palette_hold_every_action():
    async with opened(scores_file(rows=200), size=(160, 70)) as user:
        for key in ("question_mark", "colon"):
            text = await user.press("escape", key) + await user.press("pagedown", "pagedown")
            assert [each.title for each in ACTIONS if each.title not in text] == []
        assert "Fitted mapping" in await user.type("mapping", "enter")


async def test_resizing():
    async with opened(scores_file(rows=200)) as user:
        await user.pilot.resize_terminal(40, 10)
        assert "The window is 40x10" in await user.press()
        await user.pilot.resize_terminal(160, 45)
        text = await user.press()
        assert all(words in text for words in ("Brier", "MCE", "95% interval"))


async def test_a_saved_calibrator_beside_fresh_fits(cli):
    cli("fit", scores_file(), "-o", "m.json")
    async with opened(scores_file(seed=1, shift=2), (80, 45), calibrator=Path("m.json")) as user:
        assert "Time to replace the saved calibrator" in user.text
        assert user.row("  saved ")
        assert "--calibrator m.json" in " ".join((await user.press("v", "end")).split())


async def test_rare_events_open_on_log_odds_axes():
    async with opened(scores_file(rows=40_000, centre=-7, stretch=1)) as user:
        assert all(words in user.text for words in ("log-odds bins", "0.1%", "ECE", "AUC", "loss"))
        assert float(user.row(" platt ")[0].rstrip("*=")) > 0


@pytest.mark.parametrize(
    "options", [{}, {"kind": "score"}, {"settings": Settings(holdout=0)}, {"settings": Settings(holdout=1)}]
)
@pytest.mark.slow
async def test_every_key_with_hostile_names(options):
    p, y = binary(300)
    file = table({HOSTILE: p, "y[/]": y, "g[/b]": np.array(["[red]", "\x1b[2J"])[y]}, "[b]é.csv")
    async with opened(file, label="y[/]", by="g[/b]", ascii_only=True, **options) as user:
        for key in ["down", *(each.keys.split(",")[0] for each in ACTIONS[:-1])]:
            text = await user.press(key)
            assert "\x1b" not in text
            assert text.isascii()
            await user.press("escape")
        assert "[b]e.csv" in user.text


async def test_nothing_on_the_overview_is_cut_in_mid_word():
    async with opened(Path(__file__).parents[2] / "sample_data/credit.csv", where="channel = 'broker'") as user:
        assert "0 dropped" in user.text
        assert not re.search(r"\w…", user.text)
