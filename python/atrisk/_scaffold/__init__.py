"""From a file to a dbt project that holds a study of it."""

from atrisk._scaffold.build import Built, build_study
from atrisk._scaffold.journal import Journal
from atrisk._scaffold.plan import Plan, plan_study
from atrisk._scaffold.request import Request, default_name
from atrisk._scaffold.write import check_destination, write_study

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
