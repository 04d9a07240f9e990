"""What a view is made of, before it is drawn for a terminal or a browser. All text here is plain text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len

from tui_calib.mention import Face, worded

Role = Literal["guide", "raw", "chosen", "other"]


@dataclass(frozen=True)
class Series:
    """A line. `glyph` marks its points; a `dense` line has too many to mark. No name: no legend entry.

    A line of bins says for each whether it is `thin`: of too few rows to go by.
    """

    name: str
    x: Sequence[float]
    y: Sequence[float]
    role: Role
    glyph: str = ""
    dense: bool = False
    joined: bool = True
    thin: Sequence[bool] = ()

    @property
    def points(self) -> list[tuple[float, float]]:
        """Those that are numbers. A NaN aborts the process inside plotext."""
        return [(x, y) for x, y in zip(self.x, self.y, strict=True) if not math.isnan(x + y)]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def clip(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def beyond(self, value: float) -> int:
        """1 above the axis and -1 below it, as rates of 100% and 0 are in log-odds; 0 on it, rounding aside."""
        slack = 1e-6 * (self.high - self.low)
        return int(value > self.high + slack) - int(value < self.low - slack)

    def share(self, value: float) -> float:
        return (self.clip(value) - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Cursor:
    """The point in hand, and the ends of its interval."""

    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class Chart:
    """`band` holds (x, low, high), and `strip` holds (from, to, rows)."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    band: Sequence[tuple[float, float, float]] = ()
    strip: Sequence[tuple[float, float, float]] = ()
    square: bool = False
    cursor: Cursor | None = None


@dataclass(frozen=True)
class Table:
    """The first column, and those in `text`, are aligned left. Rows in `marked` stand out.

    One without rows is a heading. In the app, the row at `cursor` is in hand.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: frozenset[int] = frozenset()
    text: frozenset[int] = frozenset()
    cursor: int | None = None

    @property
    def widths(self) -> list[int]:
        return [max(map(cell_len, cells)) for cells in zip(self.header, *self.rows, strict=True)]

    @property
    def width(self) -> int:
        """In a terminal, with two spaces between its columns."""
        return sum(self.widths) + 2 * (len(self.header) - 1)

    def only(self, columns: Sequence[int]) -> "Table":
        header, *rows = ([row[at] for at in columns] for row in (self.header, *self.rows))
        text = frozenset(place for place, at in enumerate(columns) if at in self.text)
        return Table(header, rows, self.marked, text, self.cursor)


@dataclass(frozen=True)
class Note:
    """Small print."""

    text: str


@dataclass(frozen=True)
class Command:
    """For a shell. It is never wrapped, so that it can be copied."""

    text: str


@dataclass(frozen=True)
class Code:
    """Lines that belong together, such as a formula's."""

    lines: Sequence[str]


Block = str | Note | Command | Code | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def worded(self, face: Face) -> "Section":
        """With the options that its sentences mention in the words of this face."""

        def in_words(block: Block) -> Block:
            if isinstance(block, Note):
                return Note(worded(block.text, face))
            return worded(block, face) if isinstance(block, str) else block

        return Section(worded(self.title, face), [in_words(block) for block in self.blocks])
