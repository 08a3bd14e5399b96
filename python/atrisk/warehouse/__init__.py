"""The only part of atrisk that talks to dbt and to the engines."""

from atrisk.warehouse._package import copy_package, create_project, package_dir
from atrisk.warehouse._warehouse import Warehouse

__all__ = ["Warehouse", "copy_package", "create_project", "package_dir"]
