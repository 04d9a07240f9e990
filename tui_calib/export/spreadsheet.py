"""Score bands as CSV."""

import csv
import io
from dataclasses import astuple, fields

from tui_calib.analyses.bands import Band


def bands_csv(bands: list[Band]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[field.name for field in fields(Band)], *map(astuple, bands)])
    return text.getvalue()
