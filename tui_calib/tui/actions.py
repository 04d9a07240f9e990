"""Every action of the main screen, once: its key, its name in the palette, and its line in the help."""

from typing import NamedTuple


class Action(NamedTuple):
    keys: str
    shown: str
    action: str
    title: str


ACTIONS = (
    Action("down,j", "down", "move(1)", "Next method"),
    Action("up,k", "up", "move(-1)", "Previous method"),
    Action("e", "e", "export", "Export the calibrator, a report or the bands"),
    Action("t", "t", "page('metrics')", "Table of every metric, with intervals"),
    Action("v", "v", "page('verdict')", "Verdict, warnings and fitted parameters in full"),
    Action("a", "a", "flip('all_methods')", "Diagram: all methods at once"),
    Action("b", "b", "view('table')", "Diagram: the bin table"),
    Action("f", "f", "view('mapping')", "Diagram: the fitted mapping"),
    Action("r", "r", "view('gaps')", "Diagram: observed minus predicted"),
    Action("i", "i", "view('bin-free')", "Diagram: bin-free (CORP)"),
    Action("l", "l", "flip('log_odds')", "Diagram: log-odds axes, for rare events"),
    Action("plus,equals_sign", "+", "bins(1)", "More bins"),
    Action("minus", "-", "bins(-1)", "Fewer bins"),
    Action("u", "u", "binning", "Uniform or equal-mass bins"),
    Action("z", "z", "maximise", "Maximise the diagram"),
    Action("m", "m", "model", "Next model, where there are several"),
    Action("x", "x", "page('models')", "Models side by side"),
    Action("1", "1", "page('costs')", "Costs and the decision threshold"),
    Action("2", "2", "page('bands')", "Score bands"),
    Action("3", "3", "page('subgroups')", "Subgroups"),
    Action("4", "4", "page('drift')", "Drift over time"),
    Action("5", "5", "page('sets')", "Conformal prediction sets"),
    Action("6", "6", "page('classes')", "Classes, worst calibrated first"),
    Action("s", "s", "split", "Change the holdout, the seed or the prevalence"),
    Action("c", "c", "columns", "Choose the columns"),
    Action("o", "o", "open", "Open another file"),
    Action("colon,ctrl+p", ":", "palette", "Command palette"),
    Action("question_mark", "?", "page('help')", "Help: keys and metrics"),
    Action("q", "q", "app.quit", "Quit"),
)
