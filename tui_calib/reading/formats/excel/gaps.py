"""The cells of a sheet that do not store what they show: merged cells, and formulas that were never calculated.

openpyxl tells of neither while it streams a sheet, so they are looked for in the sheet's XML.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from tui_calib.reading.query.cells import UNCALCULATED

Area = tuple[int, int, int, int]
"""The first column and row, and the last column and row, counted from 1."""

_TAGS = re.compile(rb"[<:](mergeCell|f)[\s/>]")
_CHUNK, _OVERLAP = 1 << 20, 16


def filled(rows: Iterable[list[str]], archive: ZipFile, member: str) -> Iterator[list[str]]:
    """The sheet's rows, with a merged cell's value all over its area, and `UNCALCULATED` for such a formula."""
    merged, formulas = _areas(archive, member) if _has_tags(archive, member) else ([], [])
    starting: defaultdict[int, list[tuple[Area, str | None]]] = defaultdict(list)
    for area, value in [*((each, UNCALCULATED) for each in formulas), *((each, None) for each in merged)]:
        starting[area[1]].append((area, value))
    running: list[tuple[Area, str]] = []
    for number, row in enumerate(rows, 1):
        running = [each for each in running if each[0][3] >= number]
        # A row with nothing of its own is only the lower half of a tall one.
        for area, text in running if any(row) or number in starting else ():
            _fill(row, area, text)
        for area, value in starting.pop(number, ()):
            # A title is alone in its row. Spread over the columns, it would look like a header or a row.
            if value or area[0] == area[2] or sum(map(bool, row)) > 1:
                running.append((area, value or "".join(row[area[0] - 1 : area[0]])))
                _fill(row, *running[-1])
        yield row


def _fill(row: list[str], area: Area, text: str) -> None:
    first, _, last, _ = area
    row += [""] * (last - len(row))
    row[first - 1 : last] = [text] * (last - first + 1)


def _has_tags(archive: ZipFile, member: str) -> bool:
    """Far quicker than parsing, and most sheets have neither tag."""
    with archive.open(member) as xml:
        tail = b""
        while chunk := xml.read(_CHUNK):
            if _TAGS.search(tail + chunk):
                return True
            tail = chunk[-_OVERLAP:]
    return False


def _areas(archive: ZipFile, member: str) -> tuple[list[Area], list[Area]]:
    """The merged areas, and those of the formulas that have no value.

    openpyxl stores none. XlsxWriter stores 0 unless it is given one, and asks for a calculation on opening.
    """
    from openpyxl.utils import range_boundaries

    pending = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    merged, empty, zeros, with_values = [], [], [], set()
    with archive.open(member) as xml:
        for _, element in iterparse(xml):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                merged.append(range_boundaries(element.attrib["ref"]))
            elif tag == "row":
                element.clear()
            elif tag == "c" and (formula := element.find("{*}f")) is not None and "r" in element.attrib:
                whole = formula.get("ref") if formula.get("t") == "array" else None
                area, value = range_boundaries(whole or element.attrib["r"]), element.findtext("{*}v")
                if not value and (pending or element.get("t") != "str"):
                    empty.append(area)
                elif pending and value == "0":
                    zeros.append(area)
                else:
                    with_values.add(area[0])
    return merged, empty + [area for area in zeros if area[0] not in with_values]
