"""The plain report: one screen, and a next command that works."""

import shlex

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.made import SAMPLES, binary, classes_file, scores_file, table


def next_command(text):
    return shlex.split([line for line in text.splitlines() if line.startswith("  tui-calib ")][-1])[1:]


@pytest.mark.parametrize("name", ["credit", "clinic", "digits", "svm_margins"])
def test_it_fits_a_screen_and_its_last_command_runs(cli, name):
    text = cli("report", SAMPLES / f"{name}.csv").out
    assert len(text.splitlines()) <= 45
    assert all(len(line) <= 80 for line in text.splitlines() if not line.startswith("  tui-calib "))
    assert all(f"\n{method} " in text for method in ("raw", "temperature", "isotonic", "auto"))
    assert "\nspline " not in text and "\nmatrix " not in text
    assert "Wrote calibrator.json" in cli(*next_command(text)).err


def test_the_next_fit_keeps_what_shapes_the_calibrator(cli):
    p, y = binary()
    file = table({"a b": p, "c": p**3, "label": y})
    flags = ["--score", "a b", "--score", "c", "--methods", "platt", "--prevalence", 0.1, "--top", 0.2, "--bins", 5]
    words = next_command(cli("report", file, *flags).out)
    assert words.count("--score") == 1
    assert " ".join(words).endswith("--prevalence 0.1 --top 0.2 --method platt -o calibrator.json")
    assert cli(*words).status == 0


def test_reversed_scores_are_offered_the_other_event(cli):
    p, y = binary(stretch=1)
    text = cli("report", table({"score": 1 - p, "label": y}), "--methods", "platt").out
    assert "No fault" in cli(*next_command(text), "--methods", "platt").out


def test_an_option_adds_its_section_and_nothing_else(cli):
    words = ["report", SAMPLES / "credit.csv", "--methods", "platt"]
    plain, more = (cli(*words, *flags).out.split("\n\n") for flags in ([], ["--by", "channel"]))
    assert (more[: len(plain) - 1], more[-1]) == (plain[:-1], plain[-1])
    assert more[len(plain) - 1].startswith("Subgroups") and "Score bands" not in "".join(more)


def test_full_has_the_rest(cli):
    text = cli("report", classes_file(rows=300), "--full").out
    assert all(words in text for words in ("\nmatrix ", "Classes under", "ECE by chance"))


@pytest.mark.parametrize(("rows", "flags"), [(900, []), (900, ["--time", "day"]), (210_000, [])])
def test_the_raw_scores_are_measured_on_all_rows(cli, rows, flags):
    p, y = binary(rows)
    file = table({"score": p, "label": y, "day": np.arange(rows) * 6 // rows})
    ran = cli("report", file, "--methods", "platt", "--metrics", "ece", *flags, "--json")
    found = ran.json["models"][0]["raw_on_all_rows"]
    wanted = {"oe_ratio": y.mean() / p.mean(), "auc": roc_auc_score(y, p), "brier": brier_score_loss(y, p)}
    assert {name: found["metrics"][name] for name in wanted} == pytest.approx(wanted)
    assert all(low < found["metrics"][name] < high for name, (low, high) in found["intervals"].items())


@pytest.mark.parametrize("command", ["", "app", "report", "fit", "apply", "check", "convert"])
def test_help_fits_a_screen(cli, command):
    lines = cli(*command.split(), "--help").out.splitlines()
    assert len(lines) <= 45 and max(map(len, lines)) <= 80
    assert any("$ tui-calib" in line for line in lines)


def test_no_saving_is_claimed_where_acting_on_nobody_does_as_well(cli):
    file = scores_file(centre=-3, shift=5)
    for more in ([], ["--current", 0.5]):
        text = cli("report", file, "--methods", "platt", "--cost-fp", 50, "--cost-fn", 1, *more).out
        assert "the scores do not help" in text and "Saving" not in text


def test_the_commands_lead_from_a_change_to_a_fit_on_the_rows_since(cli):
    words, seen = ["report", str(SAMPLES / "credit.csv")], []
    for _ in range(2):
        text = cli(*words, "--methods", "platt").out
        words = shlex.split(text.split("It has changed over time.")[1].splitlines()[1])[1:]
        seen.append(words[2:])
    assert seen == [["--time", "month"], ["--where", "month in ('2025-11', '2025-12')"]]
    assert "Wrote" in cli(*next_command(cli(*words, "--methods", "platt").out)).err
    assert "fitted only on rows where month in" in cli("apply", "calibrator.json", SAMPLES / "credit.csv").err


@pytest.mark.parametrize(
    "words",
    [
        ("credit.csv", "--top", "0.1", "--by", "channel"),
        ("credit.csv", "--score", "points"),
        ("clinic.csv", "--folds", "3"),
        ("calibrated.csv",),
        ("digits.csv",),
    ],
)
def test_the_screen_is_the_same_when_everything_is_measured(cli, words):
    name, *flags = words
    assert cli("report", SAMPLES / name, *flags).out == cli("report", SAMPLES / name, *flags, "--html", "r.html").out


def test_the_same_rows_get_one_interval(cli):
    (model,) = cli("report", SAMPLES / "clinic.csv", "--holdout", 0, "--json").json["models"]
    for metric, bounds in model["raw_on_all_rows"]["intervals"].items():
        assert bounds == pytest.approx(model["methods"]["raw"]["intervals"][metric])
