"""NumPy files and workbooks give what the same rows give as a CSV."""

import pickle
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests.made import binary, multiclass, raw_metrics, table
from tui_calib.reading.formats.excel import workbook
from tui_calib.reading.formats.npy import numpy_arrays

P, Y = binary(200)
Z, K = multiclass(200, 3)
WORDS = np.array(["cat", "dog", "émeu"])


def structured(**fields):
    return np.rec.fromarrays(list(fields.values()), names=list(fields))


@pytest.mark.parametrize(
    ("saved", "scores"),
    [
        ({"probs": P, "labels": Y}, P),
        ({"probs": P[:, None], "labels": Y[:, None].astype(bool), "epoch": 3}, P),
        ({"probs": P.astype(np.float16), "labels": np.where(Y, b"yes", b"no")}, P.astype(np.float16)),
        ({"arr_0": P.astype(">f8"), "arr_1": Y.astype(np.float32)}, P),
        (structured(score=P, label=Y.astype(np.uint8)), P),
        (np.column_stack([P, Y]), P),
        ({"logits": Z, "labels": K}, Z),
        ({"logits": np.asfortranarray(Z), "labels": np.eye(3)[K]}, Z),
        ({"logits": Z[:, None, :].astype(np.float32), "y": K}, Z.astype(np.float32)),
        ({"logits": Z, "labels": WORDS[K], "classes": WORDS}, Z),
    ],
)
def test_arrays_give_the_result_of_the_csv(report, saved, scores):
    if isinstance(saved, dict):
        np.savez_compressed(name := "a.npz", **saved)
    else:
        np.save(name := "a.npy", saved)
    scores = scores.astype(float)
    classes = {f"logit_{k}": column for k, column in enumerate(scores.T)} if scores.ndim == 2 else None
    clean = table(classes | {"label": K} if classes else {"score": scores, "label": Y})
    assert raw_metrics(report(name)) == raw_metrics(report(clean))


def test_a_calibrator_applies_to_the_next_array(cli):
    np.savez("a.npz", Z, K)
    np.save("next.npy", Z[:3])
    assert cli("fit", "a.npz", "--method", "temperature", "-o", "m.json").status == 0
    header, *rows = cli("apply", "m.json", "next.npy").out.splitlines()
    assert header.startswith("score_0,score_1,score_2,calibrated")
    assert np.array_equal(np.loadtxt(rows, delimiter=",")[:, :3], Z[:3])


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_nothing_is_unpickled(refusal):
    np.save("a.npy", np.array([Trap()]))
    np.savez("a.npz", score=P, label=np.array([Trap()] * len(P)))
    Path("a.bin").write_bytes(pickle.dumps(Trap()))
    Path("a.pkl").write_bytes(pickle.dumps(Trap(), 0))
    with zipfile.ZipFile("a.pt", "w") as archive:
        archive.writestr("a/data.pkl", pickle.dumps(Trap()))
    ways = {"npy": "numpy.save(", "npz": "numpy.savez(", "bin": "read_pickle", "pkl": "read_pickle", "pt": "torch.load"}
    for ending, way in ways.items():
        assert way in refusal("report", f"a.{ending}")
    assert not Path("sprung").exists()


def test_arrays_that_are_no_table(refusal):
    np.savez("a.npz", logits=Z, labels=K[1:])
    assert "(199,)" in refusal("report", "a.npz")
    for array, words in ((np.zeros((4, 3, 2)), "(4, 3, 2)"), (P * 1j, "complex"), (P[:0], "empty")):
        np.save("a.npy", array)
        assert words in refusal("report", "a.npy")
    np.save("a.npy", Z)
    for name in ("a.npy", "a.npz"):
        Path(name).write_bytes(Path(name).read_bytes()[:-100])
        assert "damaged" in refusal("report", name)


def book(name="a.xlsx", formats=(), **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for column, shown in formats:
            for cell in sheet[column]:
                cell.number_format = shown
    made.save(name)
    return name


ROWS = [["score", "label"], *zip(P.round(4).tolist(), Y.tolist(), strict=True)]


def test_a_sheet_as_people_lay_it_out(report):
    days = [datetime(2025, 1, 1) + timedelta(at % 2) for at in range(len(P))]
    rows = [[None, score, bool(label), day] for (score, label), day in zip(ROWS[1:], days, strict=True)]
    rows = [[None, "Scores,\nby day"], [], [None, "score", "label", "day"], *rows[:9], [], *rows[9:]]
    name = book(notes=[["Made in", 2025]], data=rows, formats=[("B", "0.0%")])
    clean = table({"score": P.round(4), "label": Y, "day": [day.date() for day in days]})
    ours, theirs = (report(each, "--where", "day > '2025-01-01'") for each in (name, clean))
    assert ours["data"]["left_out"] == theirs["data"]["left_out"]
    assert ours["data"]["rows"] == 100
    assert raw_metrics(ours)["brier"] == pytest.approx(raw_metrics(theirs)["brier"], rel=1e-12)
    percent = report(name, "--where", "day > '2025-01-01'", "--kind", "percent")
    assert raw_metrics(percent)["brier"] == pytest.approx(raw_metrics(theirs)["brier"], rel=1e-12)


def test_several_tables_ask(report, refusal):
    name = book(May=ROWS, June=ROWS[:51])
    assert "--sheet May" in refusal("report", name)
    assert report(name, "--sheet", "june")["data"]["rows"] == 50
    assert "June" in refusal("report", name, "--sheet", "July")


def test_a_folder_of_workbooks(report):
    Path("books").mkdir()
    book("books/a.xlsx", data=ROWS[:51])
    book("books/b.xlsx", data=[ROWS[0], *ROWS[51:]])
    assert raw_metrics(report("books")) == raw_metrics(report(book(data=ROWS)))


def test_an_error_cell_is_bad_and_is_named_by_its_row(refusal):
    name = book(data=[["Two\nlines"], *ROWS[:8], ["#DIV/0!", 1], *ROWS[8:]])
    assert "row 10," in refusal("report", name)


def test_old_and_protected_workbooks(refusal):
    Path("a.xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    assert "save a copy as .xlsx without a password" in refusal("report", "a.xls")


def test_limits_on_the_unpacked_size(refusal, monkeypatch):
    np.savez_compressed("a.npz", score=P, label=Y)
    for module, name in ((numpy_arrays, "a.npz"), (workbook, book(data=ROWS))):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 1000)
        assert "the limit is 1,000" in refusal("report", name)
