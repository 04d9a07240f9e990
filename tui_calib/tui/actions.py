"""Every action of the main screen, once: its key, its name in the palette, and its line in the help."""

from typing import NamedTuple


class Action(NamedTuple):
    keys: str
    shown: str
    action: str
    title: str
    tab: str = ""


def _tab(key: str, name: str, title: str) -> Action:
    return Action(key, key, f"page('{name}')", title, name)


OVERVIEW, DECIDE, ROWS, SEGMENTS = "overview", "decide", "rows", "segments"
TABS = (
    _tab("0", OVERVIEW, "The overview"),
    _tab("1", DECIDE, "Decide: a threshold from a target or from two costs"),
    _tab("2", "bands", "Score bands"),
    _tab("2", "classes", "Classes, worst calibrated first"),
    _tab("3", "subgroups", "Subgroups"),
    _tab("4", "drift", "Drift over time"),
    _tab("5", "sets", "Conformal prediction sets"),
    _tab("6", ROWS, "Rows; there s sorts, r reverses, c sorts by a column"),
    _tab("7", SEGMENTS, "Segments where the model is wrong"),
    _tab("x", "models", "Models side by side"),
)
"""A model has bands or classes, and those of several classes have no segments: so the numbers leave no gap."""
AXES = (
    Action("r", "r", "view('gaps')", "Any diagram: happened minus predicted"),
    Action("l", "l", "flip('log_odds')", "Any diagram: log-odds axes, for rare events"),
    Action("plus,equals_sign", "+", "bins(1)", "More bins"),
    Action("minus", "-", "bins(-1)", "Fewer bins"),
    Action("u", "u", "binning", "Uniform or equal-mass bins"),
)
"""These hold on the pages too."""
ACTIONS = (
    Action("down,j", "down", "move(1)", "Next method"),
    Action("up,k", "up", "move(-1)", "Previous method"),
    Action("M", "M", "flip('more_methods')", "List every method, or the main ones"),
    Action("enter", "enter", "closer", "The rows of the bin in hand, or what was noticed"),
    Action("right", "right", "cursor(1)", "Read out the next bin"),
    Action("left", "left", "cursor(-1)", "Read out the previous bin"),
    Action("e", "e", "export", "Export the calibrator, a report or the bands"),
    Action("t", "t", "page('metrics')", "Table of every metric, with intervals"),
    Action("v", "v", "page('verdict')", "Verdict, warnings and fitted parameters in full"),
    Action("a", "a", "flip('all_methods')", "Diagram: a small panel for each method"),
    Action("b", "b", "view('table')", "Diagram: the bin table"),
    Action("f", "f", "view('mapping')", "Diagram: the fitted mapping"),
    Action("i", "i", "view('bin-free')", "Diagram: bin-free (CORP)"),
    Action("g", "g", "view('smooth')", "Diagram: the smooth curve, with its 95% band"),
    *AXES,
    Action("z", "z", "maximise", "Diagram: use the whole window"),
    Action("w", "w", "zoom", "Diagram: zoom to where the scores lie"),
    Action("m", "m", "model", "Next model, where there are several"),
    *TABS,
    Action("G", "G", "page('grades')", "Grades: name ranges of the probability"),
    Action("slash", "/", "ask('filter')", "Filter the rows"),
    Action("escape", "esc", "back", "Back from a bin, the whole window, or a subgroup"),
    Action("s", "s", "ask('split')", "Change the holdout, the folds, the seed or the prevalence"),
    Action("c", "c", "ask('columns')", "Choose the columns"),
    Action("F", "F", "further", "Labels from another file, a file to test on, or a sheet"),
    Action("O", "O", "further('O')", "The outcome: a condition, or follow-up to a horizon"),
    Action("o", "o", "ask('open')", "Open another file"),
    Action("colon,ctrl+p", ":", "ask('palette')", "Command palette"),
    Action("question_mark", "?", "page('help')", "Help: keys and metrics"),
    Action("q", "q", "app.quit", "Quit"),
)
