"""Files that are read as one table, but were not saved alike: scores on two scales, or one value in two spellings."""

import re
from collections.abc import Iterator

import numpy as np

from tui_calib.data.features import TRUTH_SPELLINGS
from tui_calib.errors import UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Mask
from tui_calib.reading.combined.parts import some_files
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.text import quoted

_LEAST_ROWS = 20
"""A file with fewer scores says little of its scale."""
_CHANCE = 1e-9
"""Small enough that none of the most files that are read lies within 0 to 1 by chance."""


def scale_warnings(roles: RoleColumns, name: str, values: Floats, kind: str) -> list[str]:
    """Refuse a guessed kind if some files hold probabilities and the others do not. A given one gets a warning."""
    if kind == "probability" or not (files := _files_of_probabilities(roles, values)):
        return []
    found = f"{quoted(name)} lies wholly within 0 to 1 in {some_files(files)}, but not in the other files"
    if roles.reading.kind is None:
        raise UnclearColumnsError(
            f"{found}. Save them on one scale or, if they are on one, add {option('kind', kind)}."
        )
    return [f"{found}. All are read as the kind `{kind}`."]


def _files_of_probabilities(roles: RoleColumns, values: Floats) -> list[str]:
    """With a share q of the other files' rows within 0 to 1, all n of a file's are so with a chance of q^n."""
    if not roles.table.adapter.is_stacked:
        return []
    rows = values.reshape(len(values), -1)
    lowest, highest = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
    present, outside = roles.columns.kept & ~np.isnan(lowest), (lowest < 0) | (highest > 1)
    outside &= present
    # Counting each file's rows takes a pass over them all, which logits seldom give a reason for.
    if not outside.any() or _longest_gap(outside[present]) < _LEAST_ROWS:
        return []
    names, sizes = zip(*roles.table.file_rows(), strict=True)
    file = np.repeat(np.arange(len(names)), sizes)
    scores, beyond = (np.bincount(file[mask], minlength=len(names)) for mask in (present, outside))
    share = 1 - beyond.sum() / scores[beyond > 0].sum()
    suspect = (beyond == 0) & (scores >= _LEAST_ROWS) & (share**scores < _CHANCE)
    return [names[at] for at in np.flatnonzero(suspect)]


def _longest_gap(marks: Mask) -> int:
    return int(np.diff(np.flatnonzero(marks), prepend=-1, append=len(marks)).max()) - 1


def spelling_warnings(roles: RoleColumns) -> Iterator[str]:
    """Names are text, so 7 from one file is not the 7.0 that a column with a gap became in another."""
    table, reading = roles.table, roles.reading
    if not table.adapter.is_stacked:
        return
    columns = {roles.at[role] for role in ("by", "group", "time") if role in roles.at}
    columns |= {table.find(name, option("segments")) for name in reading.named_segments}
    columns |= roles.columns.filtered_as_text
    for column in sorted(columns):
        if pair := _two_spellings({cell.strip() for cell in table.spread[column] if cell}):
            yield (
                f"{quoted(table.names[column])} is written in two ways, as {quoted(pair[0])} and as {quoted(pair[1])}, "
                "and two spellings of a name count as two names. Save the files alike."
            )


def _two_spellings(cells: set[str]) -> list[str]:
    for spellings in TRUTH_SPELLINGS:
        if len(used := sorted(cells.intersection(spellings))) > 1:
            return used[:2]
    whole, widened = ({cell for cell in cells if re.fullmatch(form, cell)} for form in (r"-?\d+", r"-?\d+\.0"))
    if not (whole and widened):
        return []
    example = min(widened, key=lambda cell: (cell[:-2] not in whole, cell))
    return [example[:-2] if example[:-2] in whole else min(whole), example]
