"""NumPy's .npy and .npz files. They are never unpickled."""

import json
import tokenize
import zipfile
import zlib
from pathlib import Path

import numpy as np

from tui_calib.errors import CalibrationError
from tui_calib.reading.formats.adapter import MAX_COLUMNS, Adapter
from tui_calib.reading.formats.archive import check_unpacked_size, members
from tui_calib.reading.formats.converted import converted
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.npy.array_columns import Array, columns_of
from tui_calib.reading.formats.parquet import Parquet
from tui_calib.reading.formats.refused import NEVER_UNPICKLED
from tui_calib.reading.query.cells import literal
from tui_calib.reading.query.database import connect, first_line
from tui_calib.text import quoted

MAX_UNPACKED_BYTES = 8_000_000_000
"""Twenty times ImageNet's validation logits in float64."""
_GROUP_CELLS = 4_000_000
"""DuckDB holds a few row groups of the copy while it writes them. One of this many cells takes 32 MB."""
_DAMAGE = (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error, tokenize.TokenError)


class NumpyArrays(Adapter):
    """The arrays pass through a scratch Parquet file, so that they are not in memory beside the columns read."""

    columns_per_pass = Parquet.columns_per_pass

    @staticmethod
    def recognises(file: File) -> bool:
        return file.source.magic == b"\x93NUM" or any(name.endswith(".npy") for name in members(file))

    def read_names(self) -> tuple[str, ...]:
        check_unpacked_size(self.file, MAX_UNPACKED_BYTES)
        self._copy = converted(self.file, self._write)
        self.types = [column[1] for column in self.database.execute(f"DESCRIBE FROM {self.scan}").fetchall()]
        return tuple(json.loads(self._copy.with_suffix(".json").read_bytes()))

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self._copy,)

    @property
    def scan(self) -> str:
        return f"read_parquet({literal(str(self._copy))}, hive_partitioning = false)"

    def _write(self, copy: Path) -> None:
        name, arrays = self.file.source.name, self._arrays()
        if wide := [array.shape for array in arrays.values() if array.ndim == 2 and array.shape[1] > MAX_COLUMNS]:
            raise CalibrationError(
                f"{name} holds an array of shape {wide[0]}; the limit is {MAX_COLUMNS:,} columns. "
                "If its rows are the classes, save its transpose."
            )
        columns = columns_of(arrays, name)
        if not columns or not len(columns[0][1]):
            raise CalibrationError(f"{name} is empty.")
        copy.with_suffix(".json").write_text(json.dumps([title for title, _ in columns]))
        with connect(copy) as database:
            database.register("arrays", {f"__{at}": self._storable(*column) for at, column in enumerate(columns)})
            # DuckDB would keep text as an enum, whose type spells out every value.
            select = ", ".join(
                f"__{at}::VARCHAR AS __{at}" if values.dtype.kind in "US" else f"__{at}"
                for at, (_, values) in enumerate(columns)
            )
            database.execute(
                f"SET threads = 1; COPY (SELECT {select} FROM arrays) TO {literal(str(copy))} (FORMAT parquet, "
                "USE_TMP_FILE false, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0, "
                f"ROW_GROUP_SIZE {min(_GROUP_CELLS // len(columns), 100_000)})"
            )

    def _arrays(self) -> dict[str, Array]:
        source = self.file.source
        try:
            if not (inside := members(self.file)):
                return {"": np.asarray(np.load(source.file, mmap_mode="r", allow_pickle=False))}
            with np.load(source.file, allow_pickle=False) as archive:
                return {name.removesuffix(".npy"): archive[name] for name in inside if name.endswith(".npy")}
        except _DAMAGE as error:
            if "object" not in str(error).lower():
                raise CalibrationError(f"{source.name} is damaged or unfinished: {first_line(error)}") from error
            loaded = f"numpy.load({source.argument if source.path else 'FILE'!r}, allow_pickle=True)"
            line = f"numpy.save('converted.npy', {loaded}.tolist())"
            if members(self.file):
                line = f"numpy.savez('converted.npz', **{{k: v.tolist() for k, v in {loaded}.items()}})"
            raise CalibrationError(
                f"{source.name} holds Python objects in a pickle, {NEVER_UNPICKLED}. "
                f"If you trust it, convert it in Python: {line}"
            ) from error

    def _storable(self, name: str, values: Array) -> Array:
        """The column in a type that DuckDB reads, with the same values."""
        kind, size = values.dtype.kind, values.dtype.itemsize
        if kind in "US":
            return (np.char.decode(values, "utf-8") if kind == "S" else values).astype(object)
        if kind == "M":
            return values.astype("datetime64[us]")
        if kind not in "biuf":
            raise CalibrationError(
                f"{self.file.source.name}: {quoted(name)} is of type {values.dtype}. Save real numbers or text."
            )
        return values.astype(f"={kind}{min(max(size, 4), 8) if kind == 'f' else size}", copy=False)
