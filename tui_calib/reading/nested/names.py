"""The names of the columns that are taken out of cells: `logits[0]` for an item, `output.score` for a field."""

import re
from collections.abc import Collection, Sequence

from tui_calib.errors import CalibrationError
from tui_calib.text import quoted

_ITEM = re.compile(r"(.+)\[(\d{1,4})\]", re.DOTALL)


def item_name(column: str, position: int) -> str:
    return f"{column}[{position}]"


def list_of(name: str) -> str | None:
    """The list of which `name` is an item, by its spelling."""
    return found[1] if (found := _ITEM.fullmatch(name)) else None


def holder(name: str, names: Collection[str]) -> str | None:
    """The one of `names` whose cells hold the column `name`."""
    outer = [list_of(name), *(name[: dot.start()] for dot in re.finditer(r"\.", name))]
    return next((each for each in outer if each in names), None)


def can_hold(cells: Sequence[str | None]) -> bool:
    """Whether these cells may be lists or objects. R writes `score` beside `score.1`, which is no field of it."""
    return any(cell and cell.rstrip().endswith((")", "]", "}")) for cell in cells)


def parts_of(column: str, names: Sequence[str], sample: Sequence[Sequence[str | None]]) -> list[int]:
    """Where the items of a list are among `names`, or else the fields of an object."""
    items = [at for at, name in enumerate(names) if name.startswith(column) and list_of(name) == column]
    if items or column not in names or not can_hold(sample[names.index(column)]):
        return items
    return [at for at, name in enumerate(names) if name.startswith(column + ".")]


def check_whole_list(used: Sequence[str], classes: int, names: Sequence[str]) -> None:
    """Refuse to take a model's classes from a list that has more items: the rest would be left out in silence."""
    lists = {list_of(name) for name in used}
    column = lists.pop() if len(lists) == 1 else None
    length = sum(list_of(name) == column for name in names)
    if column is not None and holder(used[0], names) and length > classes:
        raise CalibrationError(
            f"{quoted(column)} has lists of up to {length:,} numbers, but the model has {classes:,} classes. "
            "Use lists of one number for each class, or fit a calibrator on these."
        )
