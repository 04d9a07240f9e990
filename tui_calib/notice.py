"""Something that the user should know, though the run goes on."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """Code tells notices apart by `kind`, never by their words. `text` holds mentions, for a face to word.

    One about some of the rows has the `command` that looks closer. It is of a segment, with its condition `where` and
    its `rate` of events, or of periods, where `where` keeps those since a lasting change. Either is in the `columns`.
    """

    kind: str
    text: str
    command: str = ""
    where: str = ""
    rate: float = 0.0
    columns: tuple[str, ...] = ()


def noted(kind: str, texts: Iterable[str | None]) -> list[Notice]:
    """A notice for each text that is not empty."""
    return [Notice(kind, text) for text in texts if text]
