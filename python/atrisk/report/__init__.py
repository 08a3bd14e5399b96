"""A study as one HTML page, and its charts for a notebook."""

from atrisk.report import charts
from atrisk.report._study_page import write_report

__all__ = ["charts", "write_report"]
