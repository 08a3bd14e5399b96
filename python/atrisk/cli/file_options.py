"""The options that settle an ambiguous file, shared by the commands that read one."""

import functools
from collections.abc import Callable
from typing import Any

import click

_OPTIONS = {
    "date_order": click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        help="How to read 03/04/2024, when no date in the file shows it.",
    ),
    "decimal": click.option(
        "--decimal",
        type=click.Choice(["point", "comma"], case_sensitive=False),
        help="The decimal mark, when no number in the file shows it.",
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet, when several have the columns."),
    "encoding": click.option(
        "--encoding", metavar="NAME", help="A text file's encoding, such as cp1250.  [default: detected]"
    ),
    "missing": click.option(
        "--missing", metavar="TEXT", multiple=True, help="A value that means an empty cell. Repeatable."
    ),
}


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which receives them as `file_options: FileOptions`."""

    @functools.wraps(command)
    def gather(*args: Any, **given: Any) -> Any:
        from atrisk._files import FileOptions

        settled = FileOptions(**{name: given.pop(name) for name in _OPTIONS})
        return command(*args, file_options=settled, **given)

    for option in reversed(_OPTIONS.values()):
        gather = option(gather)
    return gather
