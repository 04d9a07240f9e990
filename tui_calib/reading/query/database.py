"""DuckDB, shut off from the network and from other files."""

from pathlib import Path

import duckdb

from tui_calib.reading.query.cells import literal
from tui_calib.text import printable


def connect(*paths: Path) -> duckdb.DuckDBPyConnection:
    """A database in memory that can reach these files and nothing else."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    allowed = ", ".join(literal(str(path)) for path in paths)
    connection.execute(
        f"SET enable_progress_bar = false; SET temp_directory = ''; SET allowed_paths = [{allowed}]; "
        # A table stays open for its rows' cells, and would hold a copy of all that it has read of a Parquet file.
        "SET enable_external_file_cache = false; "
        # `IN (…)` would run as a join, which reorders rows. The machine's own zone must not move a time.
        "SET disabled_optimizers = 'in_clause'; SET TimeZone = 'UTC'; SET enable_external_access = false"
    )
    return connection


def forget_rejects(database: duckdb.DuckDBPyConnection) -> None:
    """DuckDB adds the lines of text that a query skips to those that earlier ones skipped."""
    database.execute("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")


def first_line(error: BaseException) -> str:
    return printable(str(error).strip().splitlines()[0].split("Error: ", 1)[-1])
