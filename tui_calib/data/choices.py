"""Multiple choice: rows that lack some of the classes. An absent choice is -inf in a file, and has probability 0."""

from tui_calib.data.predictions import Model


class MultipleChoice(Model):
    """A multiclass model, some of whose rows have absent choices. Only methods that keep them at 0 may fit it."""
