"""Sections as GitHub-flavoured Markdown, for a pull request or a CI summary. Charts are left out."""

import re
from collections.abc import Callable, Iterable, Sequence

from tui_calib.study.provenance import shareable
from tui_calib.text import printable
from tui_calib.views.blocks import Chart, Code, Command, Note, Section, Table

_WORD_OR_BREAKER = re.compile(r"[^\s|`\\]+|[|`\\]")
"""A pipe, a backtick or a backslash could end a code span or its cell, so each stands outside the words."""
_LIVE = re.compile(r"@|\$|[#!]\d|GH-\d|://|www\.|:[\w+-]+:", re.IGNORECASE)
"""Mentions, mathematics, references, links and emoji. Sites find these after unescaping, anywhere but in code."""
_MARKUP = re.compile(r"[\\`|*\[\]<>&~#]|(?<![^\W_])_|_(?![^\W_])")
"""An underscore between letters or digits, as in log_loss, is no markup."""
_LIST_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))")

Spelling = Callable[[str], str]


def escaped(text: str) -> str:
    """Text that shows as it is written, within a line or a cell."""

    def harmless(found: re.Match[str]) -> str:
        return f"`{found[0]}`" if _LIVE.search(found[0]) else _MARKUP.sub(r"\\\g<0>", found[0])

    return _WORD_OR_BREAKER.sub(harmless, printable(text).strip())


def _paragraph(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\", escaped(text))


def _table(table: Table, spell: Spelling) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def row(cells: Sequence[str], marked: bool = False) -> str:
        first, *others = (escaped(spell(cell)) for cell in cells)
        return line([f"**{first}**" if marked and first else first, *others])

    rule = line(":--" if at == 0 or at in table.text else "--:" for at in range(len(table.header)))
    return "\n".join([row(table.header), rule, *(row(each, at in table.marked) for at, each in enumerate(table.rows))])


def _block(block: str | Note | Command | Code | Table, spell: Spelling) -> str:
    if isinstance(block, Table):
        return _table(block, spell)
    if isinstance(block, Code):
        return "\n".join(f"    {printable(spell(line))}" for line in block.lines)
    if isinstance(block, Command):
        return f"    {printable(spell(shareable(block.text)))}"
    return _paragraph(spell(block.text if isinstance(block, Note) else block))


def markdown(sections: Iterable[Section], spell: Spelling = str) -> str:
    """`spell` may replace characters. It comes before the escaping, since what it writes could be markup."""
    pieces: list[str] = []
    for section in sections:
        blocks = [_block(block, spell) for block in section.blocks if not isinstance(block, Chart)]
        if blocks:
            heading = section.title and f"{'###' if pieces else '##'} {escaped(spell(section.title))}"
            pieces += filter(None, [heading, *blocks])
    return "\n\n".join(pieces) + "\n"
