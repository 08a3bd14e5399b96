"""From a file to a dbt project that holds a study of it."""

from atrisk.scaffold.build import Built, build_study
from atrisk.scaffold.journal import Journal
from atrisk.scaffold.plan import Plan, plan_study
from atrisk.scaffold.request import Request, default_name
from atrisk.scaffold.write import check_destination, write_study

__all__ = [
    "Built",
    "Journal",
    "Plan",
    "Request",
    "build_study",
    "check_destination",
    "default_name",
    "plan_study",
    "write_study",
]
