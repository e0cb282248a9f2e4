"""DuckDB for users' SQL. It sees the tables that it is handed, and no file or extension."""

import re

import duckdb


def sealed_database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(
        config={
            "threads": 1,
            "enable_external_access": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "lock_configuration": True,
        }
    )


def complaint(error: duckdb.Error) -> str:
    """Without its quotation of a statement that the user may not have written."""
    return " ".join(re.split(r"\n\s*(?:LINE \d+:|Candidate)", str(error))[0].split())
