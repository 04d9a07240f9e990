"""A list of numbers in a cell, as the tools write it. In Python for a glance at a few cells, in SQL for all."""

import re

from tui_calib.reading.query.cells import literal, missing_sql

MAX_LENGTH = 2000
"""As many as the most classes that are read."""

_VECTOR = r"""\{\s*["']?(?:type|size|indices|values)["']?\s*:.*\]?\s*\}"""
"""Spark's struct of type, size, indices and values, as JSON or as DuckDB prints it."""
_SPARSE = r"(?:SparseVector)?\(\s*\d+\s*,\s*(?:\[[^\]]*\]\s*,\s*\[[^\]]*\]|\{[^}]*\})\s*\)"
"""(3,[0,2],[0.1,0.9]) or SparseVector(3, {0: 0.1, 2: 0.9})."""
_DENSE = r"(?:\w*\(\s*)?\[\[?([^\[\]]*)\]\]?(?:(?:,\s*\w+=.*)?\))?|\(([^\[\](),]*,[^\[\]()]*)\)|\{([^:{}]*)\}"
"""[0.1, 0.9] or [0.1 0.9], bare or in a call such as tensor(…, device=…); a tuple; an array of PostgreSQL."""
_ITEM = r"""[^\s,"']+"""
_NUMPY_SCALAR = r"np\.\w+\(|\)"
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)|null|none|\.\.\.", re.IGNORECASE)
_UNREADABLE = "['inf'::DOUBLE]"


def is_vector(text: str) -> bool:
    """Whether it is one of Spark's forms that name their parts."""
    struct = re.fullmatch(_VECTOR, text.strip(), re.DOTALL) and re.search(r"""values["']?\s*:\s*\[""", text)
    return bool(struct or re.fullmatch(_SPARSE, text.strip()))


def is_list(text: str) -> bool:
    """Whether it is a list of numbers, to judge by the first."""
    if is_vector(text):
        return True
    found = re.fullmatch(_DENSE, text.strip(), re.DOTALL)
    first = found and re.search(_ITEM, re.sub(_NUMPY_SCALAR, "", found[found.lastindex or 0][:100]))
    return bool(first and _NUMBER.fullmatch(first[0]))


def items_of(text: str) -> list[str]:
    """The items of a list of words or numbers, as JSON, Python, NumPy and DuckDB print it. Other text has none."""
    found = re.fullmatch(r"\s*\[([^\[\]{}]*)\]\s*", text)
    bare = r"[^,]+" if "," in text else r"\S+"
    return (
        [item.strip().strip("\"'") for item in re.findall(rf"""\s*(?:"[^"]*"|'[^']*'|{bare})""", found[1])]
        if found
        else []
    )


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)}, 's')"


def _extract(text: str, pattern: str) -> str:
    return f"regexp_extract({text}, {literal(pattern)}, 1, 's')"


def _numbers(items: str) -> str:
    missing = f"{missing_sql('item')} OR item = 'None'"
    number = f"coalesce(try_cast(item AS DOUBLE), CASE WHEN {missing} THEN 'nan' ELSE 'inf' END::DOUBLE)"
    return f"[{number} FOR item IN regexp_extract_all({items}, {literal(_ITEM)})]"


def _scattered(size: str, indices: str, values: str) -> str:
    """A sparse vector, with 0 where it has no entry. One that is too long is built only far enough to show that."""
    length = f"least(try_cast({size} AS DOUBLE), {MAX_LENGTH + 1})::INTEGER"
    pieces = f"[{{'indices': {_numbers(indices)}, 'values': {_numbers(values)}, 'size': {length}}}]"
    whole = (
        "len(v.indices) = len(v.values) AND len(v.indices) = list_unique(v.indices) "
        f"AND (coalesce(list_max(v.indices), 0) < v.size OR v.size > {MAX_LENGTH})"
    )
    dense = "[coalesce(v.values[list_position(v.indices, place::DOUBLE)], 0) FOR place IN range(v.size)]"
    return f"([CASE WHEN {whole} THEN {dense} ELSE {_UNREADABLE} END FOR v IN {pieces}])[1]"


def list_sql(text: str) -> str:
    """Text to DOUBLE[]: NULL for a missing cell, and with infinity for whatever is no number."""
    text = f"trim({text}, ' ' || chr(9) || chr(10) || chr(13))"

    def piece(name: str) -> str:
        return _extract(text, rf"""{name}["']?\s*:\s*\[([^\]]*)\]""")

    def pairs(pattern: str) -> str:
        return f"array_to_string(regexp_extract_all({text}, {literal(pattern)}, 1), ' ')"

    size, leading = _extract(text, r"""size["']?\s*:\s*(\d+)"""), _extract(text, r"(\d+)")
    items = f"regexp_replace({text}, {literal(f'^(?:{_DENSE})$')}, '\\1\\2\\3', 's')"
    bare = f"regexp_replace({items}, {literal(_NUMPY_SCALAR)}, '', 'g')"
    cases = {
        _matches(text, _SPARSE) + f" AND contains({text}, '{{')": _scattered(
            leading, pairs(r"(\d+)\s*:"), pairs(r":\s*([^,}]+)")
        ),
        _matches(text, _SPARSE): _scattered(
            leading, _extract(text, r"\[([^\]]*)\]"), _extract(text, r"\]\s*,\s*\[([^\]]*)\]")
        ),
        _matches(text, _DENSE): _numbers(bare),
        _matches(text, _VECTOR) + f" AND {size} <> '' AND regexp_matches({text}, 'indices.?\\s*:\\s*\\[')": _scattered(
            size, piece("indices"), piece("values")
        ),
        _matches(text, _VECTOR): _numbers(piece("values")),
        missing_sql(text): "NULL",
    }
    return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test, value in cases.items())} ELSE {_UNREADABLE} END"


def item_sql(values: str, position: int) -> str:
    """One item of a DOUBLE[]. Past the end of a list it is -inf, an absent choice. An empty list is missing."""
    beyond = f"CASE WHEN {values}[1] = 'inf'::DOUBLE THEN 'inf' ELSE '-inf' END::DOUBLE"
    return (
        f"CASE WHEN len({values}) > {position} THEN {values}[{position + 1}] WHEN len({values}) > 0 THEN {beyond} END"
    )
