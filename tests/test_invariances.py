"""Files that say the same thing give the same numbers.

The metrics, analyses and limits come from their registries, so a new one is tested here as soon as it is listed.
"""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

import tui_calib
from tests.made import binary, multiclass, opened_dataset, table
from tests.tui.user import opened
from tui_calib.analyses.acting.saving import acting_calibrator
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.results import Findings
from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.calibrators.sets import set_rule
from tui_calib.data.source import Source
from tui_calib.measures.metrics import METRICS
from tui_calib.options.limits import Limits
from tui_calib.options.option import SWITCH, declarations, flag
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings

ROWS, COPIES = 600, 5
TASKS = {"binary": "", "top label": "--predicted guess --label truth", "multiclass": ""}
ASKED = {
    "binary": "--cost-fp 1 --cost-fn 4 --current 0.4 --grades A=0.2,B=0.6,C --segments shop",
    "top label": "--top 0.3",
    "multiclass": "",
}
LIMITS = {"max_ece": 0.002, "max_log_loss": 0.5, "min_auc": 0.5, "max_psi": 0.1, "max_ratio": 1.1}
LIMITS |= {"min_precision": 0.5, "min_recall": 0.5}
SHIPPED = "--method temperature --top 0.4 --grades A=0.5,B=0.7,C"
UNUSED = "--ignore id --ignore n --ignore w"
DRAWN = ("intervals", "interval", "cross_validated_log_loss", "text", "missable", "warnings")
"""What depends on a random draw over the rows, or is worded from it. Warnings also name the file's other columns."""
SIMULATED = ("noise_floor", "p_value", "psi", "max_psi")
"""A simulation rounds a cell's rows, and the stability index adds half a row to each band."""
TALLIES = re.compile(r"(\w+_)?(rows|events|positives|negatives)|added")


def columns_of(task):
    rng = np.random.default_rng(1)
    scores, labels = binary(ROWS, shift=0.3)
    columns = {"score": scores, "label": labels}
    if task != "binary":
        logits, labels = multiclass(ROWS, 3)
        p = softmax(logits, axis=1)
        columns = {f"p_{k}": p[:, k] for k in range(3)} | {"label": labels}
    if task == "top label":
        columns = {"score": p.max(axis=1), "guess": p.argmax(axis=1), "truth": labels}
    return columns | {
        "shop": rng.choice(["north", "south"], ROWS),
        "month": rng.choice(["2025-01", "2025-02", "2025-03"], ROWS),
        "side": rng.choice(["calibration", "test"], ROWS),
        "n": rng.integers(1, 4, ROWS),
        "w": rng.lognormal(0, 0.5, ROWS),
        "id": np.arange(ROWS),
    }


def at(columns, places):
    return {name: values[places] for name, values in columns.items()}


def counted(columns):
    return (columns, "--count n"), (at(columns, np.repeat(np.arange(ROWS), columns["n"])), "")


def rescaled(columns):
    return (columns, "--weight w"), (columns | {"w": columns["w"] * 1024}, "--weight w")


def reordered(columns):
    return (columns, "--weight w"), (at(columns, np.argsort(next(iter(columns.values())))), "--weight w")


def copied(columns):
    return (columns, "--group id"), (at(columns, np.repeat(np.arange(ROWS), COPIES)), "--group id")


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def roughly(value):
    return pytest.approx(value, rel=1e-5, abs=1e-7) if isinstance(value, float) else value


def widths(document):
    """Of every interval in a document, by its place."""
    ends = dict(leaves(document))
    lows = {path[:-1]: low for path, low in ends.items() if path[-1] == 0 and "interval" in str(path)}
    return {path: ends[(*path, 1)] - low for path, low in lows.items() if low is not None}


def assert_alike(one, other, change):
    copies, loose = (COPIES, SIMULATED) if change is copied else (1, ())
    ours, theirs = ({path: v for path, v in leaves(each) if not {*path} & {*DRAWN}} for each in (one, other))
    assert ours.keys() == theirs.keys()
    for path, value in ours.items():
        if TALLIES.fullmatch(str(path[-1])) and value is not None:
            assert theirs[path] == pytest.approx(value * copies), path
        elif {*path} & {*loose} and isinstance(value, float):
            assert theirs[path] == pytest.approx(
                value, rel=0.15 if "max_psi" in path else 0.03, abs=0.05 if "p_value" in path[-1] else 1e-3
            ), path
        elif path[0] != "insufficient" or change is not copied:  # Its sentences count the rows.
            assert theirs[path] == roughly(value), path
    # The rows draw other bootstrap weights, so the ends of an interval differ by chance.
    assert widths(other) == pytest.approx(widths(one), rel=0.25, abs=1e-4)


def both(cli, command, change, task, flags):
    files = change(columns_of(task))
    return [
        cli(command, table(rows), *f"{own} {TASKS[task]} {flags} {UNUSED} --json".split()).json for rows, own in files
    ]


def report_flags(task):
    return (
        f"{ASKED[task]} --by shop --time month --split side --methods {'vector' if task == 'multiclass' else 'platt'}"
    )


CHANGES = pytest.mark.parametrize("change", [counted, rescaled, reordered, copied])


@CHANGES
@pytest.mark.parametrize("task", TASKS)
def test_a_report(cli, task, change):
    assert_alike(*both(cli, "report", change, task, report_flags(task)), change)


