"""Every command in the docs' table of shapes, run as written on a file of that shape."""

import json
import re
import shlex
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pytest
from scipy.special import log_softmax, logit, softmax
from sklearn.metrics import log_loss, roc_auc_score

from tests.made import ROOT, binary, multiclass, table

TABLE = (ROOT / "docs/reference/input.md").read_text().split("## Shapes")[1].split("\n\n")[1]
COMMANDS = re.findall(r"`tui-calib (.*?)`", TABLE)
ROWS = 240
AT = np.arange(ROWS)
P, Y = binary(ROWS)
OTHER_P, OTHER_Y = binary(ROWS, seed=1)
Z, K = multiclass(ROWS, 3)
PLAIN = {"score": P, "label": Y}
LATE = AT >= 100
# Every other question lacks its last wrong choice.
LOGPROBS = log_softmax(np.column_stack([Z, np.where(AT % 2, 0.0, -np.inf)]), axis=1)
CHOICES = [row[np.isfinite(row)].tolist() for row in LOGPROBS]
LOSS, CLASS_LOSS = log_loss(Y, P), log_loss(K, softmax(Z, axis=1))
CHOICE_LOSS = -LOGPROBS[AT, K].mean()
SIZES = 1 + AT % 3


def columns(prefix, matrix):
    return {f"{prefix}_{k}": column for k, column in enumerate(matrix.T)}


def some(named, rows):
    return {name: values[rows] for name, values in named.items()}


def json_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def lists():
    json_lines("lists.jsonl", ({"logits": z.tolist(), "label": int(k)} for z, k in zip(Z, K, strict=True)))
    with duckdb.connect() as database:
        database.execute("COPY (FROM 'lists.jsonl') TO 'lists.parquet'")


def questions():
    json_lines("questions.jsonl", ({"logprobs": z, "answer": int(k)} for z, k in zip(CHOICES, K, strict=True)))


def harness():
    def sample(at):
        answers = [[str(each - 1), "False"] for each in CHOICES[at]]
        right = float(LOGPROBS[at].argmax() == K[at])
        return {"doc_id": at, "doc": {"question": "?"}, "target": str(K[at]), "filtered_resps": answers, "acc": right}

    json_lines("samples.jsonl", map(sample, range(ROWS)))


def arrays():
    np.save("logits.npy", Z)
    np.save("labels.npy", K)
    np.savez("outputs.npz", logits=Z, labels=K)


def folder():
    for day, rows in {"01-30": AT < 40, "01-31": (AT >= 40) & ~LATE, "02-01": LATE}.items():
        Path(f"scores/dt=2025-{day}").mkdir(parents=True)
        table(some(PLAIN, rows), f"scores/dt=2025-{day}/part.csv")
    Path("scores/_SUCCESS").touch()


def two_sides():
    table(some(PLAIN, ~LATE), "valid.csv")
    table(some(PLAIN, LATE), "test.csv")


def workbook():
    book = openpyxl.Workbook()
    for title, rows in {"May": (OTHER_P, OTHER_Y), "June": (P, Y)}.items():
        sheet = book.create_sheet(title)
        for row in [("score", "label"), *zip(*(each.tolist() for each in rows), strict=True)]:
            sheet.append(row)
    book.save("book.xlsx")


def outcomes():
    table({"id": AT, "score": P}, "scores.csv")
    table(some({"id": AT, "outcome": Y}, AT[LATE][::-1]), "outcomes.csv")


def loss(rows):
    return log_loss(Y[rows], P[rows])


