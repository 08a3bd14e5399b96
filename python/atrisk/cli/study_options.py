"""The options that describe a study of a file, shared by `init` and `report`."""

import calendar
import datetime
import re
from collections.abc import Callable
from typing import Any

import click

from atrisk.cli.options import unit_choice


class LastDay(click.ParamType):
    name = "date"

    def convert(self, value: Any, param: Any, ctx: Any) -> datetime.date:
        try:
            if month := re.fullmatch(r"(\d{4})-(\d\d)", value):
                year, number = map(int, month.groups())
                return datetime.date(year, number, calendar.monthrange(year, number)[1])
            return datetime.datetime.strptime(value, "%Y-%m-%d").date()
        except ValueError:
            self.fail(f"{value!r} is not a day such as 2025-12-31, or a month such as 2025-12.", param, ctx)


def _column(name: str, help: str, **settings: Any) -> Any:
    return click.option(name, metavar="COLUMN", help=help, **settings)


_OPTIONS = [
    _column("--id", "What identifies a row.  [default: its number]"),
    _column("--origin", "The date when a row starts, such as the signup."),
    _column("--event", "The event's date, empty if it has not happened; or yes/no, or a status."),
    click.option("--as-of", type=LastDay(), metavar="DATE", help="The last day fully covered."),
    click.option("--unit", type=unit_choice, default="day", help="Of the horizon and of any durations."),
    _column(
        "--end",
        "With a yes/no --event: the date of the event, or when last seen. With --start: the last day.",
    ),
    _column("--duration", "For a table with no dates: the time to the event, or to when it was last seen."),
    _column("--followup", "With --duration: the time from the start to the export."),
    click.option(
        "--event-value", metavar="TEXT", multiple=True, help="A status that is the event. Repeatable."
    ),
    click.option(
        "--competing-value", metavar="TEXT", multiple=True, help="A status that rules it out. Repeatable."
    ),
    _column(
        "--competing", "An exit that rules the event out, given like --event. Repeatable.", multiple=True
    ),
    _column("--dropout", "When a row was lost from view."),
    _column("--entry", "When observation began, if later than the start."),
    _column("--subject", "Who a row belongs to, if one subject can have several."),
    _column("--ends", "The end of a term that is known from the start, such as a loan's maturity."),
    click.option(
        "--confirmed-after", metavar="INTERVAL", help="How late exits are known, such as '30 days'."
    ),
    _column("--count", "How many identical subjects a row stands for."),
    _column("--start", "For periods of cover, with --id and --end: each one's first day."),
    click.option(
        "--grace",
        metavar="INTERVAL",
        help="With --start: the longest gap that is no lapse.  [default: 1 day]",
    ),
    _column("--period", "For a panel, with --id and --event: the last day of each row's period."),
    click.option(
        "--event-from", type=float, metavar="N", help="With --period: the event is an --event of N or more."
    ),
    click.option(
        "--cure-after",
        type=click.IntRange(min=1),
        metavar="N",
        help="With --period: start again after N clean rows.",
    ),
    _column("--at", "For a log of activity, with --id and --inactive-for: when each row happened."),
    click.option(
        "--inactive-for",
        metavar="INTERVAL",
        help="With --at: the silence that is the event, such as '90 days'.",
    ),
    click.option("--event-name", metavar="TEXT", help="Such as churn.  [default: from the column]"),
    click.option("--origin-name", metavar="TEXT", help="Such as signup.  [default: from the column]"),
    click.option("--subject-name", metavar="TEXT", help="Such as customer.  [default: from the id]"),
    click.option(
        "--competing-name", metavar="TEXT", multiple=True, help="The name of each --competing-value."
    ),
    _column("--keep", "A column to group by. Repeatable.", multiple=True),
    _column("--feature", "A column known at the start, for models to learn from. Repeatable.", multiple=True),
    click.option("--timezone", default="UTC", metavar="NAME", help="Where the study's days begin and end."),
    click.option(
        "--same-day",
        type=click.Choice(["keep", "exclude"]),
        default="keep",
        help="What to do with rows that end on the day they start.",
    ),
]


def study_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command receives them under the names of the fields of `scaffold.Request`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
