"""Formats that are known and not read. Each gets the way to one that is."""

import re
from pathlib import PurePath

from tui_calib.errors import CalibrationError
from tui_calib.reading.formats.archive import members
from tui_calib.reading.formats.file import File
from tui_calib.text import listing

_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
"""It holds both the workbooks of Excel 2003 and those with a password."""
_TORCH_START = b"\x80\x02\x8a\x0a"
"""PyTorch's older format, which is no archive, begins by pickling a number of ten bytes."""
_AS_TABLE = "Save its table as CSV or Parquet"
_OTHERS = {
    rb"SQLite format 3\0": f"an SQLite database. {_AS_TABLE}",
    rb".{8}DUCK..\0": f"a DuckDB database. {_AS_TABLE}",
    rb'.{4}\0{4}\{"': "a safetensors file. Save its arrays as .npz, with numpy.savez",
    rb"\x89HDF\r\n": f"an HDF5 file. {_AS_TABLE}, or its arrays as .npz",
    rb"ARROW1\0\0|FEA1": f"an Arrow or Feather file. {_AS_TABLE}",
    rb"ORC[^ -~]": f"an ORC file. {_AS_TABLE}",
    rb"Obj\x01": f"an Avro file. {_AS_TABLE}",
    rb"(RDX.\n)?X\n\0\0\0": f"a file of R objects. {_AS_TABLE}",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it first",
    rb"BZh\d1AY&SY": "compressed with bzip2. Unpack it first",
    rb"\xfd7zXZ\0": "compressed with xz. Unpack it first",
}
"""By their first bytes, after any gzip."""
NEVER_UNPICKLED = "which is never opened, since that can run any code"


def refuse_known(file: File) -> None:
    """Raise if the file is a pickle, a workbook of another kind than .xlsx, an archive, or another binary format."""
    source, inside = file.source, members(file)
    suffix, path = PurePath(source.name).suffix.lower(), repr(source.argument if source.path else "FILE")
    pickled = f"{source.name} is a pickle, {NEVER_UNPICKLED}. If you trust it, convert it in Python"
    if source.magic == _TORCH_START or any(name.endswith("/data.pkl") for name in inside):
        tensor = f"torch.load({path}, map_location='cpu').detach().double().numpy()"
        raise CalibrationError(f"{pickled}: numpy.save('converted.npy', {tensor})")
    if source.magic.startswith(_PICKLE_STARTS) or suffix in (".pkl", ".pickle", ".joblib"):
        loaded = f"{'joblib.load' if suffix == '.joblib' else 'pandas.read_pickle'}({path})"
        raise CalibrationError(f"{pickled}: pandas.DataFrame({loaded}).to_csv('converted.csv', index=False)")
    if source.magic == _OFFICE_CONTAINER:
        raise CalibrationError(
            f"{source.name} is an old .xls workbook, or is protected by a password. "
            "Open it, and save a copy as .xlsx without a password, or as CSV."
        )
    if "xl/workbook.bin" in inside or "content.xml" in inside:
        raise CalibrationError(f"{source.name} is an .xlsb or .ods workbook. Save it as .xlsx or CSV.")
    if inside and "xl/workbook.xml" not in inside and not any(name.endswith(".npy") for name in inside):
        raise CalibrationError(f"{source.name} is a zip archive of {listing(inside, 3)}. Unpack it first.")
    with source.text("latin-1") as text:
        start = text.read(16).encode("latin-1")
    for pattern, what in _OTHERS.items():
        if re.match(pattern, start, re.DOTALL):
            raise CalibrationError(f"{source.name} is {what}.")
