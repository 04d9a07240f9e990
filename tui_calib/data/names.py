"""When two pieces of users' text name the same thing."""

import re
import unicodedata


def spelling(text: str) -> str:
    """A label as it is shown and saved: 1, 1.0, +1 and 1e0 are all "1"."""
    text = unicodedata.normalize("NFC", text).strip()
    if re.fullmatch(r"[-+]?\d{1,15}([.,]\d*)?([eE][-+]?\d{1,2})?", text):
        number = float(text.replace(",", "."))
        return str(int(number)) if number.is_integer() else repr(number)
    return text


def folded(text: str) -> str:
    return spelling(text).casefold()


def words(name: str) -> set[str]:
    """The words of a column name: `yTrue`, `y_true` and `Y true 1` all hold y and true."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return set(re.findall(r"[^\W\d_]+|%", spaced.casefold()))


def name_of(text: str) -> str:
    """A group, subgroup, period or key as it is told from others. It is text: 2.1 is not 2.10, and 01 is not 1."""
    return unicodedata.normalize("NFC", text).strip()
