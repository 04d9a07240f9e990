"""An analysis is registered once, and every face shows the same warnings."""

import sys
from html import unescape
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from tests.made import binary, dataset_of, opened_dataset, scores_file
from tui_calib.analyses.acting.saving import acting_calibrator
from tui_calib.analyses.analysis import Analysis
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.results import analyse
from tui_calib.data.source import Source
from tui_calib.measures.uncertainty import signal
from tui_calib.mention import option
from tui_calib.options.faces import as_flag
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.study import calibrator
from tui_calib.study.verdict import advice
from tui_calib.tui import pages
from tui_calib.tui.state import Loaded, Request, Shown
from tui_calib.views.blocks import Section
from tui_calib.views.style import Style


def words(text):
    return " ".join(text.split())


def shown_in_app(file, settings):
    request = Request(Source(Path(file)), settings=settings)
    dataset = opened_dataset(request.source, Reading())
    study = analyse(dataset, settings).models[0].study
    return Shown(Loaded(request, dataset, None, (study,)), study, study.featured, Style())


@pytest.fixture
def toy(monkeypatch):
    analysis = Analysis(
        "toy",
        lambda study, _: study.split.test.rows,
        asked=lambda study, _: study.settings.seed == 7,
        document=lambda found, method: {"toy": {"method": method, "counted": found}},
        warnings=lambda *_: [f"Toys depend on {option('seed')}."],
    )
    view = SimpleNamespace(section=lambda found, context: Section("Toy", [f"{found} toys under {context.method}."]))
    monkeypatch.setitem(ANALYSES, "toy", analysis)
    monkeypatch.setitem(sys.modules, "tui_calib.views.sections.toy", view)
    return analysis


def test_a_registered_analysis_is_in_every_face(cli, toy):
    flags = (scores_file(rows=200), "--holdout", "0", "--no-intervals")
    document = cli("report", *flags, "--seed", "7", "--json").json
    assert document["models"][0]["toy"] == {"method": "raw", "counted": 200}
    assert document["warnings"][-1] == "Toys depend on --seed."
    for text in (cli("report", *flags, "--seed", "7", "--html", "r.html").out, Path("r.html").read_text()):
        assert "200 toys under raw." in text
        assert "Toys depend on --seed." in text
    shown = shown_in_app(flags[0], Settings(holdout=0, no_intervals=True))
    assert pages.topic_of(toy).build(shown).blocks == ["200 toys under raw."]
    assert "toy" not in cli("report", *flags, "--json").out.lower()


def test_every_face_gives_the_same_warnings(cli):
    flags = (scores_file(rows=100), "--coverage", "0.99", "--no-intervals")
    warnings = cli("report", *flags, "--methods", "platt", "--json").json["warnings"]
    assert [each.split()[0] for each in warnings] == ["Only", "Too"]
    text = cli("report", *flags, "--methods", "platt", "--full", "--html", "r.html").out
    for face in (text, unescape(Path("r.html").read_text())):
        assert " ".join(warnings) in words(face.replace("<p>", "").replace("</p>", ""))
    fitted = cli("fit", *flags, "--method", "platt", "-o", "m.json").err.splitlines()
    assert [line.removeprefix("Warning: ") for line in fitted if line.startswith("Warning: ")] == warnings
    shown = shown_in_app(flags[0], Settings(methods=("platt",), coverage=0.99, no_intervals=True))
    blocks = pages.TOPICS["verdict"].build(shown).worded(as_flag).blocks
    assert [each[2:] for each in blocks if isinstance(each, str) and each.startswith("! ")] == warnings


def test_asking_again_takes_no_pass_over_the_rows():
    dataset = dataset_of(*binary(300), "probability")
    settings = Settings(methods=("platt",), no_intervals=True)
    saved = acting_calibrator(dataset, analyse(dataset, settings).models[0].study, "platt", force=True)
    with (
        patch.object(signal, "Signal", wraps=signal.Signal) as judged,
        patch.object(calibrator, "_count_beyond", wraps=calibrator._count_beyond) as scan,
    ):
        results = analyse(dataset, Settings(holdout=0), saved)
        study = results.models[0].study
        assert advice.verdict(study) is results.models[0].verdict
        assert advice.verdict(study.remeasured(study.settings)) == results.models[0].verdict
        first = results.warnings
        assert results.warnings == first
    assert (judged.call_count, scan.call_count) == (1, 1)


def test_the_header_of_the_bands_csv(cli):
    cli("report", scores_file(rows=100), "--holdout", "0", "--no-intervals", "--bands-csv", "bands.csv")
    header = "above,up_to,rows,events,raw_predicted,predicted,observed,observed_low,observed_high,p_value,disagrees"
    header += ",share"
    assert Path("bands.csv").read_text().splitlines()[0] == header
