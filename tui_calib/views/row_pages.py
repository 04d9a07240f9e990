"""A listing in some order, with the cells of its first rows at hand, so that a key seldom waits for the file."""

from dataclasses import dataclass, field, replace

import numpy as np

from tui_calib.analyses.rows.listing import Listing
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints
from tui_calib.reading.own_rows import OwnRows
from tui_calib.text import listing as listed
from tui_calib.text import plural, quoted
from tui_calib.views.blocks import Note, Section
from tui_calib.views.rows import (
    LONGEST_CELL,
    LONGEST_WHOLE,
    ORDER_WORDS,
    Fetched,
    heading,
    rates_lines,
    table,
    whole_row,
)

_AHEAD, _OF_OTHER_ORDERS = 1000, 100
"""The rows that one pass fetches: in the order in hand, and at the head of each other order."""
_MOST_COLUMNS = 100
"""Of a wider file, the others show only in a row that is opened whole."""


def fetch(own: OwnRows, places: Ints, columns: list[int], longest: int | None) -> list[Fetched]:
    cells, files = own.cells(places, columns, longest), own.files(places) or [""] * len(places)
    return [*map(Fetched, own.lines(places).tolist(), files, cells)]


@dataclass(frozen=True)
class Order:
    """By one of the listing's `sorts`, or by a position among the columns that are shown."""

    by: str | int
    reverse: bool = False


@dataclass
class RowPages:
    own: OwnRows
    listing: Listing
    _fetched: dict[int, Fetched] = field(default_factory=dict)
    _first: dict[Order, Ints] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._every = self.own.columns()
        self.names = [self.own.names[at] for at in self._every[:_MOST_COLUMNS]]
        self.sorts, self.rates = self.listing.sorts, rates_lines(self.listing)
        self.heading = heading(self.listing, self.own.where)

    def words(self, order: Order) -> str:
        if isinstance(order.by, str):
            return ORDER_WORDS[order.by][order.reverse]
        return f"by {'falling' if order.reverse else 'rising'} {self.names[order.by]}"

    def _keys(self, order: Order) -> Floats:
        if isinstance(order.by, str):
            keys = self.listing.sort_keys(order.by)
        else:
            keys = -self.own.sort_keys(self.listing.places, self._every[order.by])
        return -keys if order.reverse else keys

    def ordered(self, order: Order, count: int | None) -> Ints:
        """Which rows are the first `count`, or all."""
        known = self._first.get(order)
        if known is None or len(known) < min(count or len(self.listing), len(self.listing)):
            known = self._first[order] = self.listing.first(self._keys(order), count)
        return known[:count]

    def at_hand(self, order: Order, start: int, stop: int) -> tuple[Listing, list[Fetched]] | None:
        """These rows of the order, unless the file must be read for them."""
        self.own.table.require_unchanged()
        known = self._first.get(order)
        if known is None or len(known) < min(stop, len(self.listing)):
            return None
        which = known[start:stop]
        found = [self._fetched.get(at) for at in which.tolist()]
        return None if None in found else (self.listing.take(which), [each for each in found if each])

    def read(self, order: Order, start: int, stop: int) -> None:
        """One pass over the file."""
        with self.own.table.lock:
            others = [Order(by, reverse) for by in self.sorts for reverse in (False, True) if not self._fetched]
            wanted = [self.ordered(each, _OF_OTHER_ORDERS) for each in others]
            wanted.append(self.ordered(order, stop + _AHEAD)[start:])
            new = np.setdiff1d(np.concatenate(wanted), np.fromiter(self._fetched, np.int64))
            if len(new):
                found = fetch(self.own, self.listing.places[new], self._every[:_MOST_COLUMNS], LONGEST_CELL)
                self._fetched.update(zip(new.tolist(), found, strict=True))

    def whole(self, order: Order, place: int) -> Section:
        """The row at this place in the order, with all columns. It is read again only if the list had to cut it."""
        at = int(self.ordered(order, place + 1)[place])
        self.own.table.require_unchanged()
        row, found = self.listing.take(np.array([at])), self._fetched[at]
        if len(self._every) > _MOST_COLUMNS or any(len(cell) > LONGEST_CELL for cell in found.cells):
            (found,) = fetch(self.own, row.places, self._every, LONGEST_WHOLE)
        return whole_row(row, found, [self.own.names[each] for each in self._every])

    def holding(self, text: str) -> "RowPages":
        subject = ", ".join(filter(None, [self.listing.subject, f"with {quoted(text)} in a cell"]))
        found = self.listing.take(self.own.holding(self.listing.places, text), subject)
        return RowPages(self.own, replace(found, remark=""))


def printed(own: OwnRows, listing: Listing, shown: Listing, columns: list[int], sort: str, width: int) -> Section:
    """For the shell. `shown` are the first of the `listing`."""
    if not len(shown):
        return Section(heading(listing, own.where), [])
    names = [own.table.reference(at) for at in columns]
    found, fitting = table(
        shown, fetch(own, shown.places, columns[:_MOST_COLUMNS], LONGEST_CELL), names[:_MOST_COLUMNS], width
    )
    hidden = f" No room for {listed(names[fitting:], 3)}: name fewer with {option('show')}." if names[fitting:] else ""
    which = f"{plural(len(shown), 'row')}, {ORDER_WORDS[sort][0]}."
    return Section(heading(listing, own.where), [*rates_lines(listing), found, Note(which + hidden)])
