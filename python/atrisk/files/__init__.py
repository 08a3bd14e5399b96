"""The one reader for CSV, Excel and Parquet files as people save them."""

from atrisk.files.column import Unreadable
from atrisk.files.names import match_key, sql_name
from atrisk.files.options import FileOptions
from atrisk.files.table import Kind, Table, read_table

__all__ = ["FileOptions", "Kind", "Table", "Unreadable", "match_key", "read_table", "sql_name"]