@CHANGES
@pytest.mark.parametrize("task", TASKS)
def test_the_gate(cli, task, change):
    cli("fit", table(columns_of(task), "fit.csv"), *f"{TASKS[task]} {SHIPPED} -o m.json".split())
    limits = " ".join(
        flag(name) if declared.values is SWITCH else f"{flag(name)} {LIMITS[name]}"
        for name, declared in declarations(Limits).items()
        if (name, task) != ("max_ratio", "multiclass")
    )
    one, other = both(cli, "check", change, task, f"--calibrator m.json --time month {limits}")
    assert one["insufficient"]
    assert_alike(one, other, change)
    assert_alike(*both(cli, "check", change, task, "--calibrator m.json --time month"), change)


@CHANGES
@pytest.mark.parametrize("unknown", ["censored", "selective"])
def test_outcomes_that_are_not_all_known(cli, unknown, change):
    columns, flags = columns_of("binary"), f"--split side --methods platt --top 0.2 --by shop {UNUSED} --json"
    draw = np.random.default_rng(2).random(ROWS)
    if unknown == "censored":
        columns["years"], flags = np.round(9 * draw, 1), f"{flags} --follow-up years --horizon 4"
    else:
        columns["label"] = np.where((columns["score"] < 0.5) | (draw < 0.3), columns["label"].astype(str), "")
    one, other = (cli("report", table(rows), *f"{own} {flags}".split()).json for rows, own in change(columns))
    assert one["assumed"] or one["notices"]
    assert_alike(*({"models": [each["models"][0] | {"left_out": None}]} for each in (one, other)), change)


@pytest.mark.parametrize("change", [counted, rescaled, reordered, copied])
def test_prediction_sets(change):
    """Their own rows are drawn at random, so the rule is set on the rows as they are."""
    rules = []
    for columns, own in change(columns_of("multiclass")):
        dataset = opened_dataset(
            Source(Path(table(columns))), Reading(ignore=("id",), **dict([own[2:].split()] if own else []))
        )
        rows = dataset.models[0]
        rules.append(set_rule(raw_chain(rows.model), rows, 0.9, per_class=False).thresholds)
    assert np.array(rules[0]) == pytest.approx(np.array(rules[1]))


def test_those_tests_reach_every_metric_and_analysis(cli, monkeypatch):
    found, of = [], Findings.of
    monkeypatch.setattr(Findings, "of", lambda study: found.append(of(study)) or found[-1])
    for task in TASKS:
        cli("report", table(columns_of(task)), *f"{TASKS[task]} {report_flags(task)} --json".split())
    assert {name for each in found for name in each.study.metrics} == {*METRICS}
    assert {name for each in found for name in each.analyses} | {"sets"} == {*ANALYSES}


WAYS = {
    "holdout": ({"holdout": 0.7, "seed": 3}, {}),
    "folds": ({"folds": 3}, {"group": "id"}),
    "time": ({"split_by_time": True}, {"time": "month"}),
    "counts": ({"prevalence": 0.1}, {"count": "n"}),
    "weights": ({"coverage": 0.8, "top": 0.2}, {"weight": "w"}),
    "test": ({"prevalence": 0.2}, {"test": "test.csv"}),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow
async def test_the_faces_make_one_plan_and_the_recorded_command_and_call_fit_it_again(cli, way):
    settings, reading = WAYS[way]
    columns, test = columns_of("binary"), binary(300, seed=5)
    table({"score": test[0], "label": test[1]}, "test.csv")
    file = table({name: columns[name] for name in ("score", "label", *reading.values()) if name in columns})
    plan = Plan(Reading(**reading), Settings(methods=("platt",), no_intervals=True, **settings))
    arrays = {"scores": columns["score"], "labels": columns["label"]}
    arrays |= {"test": test} if way == "test" else {f"{role}s": columns[name] for role, name in reading.items()}
    report = tui_calib.evaluate(**arrays, **settings, methods=["platt"], intervals=False)
    async with opened(file, settings=plan.settings, **reading) as user:
        loaded = user.app.main.session.loaded
    of_python, of_app = report.calibrator("platt"), acting_calibrator(loaded.dataset, loaded.studies[0], "platt")
    of_command = cli("report", file, *plan.flags, "--json").json["models"][0]["methods"]["platt"]
    assert of_command["metrics"] == report.metrics("platt") == loaded.studies[0].outcomes["platt"].metrics

    assert cli(*shlex.split(of_app.origin["command"])[1:], "-o", "m.json").status == 0
    called = eval(of_python.origin["command"], {"tui_calib": tui_calib, **arrays})
    for each in (of_app, called, tui_calib.load("m.json")):
        assert (each.parameters, each.threshold, each.sets) == (
            of_python.parameters,
            of_python.threshold,
            of_python.sets,
        )


@pytest.mark.parametrize(("name", "use_names"), [("score_a", True), ("risk", True), ("risk", False)])
def test_the_recorded_call_names_the_columns_alike(name, use_names):
    pandas = pytest.importorskip("pandas")
    scores, labels = binary(200)
    scores = pandas.Series(scores, name=name)
    first = tui_calib.fit(scores, labels, "platt", use_names=use_names)
    again = eval(first.origin["command"], {"tui_calib": tui_calib, "scores": scores, "labels": labels})
    assert again.model.columns == first.model.columns == (name if use_names else "score",)
