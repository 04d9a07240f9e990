"""Something that the user should know, though the run goes on."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """Code tells notices apart by `kind`, never by their words. `text` holds mentions, for a face to word."""

    kind: str
    text: str


def noted(kind: str, texts: Iterable[str | None]) -> list[Notice]:
    """A notice for each text that is not empty."""
    return [Notice(kind, text) for text in texts if text]
