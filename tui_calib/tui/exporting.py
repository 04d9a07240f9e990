"""What the export dialog can write, and the writing of it."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

from tui_calib.analyses.acting.saving import acting_calibrator, with_actions
from tui_calib.analyses.bands import BANDS
from tui_calib.analyses.results import Findings, Results
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.errors import CalibrationError
from tui_calib.export.formats import FORMATS, format_for, is_foreign, write
from tui_calib.export.spreadsheet import bands_csv
from tui_calib.export.sql.dialects import DIALECTS
from tui_calib.export.sql.file import SQL
from tui_calib.files import check_not_piped_in, check_outputs, write_file
from tui_calib.options.exporting import Exporting
from tui_calib.study.calibrator import check_has_input, example_scores, final_fit, rules_of, sketch
from tui_calib.study.outcome import SAVED
from tui_calib.study.verdict.senseless import refuse_senseless
from tui_calib.text import command_line, printable
from tui_calib.tui.state import Loaded, Shown
from tui_calib.views.figure.file import ENDINGS, require_matplotlib, write_figure
from tui_calib.views.html.page import page
from tui_calib.views.sections.saved_actions import saved_lines
from tui_calib.views.shipped.diff import replacement_line

_PREVIEW_WIDTH = 70
"""What the dialog shows of a line at 80 columns."""


@dataclass(frozen=True)
class Offer:
    ending: str
    description: str
    dialect: str = "standard"
    calibrator: bool = True


_REPORT = Offer(".html", "a report to hand over", calibrator=False)
_BANDS = Offer("-bands.csv", "the score bands", calibrator=False)
_FIGURES = [Offer(ending, f"the diagram, {use}", calibrator=False) for ending, use in ENDINGS.items()]


@dataclass(frozen=True)
class Order:
    shown: Shown
    offer: Offer
    path: Path
    refit: bool


def offers(shown: Shown) -> list[Offer]:
    model, found = shown.study.model, []
    has_rules = bool(rules_of(shown.study, shown.method))
    for each in FORMATS.values():
        if len(model.classes) > (each.max_classes or len(model.classes)) or (has_rules and not each.holds_rules):
            continue
        if each is SQL:
            found += [Offer(each.extension, f"for {dialect.engines}", name) for name, dialect in DIALECTS.items()]
        else:
            found.append(Offer(each.extension, each.description))
    return [*found, _REPORT, *([_BANDS] if BANDS.applies(model) else []), *_FIGURES]


def fitted_on(order: Order) -> str:
    """No rows are copied to count them: this is asked for on every key."""
    rows = order.shown.study.split
    if rows.folds is not None:
        return f"Fitted on all {rows.every.rows:,} rows."
    if order.refit:
        return f"Fitted on all {rows.every.rows - (rows.reserved.rows if rows.reserved else 0):,} rows."
    return f"Fitted on the {rows.fitting.rows:,} calibration rows."


def usage(order: Order) -> str:
    is_json = order.path.suffix.lower() == ".json"
    return "To use it: " + command_line(["apply", str(order.path), "new.csv"]) if is_json else ""


def check_path(loaded: Loaded, path: Path) -> None:
    """Refuse to write over an input."""
    request = loaded.request
    inputs = request.source.inputs(request.reading.files) if request.source else []
    check_outputs([path], [*inputs, request.calibrator])
    if (source := loaded.dataset.source) and source.path is None:
        check_not_piped_in([path], source.sha256)


def objections(order: Order) -> dict[str, str]:
    """Refuse what cannot be written. For the rest, any reasons to ask before exporting and before overwriting."""
    check_path(order.shown.loaded, order.path)
    if order.offer.calibrator:
        check_has_input(order.shown.loaded.dataset, order.shown.study.model)
    if not str(order.path).lower().endswith(order.offer.ending):
        raise CalibrationError("End the name as one of the formats above does.")
    return {"export": _doubt(order), "overwrite": _would_replace(order)}


def _doubt(order: Order) -> str:
    """Why this calibrator should not be made, unless the user insists."""
    try:
        if order.offer.calibrator:
            refuse_senseless(order.shown.study, order.shown.method)
    except CalibrationError as error:
        return " ".join([error.message, *(each.sentence for each in error.answers if "force" not in each.options)])
    return ""


def _would_replace(order: Order) -> str:
    """What the user must agree to lose before `save`, if anything."""
    if not order.path.exists():
        return ""
    foreign = order.offer.calibrator and is_foreign(order.path)
    return f"{printable(str(order.path))} exists{', and is no calibrator that tui-calib wrote' if foreign else ''}."


def _bands(shown: Shown) -> str:
    return bands_csv(BANDS.run(shown.study, shown.method))


def preview(order: Order) -> str:
    if order.offer in _FIGURES:
        require_matplotlib()
        return "Bins with intervals, the smooth curve and the distribution of the scores."
    if not order.offer.calibrator:
        return (
            _bands(order.shown)
            if order.offer == _BANDS
            else "The verdict, charts and tables, in one file that needs no network."
        )
    study, method, form = order.shown.study, order.shown.method, format_for(Path("x" + order.offer.ending))
    final = final_fit(study, method, order.refit)
    calibrator = with_actions(sketch(study, method, final.fit), study, method, final.rows, final.fit)
    content = form.render(calibrator, Exporting(order.offer.dialect))
    lines = [f"{len(content):,} bytes. Input `score`, output `probability`, both double."]
    if form.text:
        lines = content[:20_000].decode(errors="replace").splitlines()
    moved = textwrap.wrap(_against_saved(order.shown, calibrator), _PREVIEW_WIDTH)
    return "\n".join([*moved, *(line for line in lines if line and not line.startswith(("#", "--")))])


def _against_saved(shown: Shown, calibrator: Calibrator) -> str:
    saved = shown.study.saved
    if saved is None or shown.method == SAVED:
        return ""
    return replacement_line(shown.loaded.dataset, shown.study, saved, calibrator, "the saved calibrator")


def save(order: Order) -> str:
    shown, proof = order.shown, ""
    loaded, study = shown.loaded, shown.study
    if order.offer == _REPORT:
        models = [
            Findings.of(each, shown.method if each is study and each.outcomes[shown.method].probabilities else None)
            for each in loaded.studies
        ]
        write_file(order.path, page(Results(loaded.dataset, models), loaded.request.calibrator))
    elif order.offer in _FIGURES:
        drawn = [(each, shown.method if each is study else each.featured) for each in loaded.studies]
        proof = "\n".join(write_figure(order.path, drawn, log_odds=shown.style.log_odds))
    elif order.offer == _BANDS:
        write_file(order.path, _bands(shown))
    else:
        calibrator = acting_calibrator(loaded.dataset, study, shown.method, refit=order.refit, force=True)
        (proof,) = write(calibrator, [order.path], Exporting(order.offer.dialect, force=True), example_scores(study))
        proof = "\n".join(filter(None, [*saved_lines(calibrator, study), _against_saved(shown, calibrator), proof]))
    return "\n".join(filter(None, [f"Wrote {printable(str(order.path))}.", proof, usage(order)]))
