"""The one reader for CSV, Excel and Parquet files as people save them."""

from atrisk.files.options import FileOptions
from atrisk.files.table import Kind, Table, read_table

__all__ = ["FileOptions", "Kind", "Table", "read_table"]
