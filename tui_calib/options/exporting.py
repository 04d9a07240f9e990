"""The options of an exported file."""

from dataclasses import dataclass

from tui_calib.options.option import SWITCH, TEXT, Option, check_rules, declare

DIALECTS = ("standard", "spark", "mysql")


@dataclass(frozen=True)
class Exporting:
    dialect: str = declare("standard", Option(TEXT, "", "For .sql.", choices=DIALECTS))
    table: str = declare("scores", Option(TEXT, "NAME", "The table that a multiclass .sql reads."))
    force: bool = declare(False, Option(SWITCH, "", "Write what would be refused, as over another's file."))

    def __post_init__(self) -> None:
        check_rules(self)
