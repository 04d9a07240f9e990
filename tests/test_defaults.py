"""What the file shows is used or asked about, nonsense is not shipped, and exports hold no more than they must."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom

from benchmarks import defaults
from tests.made import SAMPLES, binary, multiclass, raw_metrics, scores_file, table
from tests.tui.user import opened
from tui_calib import CalibrationError, evaluate, fit, load, save

P, Y = binary(2000, stretch=1)
CLEAN = {"score": P, "label": Y}
QUICK = ("--methods", "platt", "--no-intervals", "--json")


@pytest.fixture
def plain(cli):
    """The JSON of a report with the default split."""
    return lambda *words: cli("report", *words, *QUICK).json


def customers(count=200, copies=10, centre=0.0, seed=0):
    p, y = binary(count, seed, stretch=1, centre=centre)
    jitter = np.random.default_rng(seed).normal(0, 0.05, count * copies)
    return {"score": expit(logit(p).repeat(copies) + jitter), "label": y.repeat(copies)}, np.arange(count).repeat(
        copies
    )


# The export's rows


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("--ignore side", 2000),
        ("--ignore side --no-refit", 1000),
        ("--ignore side --time month", 2000),
        ("--ignore side --coverage 0.9", 1667),
        ("", 500),
        ("--split side --refit", 2000),
        ("--ignore side --test test.csv", 2000),
    ],
)
def test_the_export_is_fitted_on_all_rows_but_those_set_aside(cli, flags, rows):
    more = {"side": np.resize(["val", "test", "test", "test"], 2000), "month": np.arange(2000) // 200}
    table({"score": P[:90] / 2, "label": Y[:90], **{name: each[:90] for name, each in more.items()}}, "test.csv")
    ran = cli("fit", table(CLEAN | more), *flags.split(), "--method", "platt", "--no-intervals", "-o", "m.json")
    assert load("m.json").origin["fitted_rows"] == rows
    assert ("refit." in ran.err) == ("refit" not in flags)


def test_python_exports_as_the_command_does():
    options = {"methods": ["platt"], "intervals": False}
    assert evaluate(P, Y, **options).calibrator("platt").parameters == fit(P, Y, "platt").parameters
    given = evaluate(P[:500], Y[:500], test=(P[500:], Y[500:]), **options)
    assert given.calibrator("platt").parameters == fit(P[:500], Y[:500], "platt").parameters
    assert given.calibrator("platt", refit=True).parameters == fit(P, Y, "platt").parameters


# A column of sides


def with_training(sides, name="part", trained=6000):
    """The training rows come first, and flatter the model."""
    y = np.resize(Y, trained)
    columns = {"score": np.r_[0.02 + 0.96 * y, P], "label": np.r_[y, Y]}
    return table(columns | {name: [*["Train"] * trained, *np.resize(sides, 2000)]})


@pytest.mark.parametrize("sides", [["ｔｅｓｔ"], ["validation"], ["val", "test", "oot"], ["test", ""]])
def test_training_rows_are_left_out_and_the_rest_is_split(plain, sides):
    found = plain(with_training(sides))
    assert found["models"][0]["methods"] == plain(table(CLEAN))["models"][0]["methods"]
    assert "--ignore part" in found["assumed"][0]


@pytest.mark.parametrize("flags", ["--holdout 0", "--folds 3", "--where part<>'test'"])
def test_another_split_keeps_them_out_too_unless_the_filter_reads_the_column(plain, flags):
    assert plain(with_training(["val", "test"]), *flags.split())["data"]["rows"] == (7000 if "where" in flags else 2000)


def test_a_filter_that_leaves_one_side_gets_a_holdout(plain):
    file = table(CLEAN | {"part": np.resize(["val", "test"], 2000), "odd": np.arange(2000) % 2})
    assert plain(file, "--label", "label", "--where", "odd = 1")["data"]["calibration_rows"] == 500


@pytest.mark.parametrize("flag", ["--by", "--segments"])
def test_looking_at_the_sides_does_not_bring_them_back(plain, flag):
    assert plain(with_training(["val_set", "test_set"]), flag, "part")["data"]["rows"] == 2000


@pytest.mark.parametrize("marks", [(1, 0), (True, False), ("yes", "no")])
def test_a_flag_marks_them_too(plain, marks):
    assert plain(table(CLEAN | {"is_train": np.repeat(marks, [1500, 500])}))["data"]["rows"] == 500


@pytest.mark.parametrize("more", [{"split": ["train", "val"] * 1000}, {"sample_weight": 1 + 9 * (1 - Y)}])
def test_a_column_that_one_of_two_files_lacks_is_asked_about(cli, more):
    files = table(CLEAN | more, "a.csv"), scores_file("b.csv", seed=1)
    for first, second in (files, files[::-1]):
        (answer,) = cli("report", first, "--test", second, *QUICK).suggested
        assert cli(*answer).json["data"]["rows"] == 4000


async def test_the_app_brings_them_back_on_request():
    async with opened(with_training(["test"], trained=100)) as user:
        await user.press("c", "pagedown", "i", "enter")
        assert user.app.main.session.loaded.dataset.rows == 2100


def test_the_gate_does_not_judge_training_rows(cli):
    assert cli("check", with_training(["val", "test"]), "--json").json["data"]["rows"] == 2000


def test_training_rows_alone_are_asked_about(answered):
    assert answered(table(CLEAN | {"split": ["train"] * 2000}))["data"]["rows"] == 2000


@pytest.mark.parametrize(
    "values", [["train", "bus", "car"], ["test", "control"], ["valid", "invalid"], ["dev", "training", "sales", "hr"]]
)
def test_other_uses_of_those_words_are_no_split(plain, values):
    found = plain(table(CLEAN | {"arm": np.resize(values, 2000)}))
    assert (found["data"]["rows"], found["assumed"]) == (2000, [])


def test_an_ignored_column_is_no_score_and_no_segment(plain, refusal):
    file = table(CLEAN | {"score_old": P / 2, "shop": np.resize(["a", "b"], 2000)})
    found = plain(file, "--ignore", "score", "--ignore", "shop", "--segments", "all")["models"][0]
    assert (found["name"], found["segments"]["columns"]) == ("score_old", [])
    assert "--ignore" in refusal("report", file, "--ignore", "shpo")


# Weights and counts


def test_weights_that_undo_a_sampling_are_used(report):
    file = table(CLEAN | {"sampleWeight": np.where(Y, 1, 10)})
    assert raw_metrics(report(file)) == raw_metrics(report(file, "--weight", "sampleWeight"))
    assert raw_metrics(report(file, "--ignore", "sampleWeight")) == raw_metrics(report(table(CLEAN)))


def test_a_tally_is_counted(report):
    scores = np.arange(1, 100).repeat(2) / 100
    counts = np.where(np.resize([0, 1], 198), 100 * scores, 100 - 100 * scores).round()
    for name in ("count", "count_star()", "n", "size"):
        assert report(table({"score": scores, "label": np.resize([0, 1], 198), name: counts}))["data"]["rows"] == 9900


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("weight", lambda p, y: np.where(y, 1, 10)),
        ("w", lambda p, y: 1 / p),
        ("sample_weight", lambda p, y: np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))),
        ("sample_weight", lambda p, y: ["", *np.where(y, 1, 10)[1:]]),
        ("count", lambda p, y: np.arange(len(y)) % 5 + 1),
    ],
)
def test_amounts_in_doubt_are_asked_about(cli, answered, name, values):
    p, y = binary(2000, stretch=1, centre=-2)
    file = table({"score": p, "label": y, name: values(p, y)})
    assert {each[-2][2:] for each in cli("report", file).suggested} in ({"weight", "ignore"}, {"count", "ignore"})
    assert answered(file)["assumed"] == []


def test_the_gate_remembers_what_the_fit_was_told_to_ignore(cli):
    file = table(CLEAN | {"weight": np.where(Y, 1, 10)})
    assert cli("fit", file, "--ignore", "weight", "--method", "platt", "-o", "m.json").status == 0
    assert cli("check", file, "--calibrator", "m.json", "--max-ece", "0.1").status == 0


# Groups


@pytest.mark.parametrize(("name", "form"), [("customer_id", "{}"), ("Patient", "{}"), ("Kunde", "K-{:04}")])
def test_an_id_whose_rows_share_their_errors_is_the_group(plain, name, form):
    rows, ids = customers()
    file = table(rows | {name: [*map(form.format, ids)], "shop_id": ids // 5})
    found = plain(file)
    assert found["models"] == plain(file, "--group", name)["models"]
    assert f"--ignore {name}" in found["assumed"][0]


def test_snapshots_of_many_customers_are_seen_though_no_id_repeats_in_the_first_rows(plain):
    p, y = binary(150_000, stretch=1, centre=-4)
    found = plain(table({"user_id": np.tile(np.arange(150_000), 2), "score": np.tile(p, 2), "label": np.tile(y, 2)}))
    assert "'user_id'" in found["assumed"][0]


def test_a_group_with_gaps_is_asked_about(answered):
    rows, ids = customers()
    assert answered(table(rows | {"user_id": ["", *ids[1:]]}))["data"]["rows"] == 1999


def test_a_few_faulty_shops_are_not_hidden_as_groups(cli):
    (p, y), shop = binary(12_000, stretch=1), np.arange(12_000) % 40
    file = table({"score": expit(logit(p) - 1.5 * (shop < 3)), "label": y, "shop_id": [f"S{each}" for each in shop]})
    searched, grouped = (cli(*each).json for each in cli("report", file, "--segments", "all", *QUICK).suggested)
    assert searched["models"][0]["segments"]["found"][0]["where"] == "shop_id in ('S0', 'S1', 'S2')"
    assert grouped["models"][0]["segments"]["columns"] == []


def test_several_targets_and_several_classes_find_their_group(plain, report):
    (rows, ids), (logits, labels) = customers(), multiclass(200, 3)
    file = table({"p_a": rows["score"], "y_a": rows["label"], "p_b": P, "y_b": Y, "user_id": ids})
    assert plain(file, "--score", "p_*", "--label", "y_*")["assumed"]
    classes = {f"logit_{k}": logits[ids, k] for k in range(3)}
    assert report(table(classes | {"label": labels[ids], "user_id": ids}))["assumed"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", defaults.INNOCENT)
def test_innocent_files_are_left_alone(kind):
    assert defaults.share(defaults.INNOCENT[kind], 60, seed=2) * 60 <= binom.ppf(0.99, 60, 0.02)


@pytest.mark.parametrize(
    "file", sorted({*SAMPLES.glob("*.csv")} - {SAMPLES / "follow_up.csv"}), ids=lambda file: file.name
)
def test_nothing_is_assumed_of_the_samples(report, file):
    assert report(file, "--metrics", "auc")["assumed"] == []


# Time


@pytest.mark.parametrize(
    ("months", "flags", "by_time"),
    [
        (10, "", True),
        (10, "--holdout 0.3", True),
        (10, "--no-split-by-time", False),
        (10, "--folds 2", False),
        (1, "", False),
    ],
)
def test_time_splits_unless_told_otherwise(plain, months, flags, by_time):
    file = table(CLEAN | {"month": np.arange(2000) * months // 2000})
    found = plain(file, "--time", "month", *flags.split())
    other = ("--time", "month", "--split-by-time") if by_time else ()
    same = plain(file, *other, *flags.replace("--no-split-by-time", "").split())
    assert found["models"][0]["methods"] == same["models"][0]["methods"]
    assert len(found["assumed"]) == by_time


def test_a_last_period_of_a_few_rows_is_no_future_to_test_on(plain):
    assert plain(table(CLEAN | {"month": np.arange(2000) // 1990}), "--time", "month")["data"]["test_rows"] == 1000


# The event


def two_columns(event, other):
    return table({f"p_{event}": P, f"p_{other}": 1 - P, "label": np.where(Y, event, other)})


@pytest.mark.parametrize(
    "flags",
    ["--top 0.1", "--recall 0.5", "--cost-fp 1 --cost-fn 2", "--current 0.5", "--grades A=0.5,B", "--prevalence 0.1"],
)
def test_an_option_that_treats_the_classes_differently_needs_the_event(cli, flags):
    file = two_columns("fraud", "ok")
    for command in (["report"], ["fit", "-o", "m.json"]):
        assert [each[-1] for each in cli(*command, file, *flags.split()).suggested] == ["fraud", "ok"]
    for settled in (("yes", "no"), ("fraud", "not_fraud")):
        assert cli("report", two_columns(*settled), *flags.split(), *QUICK).json["models"][0]["positive"] == settled[0]


def test_the_gate_and_python_need_it_too(cli):
    assert cli("check", two_columns("fraud", "ok"), "--max-ece", "0.1").status == 0
    assert len(cli("check", "data.csv", "--max-ratio", "2").suggested) == 2
    report = evaluate(np.c_[P, 1 - P], np.where(Y, "fraud", "ok"), classes=["fraud", "ok"], methods=["platt"])
    for ask in (lambda: report.calibrator(top=0.1), lambda: report.decision(1, 2), lambda: report.grades("A=0.5,B")):
        with pytest.raises(CalibrationError, match="Pass its column alone"):
            ask()


def test_a_code_among_the_scores_is_asked_about(answered):
    assert answered(table({"points": [-1, *(600 - 50 * logit(P[1:])).round()], "label": Y}))["data"]["rows"] == 1999
    assert answered(table({"logit": [-999, *logit(P[1:])], "label": Y}))["data"]["rows"] == 1999


# Nonsense


@pytest.mark.parametrize("split", ["", "--holdout 1", "--no-intervals"])
@pytest.mark.parametrize(("labels", "answers"), [(1 - Y, 3), (np.roll(Y, 1), 1)], ids=["reversed", "noise"])
def test_senseless_scores_are_not_exported(cli, labels, answers, split):
    ran = cli("fit", table({"score": P, "label": labels}), *split.split(), "--method", "platt", "-o", "m.json")
    assert (len(ran.suggested), Path("m.json").exists()) == (answers, False)
    assert [cli(*each).status for each in ran.suggested] == [0] * answers
    with pytest.raises(CalibrationError, match="force=True"):
        fit(P, labels)


@pytest.mark.parametrize(("rows", "centre"), [(300, 0), (5000, -5)])
def test_noise_is_refused_on_few_events_too(rows, centre):
    exported = 0
    for seed in range(20):
        p, y = binary(rows, seed, centre=centre)
        with suppress(CalibrationError):
            exported += bool(fit(p, np.roll(y, 1), "platt"))
    assert exported <= 2


def test_apply_takes_a_slice_that_has_no_rule_but_not_new_spellings(cli):
    (p, y), country = binary(6000, stretch=1), np.resize(["BR", "US", "FR"], 6000)
    file = table({"score": expit(logit(p) - 1.5 * (country == "BR")), "label": y, "country": country})
    cli("fit", file, "--segments", "country", "--no-intervals", "-o", "m.json")
    (named,) = load("m.json").rule_values.values()
    unnamed = next(each for each in ("US", "BR") if each not in named)
    for values, status in (
        ([unnamed] * 200, 0),
        (["Brazil", "France"] * 30, 2),
        (["Brazil"] * 10, 2),
        ([named[0].lower()] * 3, 2),
    ):
        assert cli("apply", "m.json", table({"score": p[: len(values)], "country": values})).status == status


SCALES = {"probability": P, "percent": 100 * P, "logit": 2 * logit(P), "score": 600 - 50 * logit(P)}


@pytest.mark.parametrize("given", SCALES)
@pytest.mark.parametrize("fitted", SCALES)
def test_apply_refuses_another_scale(cli, fitted, given):
    save(fit(SCALES[fitted], Y, "platt", kind=fitted), "m.json")
    ran = cli("apply", "m.json", table({"score": SCALES[given]}), "-o", "out.csv")
    assert (ran.status, Path("out.csv").exists()) == ((0, True) if fitted == given else (2, False))
    assert all(cli(*each).status == 0 for each in ran.suggested)


@pytest.mark.parametrize("kind", SCALES)
def test_apply_takes_one_row_and_any_end_of_its_own_scale(cli, kind):
    scores = SCALES[kind]
    save(fit(scores, Y, "platt", kind=kind), "m.json")
    for some in ([0.5], scores[P > 0.9], scores[P < 0.05]):
        assert cli("apply", "m.json", table({"score": some})).status == 0


def test_low_percentages_of_a_rare_event_are_no_probabilities(cli):
    p, y = binary(20_000, stretch=1, centre=-6)
    save(fit(100 * p, y, "platt", kind="percent"), "m.json")
    assert cli("apply", "m.json", table({"score": 100 * p[p < 0.01][:15]})).status == 0


# What is handed on


def test_no_export_or_page_holds_a_folder_or_a_value_of_the_filter(cli):
    Path("acme").mkdir()
    for name, rows in (("a", slice(1000)), ("b", slice(1000, None))):
        table({"id": np.arange(2000)[rows], "score": P[rows], "doctor": ["Who"] * 1000}, f"acme/{name}.csv")
    table({"id": np.arange(2000), "label": Y}, "acme/labels.csv")
    files = [Path("acme/a*.csv").absolute(), "--test", "acme/b.csv", "--labels", "acme/labels.csv", "--on", "id"]
    words = [*files, "--test-labels", "acme/labels.csv", "--where", "doctor not in ('Secret', ' # then export Secret')"]
    assert cli("fit", *words, *(f"-oacme/m.{each}" for each in ("json", "py", "sql", "csv", "onnx"))).status == 0
    assert cli("report", *words, "--calibrator", "acme/m.json", "--html", "acme/m.html").status == 0
    for path in Path("acme").glob("m.*"):
        held = path.read_bytes()
        assert (b"acme" in held, b"doctor" in held, b"Secret" in held) == (False, True, path.suffix == ".json"), path


def test_converting_an_earlier_calibrator_drops_them_too(cli):
    cli("fit", scores_file(), "--method", "platt", "-o", "m.json")
    document = json.loads(Path("m.json").read_text())
    document["origin"] |= {"where": "age = 77", "command": "tui-calib fit /srv/acme/a.csv --where 'age = 77'"}
    Path("m.json").write_text(json.dumps(document))
    cli("convert", "m.json", "-o", "m.py")
    assert "fit a.csv --where ..." in Path("m.py").read_text()
    assert "= 77" not in Path("m.py").read_text()


def test_files_of_one_name_keep_the_folders_that_tell_them_apart(cli):
    for seed, side in enumerate(("val", "test")):
        Path("acme", side).mkdir(parents=True)
        scores_file(f"acme/{side}/a.csv", seed=seed)
    cli("fit", "acme/val/a.csv", "--test", "acme/test/a.csv", "--method", "platt", "-o", "m.json")
    assert re.match(r"tui-calib fit val/a.csv .* --test test/a.csv", load("m.json").origin["command"])


def test_a_period_of_a_few_rows_shows_no_outcome(report):
    last = report(table(CLEAN | {"week": np.arange(2000) // 999}), "--time", "week")["models"][0]["drift"]["periods"][
        -1
    ]
    assert (last["rows"], last["base_rate"], last["calibration"]) == (2, None, None)


def test_small_subgroups_are_pooled(report):
    def listed(names):
        found = report(table(CLEAN | {"who": names}), "--by", "who")["models"][0]["subgroups"]["groups"]
        return {each["name"]: each["rows"] for each in found}

    assert listed([f"person {at}" for at in range(2000)]) == {"(small ones)": 2000}
    assert listed([*"aaaaabbbbbb", *["c"] * 1989]) == {"(small ones)": 11, "c": 1989}
    assert listed([*"a", *["c"] * 1999]) == {"c": 1999}


# The app


async def test_the_app_says_what_it_used_and_lets_go_of_it():
    rows, ids = customers()
    async with opened(table({"user_id": ids} | rows)) as user:
        assert "Grouped by 'user_id'" in user.text
        await user.press("c", "pageup", "g")
        assert "--ignore user_id" in user.text
        assert "user_id" not in await user.press("enter")


async def test_the_app_asks_for_the_event_and_goes_on():
    async with opened(two_columns("fraud", "ok")) as user:
        assert "Which class do you act on?" in await user.press("1")
        assert "false alarm" in await user.press("enter")
        assert "label = fraud" in await user.press("0")


async def test_the_app_asks_before_it_exports_nonsense():
    async with opened(table({"score": P, "label": 1 - Y})) as user:
        await user.press("e")
        assert "run the wrong way" in await user.type("m.json", "enter")
        await user.press("n")
        assert not Path("m.json").exists()
        assert "Wrote m.json" in await user.press("enter", "y")


async def test_the_pooled_subgroups_open_together():
    async with opened(table(CLEAN | {"who": [*map(str, range(400)), *["many"] * 1600]}), by="who") as user:
        await user.press("3", "/")
        assert "test rows of who '(small ones)'" in await user.type("small", "enter", "enter")
        await user.press("escape", "o")
        assert user.app.main.session.loaded.dataset.rows == 400


@pytest.mark.parametrize("last", [2, 6])
def test_fit_gives_the_condition_for_the_rows_since_a_change(cli, last):
    rng = np.random.default_rng(0)
    z, month = rng.normal(-1.5, 1, 8000), np.arange(8000) % 8 + 1
    y = rng.binomial(1, 1 / (1 + np.exp(-z - (month > last))))
    file = table({"score": 1 / (1 + np.exp(-z)), "label": y, "month": [f"2025-0{each}" for each in month]})
    said = cli("fit", file, "--method", "platt", "-o", "m.json").err
    words = shlex.split(said.partition("since the change, give ")[2].partition(".\n")[0])
    assert f"on {8 - last},000 rows" in cli("fit", file, *words, "--method", "platt", "-o", "late.json").err
