"""Data flows one way, and heavy libraries load only where they are used."""

import ast
import inspect
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.made import ROOT, scores_file
from tui_calib import check, evaluate, fit
from tui_calib.mention import as_argument
from tui_calib.options.faces import OPTIONS
from tui_calib.options.option import PAIR, SWITCH

LAYERS = ["options", "data", "reading", "calibrators", "measures", "study", "analyses", "export", "views", "tui", "cli"]
FILES = [path for layer in LAYERS for path in sorted((ROOT / "tui_calib" / layer).rglob("*.py"))]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def users_of(*libraries):
    return {
        path.relative_to(ROOT / "tui_calib")
        for path in FILES
        if {name.split(".")[0] for name in imports(path)} & {*libraries}
    }


def test_each_folder_imports_only_from_those_above_it():
    upward = [
        (path.name, name)
        for path in FILES
        for name in imports(path)
        for later in LAYERS[LAYERS.index(path.relative_to(ROOT / "tui_calib").parts[0]) + 1 :]
        if name.startswith(f"tui_calib.{later}.")
    ]
    assert upward == []


def test_libraries_stay_in_their_layers():
    assert [str(path) for path in users_of("plotext")] == ["views/terminal/plot.py"]
    assert {path.parts[0] for path in users_of("textual")} == {"tui"}
    assert not {path.parts[0] for path in users_of("numpy", "scipy")} & {"tui", "cli"}
    assert not users_of("pickle", "socket", "urllib", "http", "sklearn")


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import tui_calib.cli.main, tui_calib.tui.launch", {"numpy", "duckdb", "plotext"}),
        (
            "from tui_calib.cli.main import main; main('apply m.json data.csv -o out.csv'.split())",
            {"scipy", "sklearn", "textual"},
        ),
    ],
)
def test_late_imports(cli, code, absent):
    cli("fit", scores_file(rows=100), "-o", "m.json")
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not absent & set(loaded.split())


def test_the_engine_spells_no_flag():
    """It mentions an option, and each face words that. Only whole command lines, which are for a shell, hold flags."""
    exempt = {"study/provenance.py", "data/source.py", "views/sections/overview/summary.py"}
    spelled = [
        (name, node.value)
        for path in FILES
        if (name := path.relative_to(ROOT / "tui_calib").as_posix()) not in exempt
        and not name.startswith(("options/", "cli/"))
        for parent in ast.walk(ast.parse(path.read_text()))
        if not isinstance(parent, ast.Expr)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant) and re.search(r"(?<![\w-])--[a-z]", str(node.value))
    ]
    assert spelled == []


def test_scipy_loads_only_inside_the_functions_that_need_it():
    """It takes up to a second to import, which is longer than a small report."""
    at_top = [
        path.name
        for path in FILES
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.Import | ast.ImportFrom) and "scipy" in ast.unparse(node)
    ]
    assert at_top == []


def test_no_modules_import_each_other_in_a_circle():
    root = ROOT / "tui_calib"
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in root.rglob("*.py")}
    needs = {
        module: {each for name in imports(path) for each in (name, name.rpartition(".")[0]) if each in paths}
        for module, path in paths.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) == len(paths)


def test_few_files_ask_what_kind_of_model_or_design_they_have():
    asking = [path.name for path in FILES if re.search(r"\.multiclass\b|groups is (not )?None", path.read_text())]
    assert len(asking) <= 20, asking


@pytest.mark.parametrize("function", [fit, evaluate, check])
def test_python_words_each_option_as_its_own_argument(function):
    arguments = inspect.signature(function).parameters
    for name, declared in OPTIONS.items():
        if spelled := {name, f"{name}s", name.removeprefix("no_")} & arguments.keys() - {"scores", "labels"}:
            assert as_argument(name, None).partition("=")[0] in spelled
            assert ("=" in as_argument(name, None)) == (declared.values in (SWITCH, PAIR))
