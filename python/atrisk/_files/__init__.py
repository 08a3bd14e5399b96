"""The one reader for files as people save them."""

from atrisk._files.column import Unreadable
from atrisk._files.grid import FileOptions
from atrisk._files.table import Kind, Table, read_table

__all__ = ["FileOptions", "Kind", "Table", "Unreadable", "read_table"]