SHAPES = {
    "FILE": ({"y_prob": P, "y_true": Y}, [LOSS]),
    "FILE --score p_default --label outcome": ({"p_default": P, "outcome": Y, "p": OTHER_P, "y": OTHER_Y}, [LOSS]),
    "FILE --positive spam": ({"score": P, "label": np.where(Y, "spam", "work")}, [LOSS]),
    "FILE --kind logit": ({"score": logit(P), "label": Y}, [LOSS]),
    "FILE --kind percent": ({"score": 100 * P, "label": Y}, [LOSS]),
    "FILE --score points --kind score": ({"points": 600 + 20 * logit(P), "label": Y}, [roc_auc_score(Y, P)]),
    "FILE --score old --score new": ({"old": P, "new": P**2, "label": Y}, [LOSS, log_loss(Y, P**2)]),
    "FILE --classes score_0,score_1": ({"score_0": 1 - P, "score_1": P, "label": Y}, [LOSS]),
    "FILE --label truth --predicted guess --score confidence": (
        {"truth": K, "guess": Z.argmax(axis=1), "confidence": softmax(Z, axis=1).max(axis=1)},
        [log_loss(Z.argmax(axis=1) == K, softmax(Z, axis=1).max(axis=1))],
    ),
    "FILE --score 'probs[0]' --predicted 'classes[0]'": (
        {
            "probs": [*map(str, np.sort(softmax(Z, axis=1))[:, ::-1].tolist())],
            "classes": [*map(str, np.argsort(-Z).tolist())],
            "label": K,
        },
        [log_loss(Z.argmax(axis=1) == K, softmax(Z, axis=1).max(axis=1))],
    ),
    "FILE --classes 'logit_*'": (columns("logit", Z) | {"label": K}, [CLASS_LOSS]),
    "FILE --classes 'old_*' --classes 'new_*'": (
        columns("old", Z) | columns("new", Z / 2) | {"label": K},
        [CLASS_LOSS, log_loss(K, softmax(Z / 2, axis=1))],
    ),
    "FILE --score 'p_*' --label 'y_*'": (
        {"p_a": P, "p_b": OTHER_P, "y_b": OTHER_Y, "y_a": Y},
        [LOSS, log_loss(OTHER_Y, OTHER_P)],
    ),
    "lists.parquet --classes logits": (lists, [CLASS_LOSS]),
    "questions.jsonl --classes logprobs --label answer": (questions, [CHOICE_LOSS]),
    "samples.jsonl": (harness, [CHOICE_LOSS]),
    "logits.npy --labels labels.npy": (arrays, [CLASS_LOSS]),
    "outputs.npz": (arrays, [CLASS_LOSS]),
    "scores/ --by dt": (folder, [LOSS]),
    "'scores/dt=2025-01-*/*.csv'": (folder, [loss(~LATE)]),
    "valid.csv --test test.csv": (two_sides, [loss(LATE)]),
    "book.xlsx --sheet June": (workbook, [LOSS]),
    "scores.csv --labels outcomes.csv --on id": (outcomes, [loss(LATE)]),
    "FILE --split part": (PLAIN | {"part": np.where(LATE, "test", "val")}, [loss(LATE)]),
    "FILE --group customer_id": (PLAIN | {"customer_id": AT // 3}, [LOSS]),
    "FILE --weight w": (PLAIN | {"w": SIZES / 2}, [log_loss(Y, P, sample_weight=SIZES)]),
    "FILE --count n": (PLAIN | {"n": SIZES}, [log_loss(Y, P, sample_weight=SIZES)]),
    "FILE --where \"region = 'EU' and year(day) >= 2024\"": (
        PLAIN | {"region": np.where(AT % 2, "EU", "US"), "day": np.where(LATE, "2024-03-01", "2023-03-01")},
        [loss(LATE & (AT % 2 == 1))],
    ),
}
"""For each command: the columns of FILE or what writes its files, and each model's raw log loss on the test rows.

A score on a scale of its own has only an AUC.
"""


def test_the_table_has_these_commands_and_no_others():
    assert sorted(COMMANDS) == sorted(SHAPES)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_reads_its_shape(cli, command):
    made, expected = SHAPES[command]
    made() if callable(made) else table(made, "FILE")
    words = shlex.split(command)
    every_row = [] if {"--test", "--split"} & set(words) else ["--holdout", "0"]
    models = cli("report", *words, *every_row, "--methods", "raw", "--no-intervals", "--json").json["models"]
    metric = "auc" if "points" in words else "log_loss"
    assert [model["methods"]["raw"]["metrics"][metric] for model in models] == pytest.approx(expected)
