"""Writes docs/api.md from the signatures and docstrings: python scripts/python_reference.py"""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import atrisk

ROOT = Path(__file__).resolve().parents[1]


def _signature(name: str, function) -> str:
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty) for key, each in signature.parameters.items() if key != "self"
    ]
    return name + re.sub(r"<function .*? at \w+>", "...", str(inspect.Signature(parameters)))


def members(owner: type) -> Iterator[tuple[str, object]]:
    for name, member in inspect.getmembers(owner, inspect.isfunction):
        if not name.startswith("_"):
            yield name, member


def page() -> str:
    lines = ["# Python reference\n", "Everything here is `atrisk.NAME`. [Python](python.md) shows it in use."]
    for name in sorted(atrisk.__all__, key=lambda name: (name[0].isupper(), name != "Study", name)):
        public = getattr(atrisk, name)
        lines.append(f"\n## {name}\n")
        lines += [f"`{_signature(name, public)}`\n"] if inspect.isfunction(public) else []
        lines.append(inspect.getdoc(public))
        if dataclasses.is_dataclass(public) and name not in ("Study", "Model", "Source"):
            lines.append(
                "\nFields: " + ", ".join(f"`{each.name}`" for each in dataclasses.fields(public)) + "."
            )
        for key, method in members(public) if inspect.isclass(public) else ():
            lines += [f"\n### {name}.{key}\n", f"`{_signature(key, method)}`\n", inspect.getdoc(method)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (ROOT / "docs" / "api.md").write_text(page())
