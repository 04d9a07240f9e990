"""Write the output of a text-classification pipeline. Needs `pip install torch transformers pandas`."""

import numpy as np
import pandas as pd
import torch
from common import OUT, expect
from transformers import pipeline

THINGS = ["film", "plot", "cast", "score", "ending", "script"]
WORDS = ["awful", "dull", "slow", "long", "odd", "plain", "quiet", "simple", "okay", "decent", "fine", "superb"]

# A review is the more often positive, the later its words come in WORDS.
rng = np.random.default_rng(0)
picks = rng.integers(len(WORDS), size=(120, 2))
texts = [f"The {rng.choice(THINGS)} was {WORDS[a]}, and {WORDS[b]}." for a, b in picks]
truth = (picks.sum(axis=1) + rng.normal(0, 2, len(picks)) > 11).astype(int)

classify = pipeline("text-classification", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
with torch.no_grad():
    p = classify.model(**classify.tokenizer(texts, padding=True, return_tensors="pt")).logits.softmax(1).numpy()
cases = pd.DataFrame({"text": texts, "true_label": truth})
top, every = pd.DataFrame(classify(texts)), classify(texts, top_k=None)

cases.join(top).to_csv(OUT / "transformers_01.csv", index=False)
named = cases.assign(true_label=[classify.model.config.id2label[y] for y in truth])
named.join(top).to_csv(OUT / "transformers_text.csv", index=False)
for name in ["transformers_01.csv", "transformers_text.csv"]:
    expect(name, p, [0, 1], truth, top_label=True, binary_brier=round(float(np.mean((p[:, 1] - truth) ** 2)), 8))

# The pipeline returns a bare list for each text, so `scores` is this script's name for it.
named.assign(scores=every).to_json(OUT / "transformers_top_k.jsonl", orient="records", lines=True)
expect("transformers_top_k.jsonl", p, [0, 1], truth)
