"""What other tools really write. tests/tools/README.md says how each file was made."""

import gzip
import json
from pathlib import Path

import pytest

from tests.made import ROOT, raw_metrics

TOOLS = ROOT / "tests" / "tools"
EXPECTED = json.loads((TOOLS / "expected.json").read_text())
REFUSED = {"distribution": "Remove the stars", "generate": "no log-likelihood"}
ASKS = ("azure_ml_text", "transformers_top_k")


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_a_tools_output_gives_its_own_numbers(report, answered, refusal, name):
    expected = EXPECTED[name]
    for word, cause in REFUSED.items():
        if word in name:
            assert cause in refusal("report", TOOLS / name)
            return
    document = (answered if name.startswith(ASKS) else report)(TOOLS / name)
    accuracy = expected.get("decision_accuracy") if name.startswith("pycaret") else None
    assert document["data"]["rows"] == expected["rows"]
    assert raw_metrics(document)["accuracy"] == pytest.approx(accuracy or expected["accuracy"], abs=1e-7)
    assert raw_metrics(document)["brier"] == pytest.approx(expected["brier"], abs=3e-4)
    if "acc" in expected.get("reported", {}):
        assert raw_metrics(document)["accuracy"] == pytest.approx(expected["reported"]["acc"])


def test_targets_that_may_be_positions_or_text_need_a_metric_to_tell(refusal):
    with gzip.open(TOOLS / "lm_eval_acc_norm_number_text.jsonl.gz") as log:
        rows = [{key: value for key, value in json.loads(line).items() if key != "acc_norm"} for line in log]
    Path("log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "Add acc" in refusal("report", "log.jsonl")
