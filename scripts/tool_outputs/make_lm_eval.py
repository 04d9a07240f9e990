"""Write sample logs of lm-evaluation-harness. Needs `pip install lm-eval==0.4.13`.

The dummy model's scores are random but seeded. A first run shows them, and the right answers of the second run are
set so that the model has some skill.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import OUT, measures, record

QUESTIONS = 40
WORDS = ["red", "green", "blue", "yellow", "violet", "orange"]
DIGITS = list("012345")


def metrics(*names):
    return {"metric_list": [{"metric": name, "aggregation": "mean", "higher_is_better": True} for name in names]}


BASE = {"output_type": "multiple_choice", "doc_to_text": "question", "doc_to_choice": "choices"}
BASE |= {"doc_to_target": "answer", **metrics("acc", "acc_norm")}
GENERATE = {"output_type": "generate_until", "doc_to_choice": None, "generation_kwargs": {"until": ["."]}}
# A task's name, the words of its choices, the numbers of choices, and how it differs from BASE.
TASKS = [
    ("index", WORDS, [4], {}),
    ("text", WORDS, [4], {"doc_to_target": "text"}),
    ("number_text", DIGITS[:4], [4], {"doc_to_target": "text"}),
    ("number_index", DIGITS[:4], [4], {}),
    ("ragged", WORDS, [2, 3, 4, 5], {}),
    ("two", ["no", "yes"], [2], {}),
    ("contexts", WORDS, [2], {"doc_to_text": "answer", "doc_to_target": "ending"}),
    ("mutual_info", WORDS, [4], metrics("acc", "acc_mutual_info")),
    ("acc_norm", WORDS, [4], metrics("acc_norm")),
    ("acc_norm_number_text", DIGITS[:4], [4], {"doc_to_target": "text", **metrics("acc_norm")}),
    ("generate", WORDS, [4], {**GENERATE, "doc_to_target": "text", **metrics("exact_match")}),
]


def run(docs):
    """Return each task's log, and the harness's results."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for task, _, _, changes in TASKS:
            data = folder / f"{task}.jsonl"
            data.write_text("".join(json.dumps({**d, "text": d["choices"][d["answer"]]}) + "\n" for d in docs[task]))
            source = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": str(data)}}}
            config = {"task": f"made_{task}", "test_split": "test", **source, **BASE, **changes}
            (folder / f"{task}.yaml").write_text(json.dumps(config))
        flags = ["--tasks", ",".join(f"made_{task}" for task in docs), "--include_path", name, "--output_path", name]
        subprocess.run([sys.executable, "-m", "lm_eval", "--model", "dummy", "--log_samples", *flags], check=True)
        logs = {task: next(folder.rglob(f"samples_made_{task}_2*.jsonl")).read_bytes() for task in docs}
        return logs, json.loads(next(folder.rglob("results_*.json")).read_text())["results"]


def probabilities(log):
    for line in map(json.loads, log.splitlines()):
        # With acc_mutual_info, the choices' scores are followed by their scores without the question.
        weights = np.exp([float(score) for score, _ in line["filtered_resps"][: len(line["doc"]["choices"])]])
        yield weights / weights.sum()


rng = np.random.default_rng(0)
docs = {task: [] for task, *_ in TASKS}
for task, words, sizes, _ in TASKS:
    for i in range(QUESTIONS):
        choices = words if task == "two" else rng.permutation(words)[: rng.choice(sizes)].tolist()
        doc = {"question": f"What is on card {i}?", "choices": choices, "answer": 0}
        if task == "contexts":
            doc = {"choices": [f"On card {i}, {word}" for word in choices], "ending": "is printed.", "answer": 0}
        docs[task].append(doc)

logs, _ = run(docs)
for task in docs.keys() - {"generate"}:
    rng = np.random.default_rng(list(task.encode()))
    for doc, p in zip(docs[task], probabilities(logs[task]), strict=True):
        doc["answer"] = int(p.argmax() if rng.random() < 0.8 else rng.choice(np.argsort(p)[:-1]))

logs, results = run(docs)
for task, _, sizes, _ in TASKS:
    name = f"lm_eval_{task}.jsonl.gz"
    (OUT / name).write_bytes(gzip.compress(logs[task], mtime=0))
    reported = {k.split(",")[0]: v for k, v in results[f"made_{task}"].items() if "," in k and "stderr" not in k}
    values = {"rows": QUESTIONS, "accuracy": None, "brier": None, "reading": None}
    if task != "generate":
        answers = [doc["answer"] for doc in docs[task]]
        values = measures(probabilities(logs[task]), answers, "binary" if sizes == [2] else "multiclass")
        assert values["accuracy"] == reported.get("acc", values["accuracy"])
    record(name, {**values, "reported": reported})
