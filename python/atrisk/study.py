"""A study as users hold it."""

from atrisk.tables import StudyTables


class Study(StudyTables):
    """A study's tables, with the models and checks that work on them."""
