"""The options of an exported file."""

from dataclasses import dataclass

from tui_calib.options.option import PAIR, SWITCH, TEXT, Options, declare

DIALECTS = ("standard", "spark", "mysql")


@dataclass(frozen=True)
class Exporting(Options):
    dialect: str = declare("standard", TEXT, "", "For .sql.", choices=DIALECTS)
    table: str = declare("scores", TEXT, "NAME", "The table that a multiclass .sql reads.")
    force: bool = declare(False, SWITCH, "", "Write what would be refused: a doubted result, or over another's file.")
    refit: bool | None = declare(
        None, PAIR, "", "Export a fit to all rows.  [default: yes, but for your own test rows]"
    )
