import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.made import binary, scores_file, table

pytest.importorskip("matplotlib", reason="it is in the extra `plot`")

QUICK = ("--methods", "platt", "--metrics", "ece")


def texts(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(("name", "start"), [("f.svg", b"<?xml"), ("f.PNG", b"\x89PNG"), ("f.pdf", b"%PDF")])
def test_the_ending_names_the_format_and_a_run_repeats_to_the_byte(cli, name, start):
    file, contents = scores_file(rows=300), []
    for _ in range(2):
        assert cli("report", file, *QUICK, "--figure", name, "--json").err == f"Wrote {name}.\n"
        contents.append(Path(name).read_bytes())
    assert contents[0] == contents[1] and contents[0].startswith(start) and b"/Type3" not in contents[0]


def test_each_model_has_a_panel_and_its_name_stays_text(cli):
    (p, y), names = binary(400), [r"$\frac{$ <b>&", "_cost $x^2$"]
    file = table({names[0]: p, names[1]: p**2, "label": y})
    assert cli("report", file, "--score", names[0], "--score", names[1], *QUICK, "--figure", "f.svg").status == 0
    shown = texts("f.svg")
    assert set(names) <= set(shown) and shown.count("Raw") == 2


def test_a_rare_event_gets_log_odds_axes_and_no_interval_is_claimed_without_one(cli):
    cli("report", scores_file(rows=4000, centre=-6), *QUICK, "--no-intervals", "--figure", "f.svg")
    assert "Observed rate (log-odds scale)" in texts("f.svg")
    assert not [text for text in texts("f.svg") if "95%" in text]


def test_characters_that_the_font_lacks_get_one_warning(cli):
    p, y = binary(200)
    ran = cli("report", table({"予測": p, "label": y}), "--score", "予測", *QUICK, "--figure", "f.pdf")
    assert ran.status == 0 and ran.err.count("font lacks") == 1


def test_what_cannot_be_drawn_is_refused_and_nothing_is_written(refusal, monkeypatch):
    file = scores_file(rows=200)
    Path("link.svg").symlink_to(file)
    assert ".svg, .png or .pdf" in refusal("report", file, "--figure", "f.jpg")
    assert "is an input" in refusal("report", file, "--figure", "link.svg")
    assert "one file" in refusal("report", file, "--figure", "f.svg", "--html", "f.svg")
    assert "--holdout" in refusal("report", file, *QUICK, "--holdout", 1, "--figure", "f.svg", "--html", "f.html")
    assert "fitted method" in refusal("report", file, "--kind", "score", "--holdout", 0, "--figure", "f.svg")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in refusal("report", file, "--figure", "f.svg")
    assert not list(Path().glob("f.*"))
