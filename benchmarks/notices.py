"""How often the plain report notices a segment or a change, rightly or not, and what looking costs.

python -m benchmarks.notices [RUNS [SEED [PART]]], where PART is rates or cost
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import COMMAND, measure, show, sigmoid, write_table
from tui_calib.analyses.survey.survey import survey
from tui_calib.data.source import Source
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.study.opening import open_dataset

DOUBLED = np.log(2)


def customers(rng, rows, centre):
    """Ten columns and a date, and the true log-odds, which three of the columns move."""
    columns = {
        "id": np.arange(rows),
        "day": np.datetime64("2025-01-01") + rng.integers(365, size=rows),
        "country": rng.choice(list("ABCDE"), rows),
        "channel": rng.choice(["app", "web", "shop", "phone"], rows),
        "plan": rng.choice(["basic", "plus", "family"], rows, p=[0.7, 0.2, 0.1]),
        "store": np.char.add("s", (rng.zipf(1.5, rows) % 60).astype(str)),
        "age": rng.integers(18, 80, rows),
        "amount": rng.lognormal(3, 1, rows).round(2),
        **{f"x{at}": rng.normal(size=rows).round(3) for at in range(4)},
    }
    z = centre + 0.7 * columns["x0"] + 0.5 * (columns["plan"] == "plus") - 0.015 * (columns["age"] - 49)
    return columns | {"day": columns["day"].astype(str)}, z + rng.normal(0, 0.7, rows)


def no_fault(rng):
    """300 to 30,000 rows, of 2% to 50% events. The model is off in its level and its slope, alike everywhere."""
    columns, z = customers(rng, int(300 * 100 ** rng.random()), rng.uniform(-4.5, 0))
    score = sigmoid(rng.uniform(0.6, 3) * z + rng.normal(0, 0.5))
    return columns | {"score": score, "label": (rng.logistic(size=len(z)) < z) * 1}


def afterwards(rng):
    """Also columns that are made from the outcome, under names that do not say so."""
    file = no_fault(rng)
    score, event, rows = file["score"], file["label"] == 1, len(file["label"])
    return file | {
        "a": np.where((score > np.median(score)) == event, "yes", "no"),
        "b": np.where(event & (rng.random(rows) < 0.4), rng.lognormal(3, 1, rows).round(2), 0),
        "c": np.where(event, rng.uniform(0, 365, rows), rng.uniform(30, 900, rows)).round(),
        "d": np.abs(event - score) * 100,
    }


def planted(inside, centre, rng):
    columns, z = customers(rng, 15_000, centre)
    return columns | {"score": sigmoid(z), "label": (rng.logistic(size=len(z)) < z + DOUBLED * inside(columns)) * 1}


def pair(columns):
    return (columns["country"] == "A") & (columns["channel"] == "app")


def oldest(columns):
    return columns["age"] > 76


def december(columns):
    return columns["day"] >= "2025-12"


def noticed(draw, seed, run):
    with TemporaryDirectory() as folder:
        path = write_table(Path(folder, "rows.csv"), draw(np.random.default_rng([seed, run])))
        dataset, _ = open_dataset(Source(path), Plan(Reading(("score",), label="label"), Settings()))
        return survey(dataset, 0, None)


def rates(runs, seed):
    with ProcessPoolExecutor() as pool:

        def share(draw, columns=()):
            found = pool.map(partial(noticed, draw, seed), range(runs), chunksize=10)
            return 100 * np.mean([any({*columns} <= {*each.columns} for each in notices) for notices in found])

        show("No fault: any notice", share(no_fault), most=5, unit="%")
        show("The same, with four columns made from the outcome", share(afterwards), most=5, unit="%")
        for events, centre in ((20, -1.8), (10, -2.7)):
            for name, inside, columns in (
                ("two categories", pair, ("country", "channel")),
                ("a number", oldest, ("age",)),
                ("a month", december, ("day",)),
            ):
                found = share(partial(planted, inside, centre), columns)
                show(f"Doubled odds by {name}, {events}% events: noticed", found, least=80, unit="%")


def cost(_, seed):
    """Against the same report with every other column set aside."""
    with TemporaryDirectory() as folder:
        for rows in (15_000, 1_000_000, 10_000_000):
            columns, z = customers(rng := np.random.default_rng(seed), rows, -1.8)
            label = (rng.logistic(size=rows) < z + DOUBLED * pair(columns)) * 1
            path = write_table(Path(folder, "rows.csv"), columns | {"score": sigmoid(z), "label": label})
            words = [COMMAND, "report", path, "--score", "score", "--label", "label"]
            ignored = [word for name in columns for word in ("--ignore", name) if name != "id"]
            del columns
            (plain, _), (looking, _) = (measure(*words, *more, runs=3) for more in (ignored, []))
            show(f"{rows:,} rows: {looking:.1f} s against {plain:.1f} s", looking / plain, most=1.5)


if __name__ == "__main__":
    given = [*map(int, sys.argv[1:3])]
    for part in (rates, cost):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part(*given, *(400, 1)[len(given) :])
