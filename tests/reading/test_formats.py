"""A new format takes an adapter and a line of the registry."""

import csv
from pathlib import Path

import numpy as np
import pytest

from tests.made import binary, table
from tui_calib import fit, save
from tui_calib.reading.formats import registry
from tui_calib.reading.formats.adapter import Adapter


class Pairs(Adapter):
    """Four bytes of magic, then a score and a label for each row, as doubles."""

    types = ("DOUBLE", "DOUBLE")

    @staticmethod
    def recognises(file):
        return file.source.magic == b"PAIR"

    def read_names(self):
        scores, labels = np.fromfile(self.file.path, offset=4).reshape(-1, 2).T.copy()
        self.database.register("pairs", {"n": np.arange(len(scores)), "__0": scores, "__1": labels})
        return "score", "label"

    @property
    def scan(self):
        return "(SELECT __0, __1 FROM pairs)"


class JoinedPairs(Pairs):
    """The same rows from a join, and with a query for each column."""

    columns_per_pass = 1

    @property
    def scan(self):
        return "(SELECT a.__0, b.__1 FROM (FROM pairs ORDER BY __0) a JOIN pairs b USING (n) ORDER BY n)"


@pytest.fixture(params=[Pairs, JoinedPairs], autouse=True)
def registered(request, monkeypatch):
    monkeypatch.setattr(registry, "FORMATS", [request.param, *registry.FORMATS])


def pairs_file(scores, labels):
    Path("a.pairs").write_bytes(b"PAIR" + np.column_stack([scores, labels]).tobytes())
    return "a.pairs"


def test_a_registered_format_reports_as_a_csv_does(report):
    p, y = binary(300)
    files = pairs_file(p, y), table({"score": p, "label": y})
    ours, plain = (report(file, "--where", "score > 0.1")["models"] for file in files)
    assert ours == plain


def test_a_registered_format_is_applied_in_order(cli):
    p, y = binary(300)
    calibrator = fit(p, y, method="platt")
    save(calibrator, "m.json")
    header, *rows = csv.reader(cli("apply", "m.json", pairs_file(p, y)).out.splitlines())
    assert header == ["score", "label", "calibrated"]
    assert np.array_equal(np.array(rows, dtype=float), np.column_stack([p, y, calibrator.predict(p)]))


def test_a_bad_value_in_a_registered_format_is_located(refusal):
    p, y = binary(300)
    p[6] = 1.5
    assert "a.pairs, row 7, column 'score': '1.5' is not a probability" in refusal("report", pairs_file(p, y))
