"""The rows behind a number are as many as the number says, and are the file's own."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from tests.made import binary, classes_file, table
from tui_calib.analyses.acting.point import operating_point
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.results import analyse
from tui_calib.analyses.rows.parts import Parts
from tui_calib.data.source import Source
from tui_calib.options.grades import as_grades
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.study.opening import open_dataset

P, Y = binary(900)
P = P.round(2)
AT = np.arange(900)


def studied(file, reading, **settings):
    settings = Settings(no_intervals=True, metrics=("ece",), **settings)
    dataset, _ = open_dataset(Source(Path(file)), Plan(reading, settings))
    return dataset, analyse(dataset, settings).studies[-1]


@pytest.mark.parametrize(
    ("reading", "settings"),
    [
        ({}, {}),
        ({"where": "at_ % 4 > 0"}, {"folds": 3}),
        ({"count": "n"}, {}),
        ({"count": "n"}, {"folds": 3}),
        ({"score": ("score", "patchy")}, {"coverage": 0.8}),
        ({"score": ("percent",), "kind": "percent"}, {"holdout": 0.3}),
    ],
)
def test_the_counts_are_those_that_were_opened(reading, settings):
    columns = {"at_": AT, "score": P, "percent": (100 * P).round(), "patchy": np.where(AT % 5, P.astype(str), "")}
    columns |= {"label": np.where(AT % 13, Y.astype(str), ""), "n": 1 + AT % 3, "shop": AT % 4, "week": AT // 300}
    reading = {"score": ("score",), "label": "label", "by": "shop", "time": "week", "ignore": ("n",)} | reading
    options = {"methods": ("isotonic",), "top": 0.2, "grades": as_grades("A=0.2,B=0.5,C"), "split_by_time": False}
    dataset, study = studied(table(columns), Reading(**reading), **options, **settings)
    parts, bins = Parts(dataset, study, "isotonic"), study.outcomes["isotonic"].scored.bins

    def found(name):
        return ANALYSES[name].run(study, "isotonic")

    opened = [(parts.bin(bins, at), *each) for at, each in enumerate(zip(bins.rows, bins.observed, strict=True))]
    opened += [(parts.band(each), each.rows, each.observed) for each in found("bands")]
    opened += [(parts.grade(at), each.rates.rows, each.rates.observed) for at, each in enumerate(found("grades"))]
    opened += [(parts.subgroup(each.name), each.rows, each.base_rate) for each in found("subgroups")]
    opened += [(parts.period(each.name), each.rows, each.base_rate) for each in found("drift").periods]
    point = operating_point(study, "isotonic")
    for at, count in enumerate(astuple(point.counts)):
        listing = parts.count("chosen", point.threshold, acted=at < 2, happened=at % 2 == 0, subject="")
        opened.append((listing, count, 1 - at % 2))
    for listing, rows, rate in opened:
        assert [listing.rows, listing.rates[1]] == pytest.approx([rows, rate])
        assert listing.raw == pytest.approx(P[listing.places]) and np.array_equal(listing.labels, Y[listing.places])


def test_those_of_a_class_and_of_a_top_label_bin():
    dataset, study = studied(classes_file(rows=400), Reading(), methods=("vector",))
    parts, outcome = Parts(dataset, study, "vector"), study.outcomes["vector"]
    assert [parts.of_class(each.name).rows for each in outcome.classes] == [each.rows for each in outcome.classes]
    bins = outcome.scored.bins
    for at in range(len(bins.index)):
        assert parts.bin(bins, at).rates == pytest.approx((bins.predicted[at], bins.observed[at]))
