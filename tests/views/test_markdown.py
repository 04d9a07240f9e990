import random
import re

from markdown_it import MarkdownIt

from tests.made import binary, scores_file, table
from tui_calib.views.blocks import Section, Table
from tui_calib.views.markdown import markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"|`\\*_[]()<>&~#!$@-+=:. a1",
    "<b>",
    "&amp;",
    "[a](b)",
    "@team",
    "#12",
    "http://a.b",
    "www.a.b",
    ":x:",
    "1. ",
]


def shown(text):
    """The words of each heading, paragraph and cell. Anything but text and code fails, as does a live word."""
    found = []
    for token in PARSER.parse(text):
        assert re.fullmatch(r"inline|(heading|paragraph|table|thead|tbody|tr|th|td)_(open|close)", token.type), text
        if token.type == "inline":
            for child in token.children:
                assert child.type in ("text", "code_inline", "strong_open", "strong_close"), text
                assert child.type != "text" or not re.search(r"@|\$|#\d|://|www\.|:x:", child.content), text
            found.append("".join(child.content for child in token.children))
    return found


def test_any_text_shows_as_it_was_written():
    rng = random.Random(0)
    for _ in range(1000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 6))).strip() or "a"
        section = Section(text, [text, Table([text, "n"], [[text, "1"], [text, "2"]], frozenset([1]))])
        assert shown(markdown([section])) == [text, text, text, "n", text, "1", text, "2"]


def test_the_report_has_the_verdict_the_bins_and_the_users_names(cli):
    (p, y), names = binary(400), ["a|b", "@team <b>"]
    words = ["report", table({"p": p, "label": y, "part": names * 200}), "--by", "part", "--methods", "platt"]
    cells = shown(cli(*words, "--markdown").out)
    assert {*names, "Verdict", "scored", "0–10%"} <= set(cells)
    assert cli(*words, "--markdown", "--ascii").out.isascii()


def test_check_keeps_its_status(cli, refusal):
    ran = cli("check", scores_file(), "--max-ece", 0.01, "--markdown")
    assert (ran.status, shown(ran.out)[0]) == (1, "FAIL: --max-ece 0.01")
    for command in ("check", "report"):
        assert "Give one" in refusal(command, "data.csv", "--markdown", "--json")
