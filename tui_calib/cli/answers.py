"""An error as the commands print it: with a whole command for each of its answers."""

from collections.abc import Sequence

from tui_calib.errors import Answer, CalibrationError
from tui_calib.options.faces import OPTIONS
from tui_calib.options.option import SWITCH, flag, flag_words
from tui_calib.text import command_line


def error_text(error: CalibrationError, arguments: Sequence[str]) -> str:
    """`arguments` are the words that the user typed after the program's name."""
    lines = [f"Error: {error.message}"]
    for answer in error.answers:
        lines += [f"{answer.case}:", f"  {command_line(_answered(arguments, answer))}"]
    return "\n".join(lines)


def _answered(arguments: Sequence[str], answer: Answer) -> list[str]:
    """The same words, with the answer's flags in place of any that were given, and before any `--`."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    replaced = {flag(name): OPTIONS[name] for name in answer.options}
    kept, words = [], iter(arguments[:end])
    for word in words:
        if word.partition("=")[0] not in replaced:
            kept.append(word)
        elif word in replaced and replaced[word].values is not SWITCH:
            next(words, None)
    for name, value in answer.options.items():
        kept += [] if value in (None, ()) else flag_words(name, value, OPTIONS[name])
    return [*kept, *arguments[end:]]
