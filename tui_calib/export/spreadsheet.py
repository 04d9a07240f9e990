"""Score bands as CSV."""

import csv
import io

from tui_calib.analyses.bands import Band, band_document


def bands_csv(bands: list[Band]) -> str:
    """A line for each band, under the keys of the JSON. There is always at least one band."""
    text, rows = io.StringIO(), [band_document(band) for band in bands]
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
