"""Files as people save them give the clean result, or a message that names the cause."""

import gzip
import json
import os
import re
from pathlib import Path

import duckdb
import numpy as np
import pytest
from scipy.special import log_softmax, logit, softmax

from tests.made import ROOT, binary, multiclass, raw_metrics, table, text_file

CLEAN = "id,score,label\n1,0.25,0\n2,0.75,1\n3,0.5,0\n4,0.875,1\n"
BRIER = (0.25**2 + 0.25**2 + 0.5**2 + 0.125**2) / 4
HEADER, ROWS = CLEAN.split("\n", 1)
SPELLINGS = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"0\.(\d+)", r'"0,\1"', CLEAN),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n   \n", 2) + ",,\n\n",
    "title": "Model scores, March\n\n" + CLEAN,
    "padded title": "Model scores,,\n,,\n" + CLEAN,
    "metadata": "Exported,2026-01-01\nRows,4\n\n" + CLEAN,
    "quote in the title": 'The 5" model\n' + CLEAN,
    "wrapped header": CLEAN.replace("score", '"model\nscore"'),
    "two header rows": "Key,Values,Values\n" + CLEAN,
    "comments": "# scores, March\n# by the old model\nscore,label\n0.25,0\n0.75,1\n0.5,0\n0.875,1\n",
    "r table with commas": 'score,label\n"1",0.25,0\n"2",0.75,1\n"3",0.5,0\n"4",0.875,1\n',
    "a year for a name": CLEAN.replace("score", "2024"),
    "typeset minus": CLEAN.replace("0.25", "2.5e−1"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": f"{HEADER}\n" + ROWS.replace("\n", ",\n"),
    "no header": ROWS,
    "pandas index": CLEAN.replace("id", ""),
    "pandas numbered columns": "0,1\n0.25,0\n0.75,1\n0.5,0\n0.875,1\n",
    "numpy": "# score label\n2.5e-01 0.0e+00\n7.5e-01 1.0e+00\n5.0e-01 0.0e+00\n8.75e-01 1.0e+00\n",
    "r table": '"score" "label"\n"1" 0.25 FALSE\n"2" 0.75 TRUE\n"3" 0.5 FALSE\n"4" 0.875 TRUE\n',
    "aligned": "  score  label\n  0.25       0\n  0.75       1\n  0.5        0\n  0.875      1\n",
    "percent signs": "score,label\n25%,no\n75 %,YES\n50%,No\n87.5%,yes\n",
    "percentages": "risk_pct,label\n25,-1\n75,+1\n50,-1\n87.5,1.0\n",
    "other language": "Wahrscheinlichkeit,Ausfall\n0.25,0\n0.75,1\n0.5,0\n0.875,1\n",
    "predicted class too": "y_true,y_pred,y_prob\n0,0,0.25\n1,1,0.75\n0,0,0.5\n1,1,0.875\n",
    "two probabilities": "prob_yes,prob_no,truth\n0.25,0.75,no\n0.75,0.25,yes\n0.5,0.5,no\n0.875,0.125,yes\n",
    "line break in a cell": 'note,score,label\n"a\nb",0.25,0\nc,0.75,1\nd,0.5,0\ne,0.875,1\n',
    "json lines": "".join(
        json.dumps({"score": p, "label": y}) + "\n"
        for p, y in [(0.25, False), (0.75, True), (0.5, False), (0.875, True)]
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(report, name):
    document = report(text_file(SPELLINGS[name]))
    assert (document["data"]["rows"], raw_metrics(document)["brier"]) == (4, pytest.approx(BRIER))


def test_gzip_parquet_encodings_and_odd_names(report):
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    duckdb.sql(f"COPY (FROM '{text_file(CLEAN)}') TO 'a.parquet'")
    text_file(CLEAN.replace("0.25", "0.9"), "it's 1.csv")
    wide = text_file(CLEAN.replace("score", "確率"), "b.csv", "utf-16")
    for words in (["a.csv.gz"], ["a.parquet"], [text_file(CLEAN, "it's [1].csv")], [wide, "--encoding", "utf-16"]):
        assert raw_metrics(report(*words))["brier"] == pytest.approx(BRIER)


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("", "", ["empty"]),
        (HEADER + "\n", "", ["no rows"]),
        (CLEAN.replace("0.5", "n.a."), "", ["line 4", "'score'", "'n.a.'", "--drop-invalid"]),
        (CLEAN.replace("0.5", "inf"), "", ["line 4", "'inf'"]),
        ("Title\n\n" + CLEAN.replace("\n3,0.5", "\n\n3,oops"), "", ["line 7", "'oops'"]),
        (CLEAN.replace("3,0.5,0", "3,0.5"), "", ["line 4", "2 cells"]),
        (CLEAN.replace("3,0.5,0", "3,0,5,0"), "", ["line 4", "4 cells"]),
        (CLEAN.replace("3,", '"3,'), "", ["quote"]),
        ("score,label\n0,25,0\n0,75,1\n", "", ["line 2", "3 cells"]),
        ("score,label\n0.5,1,9\n0.2,0\n0.7,1\n0.8,1\n", "", ["line 2", "3 cells"]),
        ("score,label\n12,0\n55,1\n80,1\n-1,0\n", "", ["'-1'", "percentage"]),
        ("score,label,male\n0.1,0.15,0\n0.5,0.45,1\n0.9,0.85,1\n", "", ["'label' holds"]),
        ("logit_0,logit_1,logit_2,label\n3,(1),(2),0\n(1),2,(3),1\n(1),(2),1,2\n", "", ["line 2", "'(1)'"]),
        (CLEAN + "Total,2.375,2\n", "", ["line 6"]),
        (CLEAN.replace("0.5", "1.2"), "", ["'1.2'", "--kind"]),
        ("score,label\n" + "-0.01,0\n" * 9 + "0.4,1\n", "", ["-0.01", "9 rows"]),
        ("score,label\n-0.1,0\n-2.3,1\n-0.7,1\n", "", ["--kind logit"]),
        ("score,label\n0.2,cat\n0.7,dog\n", "", ["'cat'", "--positive"]),
        ("score,label\n0.2,1\n0.7,2\n", "", ["--positive"]),
        (CLEAN, "--positive yes", ["'yes' does not occur"]),
        ("a,b,label\n0.2,0.3,0\n0.7,0.6,1\n", "", ["'a', 'b'", "--score a"]),
        ("model_0,model_1,label\n0.2,0.3,0\n0.7,0.6,1\n", "", ["--score"]),
        ("score,a,b\n0.2,1,0\n0.7,0,1\n", "", ["'a', 'b'", "--label"]),
        ("score,score,label\n0.2,0.3,0\n0.7,0.6,1\n", "--score score", ["2 columns named"]),
        (CLEAN, "--score scroe", ["'scroe'", "'score'"]),
        (CLEAN, "--score label --label label", ["named twice"]),
        ("score,label\nNA,0\n,1\n", "", ["2 missing"]),
        ("score,label,w\n0.2,0,1\n0.7,1,-2\n", "--weight w", ["line 3", "'-2'"]),
        ("score,label,n\n0.2,0,1\n0.7,1,1.5\n", "--count n", ["whole number"]),
        ("score;label;n\n0,2;0;1.000\n0,7;1;20\n", "--count n", ["'1.000'"]),
        ("score,label,s\n0.2,0,test\n0.7,1,oot\n", "--split s", ["'oot'"]),
        ("score,label,t\n0.2,0,03/04/2024\n0.7,1,04/03/2024\n", "--time t", ["2024-03-31"]),
        ("p_a,p_b,p_c,label\n.8,.1,.1,a\n.1,.8,.1,b\n.1,.1,.8,c\n.1,.1,.8,d\n", "", ["'d' has no score column"]),
        ("p_a,p_b,p_c,label\n.8,.1,.1,a\n.1,.8,.1,b\n.9,.9,.9,c\n", "", ["line 4", "sum to 2.7"]),
        (CLEAN, "--where nope>1", ["--where", "nope"]),
        (CLEAN, "--where id>9", ["4 filtered"]),
        (CLEAN, "--encoding klingon", ["--encoding"]),
        ("PK\x03\x04\0\0binary", "", ["binary file"]),
        ("x" * 2_000_001, "", ["longer than the limit"]),
        (",".join(["c"] * 5001) + "\n" + ",".join(["1"] * 5001), "", ["limit is 5,000"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals(refusal, text, flags, words):
    message = refusal("report", text_file(text), "--holdout", "0", *flags.split())
    assert [word for word in words if word not in message] == []


def test_paths_and_bytes_that_are_no_table(refusal):
    assert "No such file" in refusal("report", "absent.csv")
    assert "folder with no table" in refusal("report", ".")
    assert "device" in refusal("report", os.devnull)
    Path("cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    assert "gzip" in refusal("report", "cut.csv.gz")
    assert "--encoding" in refusal("report", text_file(CLEAN + "5,0.5,0\n" * 9000 + "6,0.5,é\n", encoding="cp1252"))


def test_dropped_rows_are_counted(report):
    file = text_file(CLEAN + "5,NA,1\n6,,0\n7,0.5,null\n8,NaN,1\n9,bad,1\n10,0.5\n")
    document = report(file, "--drop-invalid")
    assert raw_metrics(document)["brier"] == pytest.approx(BRIER)
    assert (document["data"]["dropped"], document["data"]["left_out"]["invalid"]) == (6, 2)


def test_a_filter_comes_before_the_checks_and_reads_no_other_file(report, refusal):
    file = text_file("Home Region,day,score,label\nEU,2024-01-05,0.25,0\nUS,2024-01-05,7,0.5\nEU,2023-01-05,0.9,0\n")
    assert raw_metrics(report(file, "--where", """"Home Region" = 'EU' and year(day) > 2023"""))["brier"] == 0.0625
    other = text_file(CLEAN, "other.csv")
    assert "--where" in refusal("report", file, "--where", f"score in (select score from '{other}')")


def test_a_file_sorted_by_label_is_judged_on_all_of_it(report):
    p, y = binary(9000)
    order = np.argsort(y)
    assert report(table({"x": p[order], "z": y[order]}))["models"][0]["base_rate"] == pytest.approx(y.mean())


@pytest.mark.parametrize(
    ("name", "scale", "kind"),
    [
        ("s", logit, "logit"),
        ("s", lambda p: 100 * p, "percent"),
        ("s", lambda p: (600 - 50 * logit(p)).round(), "score"),
        ("s", lambda p: np.ceil(p * 10), "score"),
        ("logit", lambda p: p, "logit"),
    ],
)
def test_kinds(report, name, scale, kind):
    p, y = binary(300)
    assert report(table({name: scale(p), "label": y}))["models"][0]["kind"] == kind


def test_doubtful_readings_are_warned_of(report):
    p, y = binary(300)
    assert "-999" in report(table({"score": [-999, *logit(p[1:])], "label": y}), "--kind", "logit")["warnings"][0]
    assert "within 0 to 1" in report(table({"score": p, "label": y}), "--kind", "logit")["warnings"][0]
    assert report(table({"score": logit(p), "label": y}))["warnings"] == []


def test_a_real_third_class_is_not_offered_for_dropping(refusal):
    labels = ["a"] * 50 + ["b"] * 35 + ["c"] * 15
    assert "3 values" in refusal("report", table({"score": binary(100)[0], "label": labels}), "--positive", "a")


def test_top_one_files(report):
    logits, y = multiclass(300)
    p = softmax(logits, axis=1)
    top = report(table({"true_label": y, "pred_label": p.argmax(axis=1), "confidence": p.max(axis=1)}))
    whole = report(table({f"p{k}": p[:, k] for k in range(4)} | {"y": y}))
    assert raw_metrics(top)["ece"] == pytest.approx(raw_metrics(whole)["ece"])


def test_two_log_probabilities_are_one_binary_model(report):
    p, y = binary(200)
    two = report(table({"score_0": np.log(1 - p), "score_1": np.log(p), "target": y}))
    assert raw_metrics(two) == pytest.approx(raw_metrics(report(table({"score": p, "label": y}))))


@pytest.mark.parametrize("pattern", ["{}", "p_{}", "prob({})", "{}_score"])
@pytest.mark.parametrize("scale", [softmax, log_softmax])
def test_class_columns_are_matched_by_name(report, pattern, scale):
    logits, y = multiclass(200)
    names, values = np.array(["zebra", "cat", "cow", "ant"]), scale(logits, axis=1)
    columns = {pattern.format(names[k]): values[:, k] for k in (2, 0, 3, 1)}
    loss = raw_metrics(report(table(columns | {"label": names[y]})))["log_loss"]
    assert loss == pytest.approx(-log_softmax(logits, axis=1)[np.arange(200), y].mean())


def test_class_columns_are_matched_by_number_not_by_sort_order(report):
    logits, y = multiclass(300, 12)
    file = table({name: logits[:, int(name[6:])] for name in sorted(f"logit_{k}" for k in range(12))} | {"label": y})
    for flags in ([], ["--classes", "logit_*"]):
        assert raw_metrics(report(file, *flags))["accuracy"] == pytest.approx((logits.argmax(axis=1) == y).mean())


def test_classes_can_be_given_their_labels(report):
    file = text_file("x,y,z,truth\n.33,.33,.33,b\n.1,.2,.7,a\n")
    assert raw_metrics(report(file, "--classes", "x=c,y=b,z=a"))["log_loss"] == pytest.approx(
        -np.log([1 / 3, 0.7]).mean()
    )


def test_several_models_share_one_split(report):
    p, y = binary(200)
    file = table({"a": p, "b": p, "c": ["", *p[1:]], "label": y})
    document = report(file, "--score", "a", "--score", "b", "--score", "c", "--holdout", "0.5")
    assert raw_metrics(document, 0) == raw_metrics(document, 1)
    assert [model["rows"] for model in document["models"]] == [200, 200, 199]
    assert "different rows" in document["warnings"][0]


def test_counts_equal_repeated_rows(report):
    p, y = binary(300)
    counts, side = np.random.default_rng(0).integers(0, 5, 300), np.array(["cal", "test"] * 150)
    flags = ["--split", "side", "--methods", "temperature,platt,isotonic,beta,spline,isotonic-smooth"]
    counted = report(table({"score": p, "label": y, "side": side, "n": counts}), "--count", "n", *flags)
    repeated = report(
        table({"score": p.repeat(counts), "label": y.repeat(counts), "side": side.repeat(counts)}), *flags
    )
    assert counted["data"]["rows"] == counts.sum()
    for name, method in repeated["models"][0]["methods"].items():
        assert counted["models"][0]["methods"][name]["metrics"] == pytest.approx(method["metrics"], abs=1e-7)


def test_the_documented_group_by_costs_little(report):
    p, y = binary(50_000)
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/reference/input.md").read_text(), re.DOTALL)
    with duckdb.connect() as database:
        database.execute(f"CREATE TABLE predictions AS FROM '{table({'score': p, 'label': y})}'")
        database.execute(f"COPY ({query}) TO 'reduced.csv'")
    exact, reduced = raw_metrics(report("data.csv")), raw_metrics(report("reduced.csv", "--count", "n"))
    for name in ("ece", "auc", "log_loss", "brier"):
        assert reduced[name] == pytest.approx(exact[name], abs=3e-4)
