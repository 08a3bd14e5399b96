"""Writes docs/macros.md from the YAML that `dbt docs` shows: python scripts/macro_reference.py"""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["studies", "training", "features", "estimates", "metrics", "checks", "scores", "conformance"]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _signature(folder: Path, name: str) -> str | None:
    for file in folder.glob("*.sql"):
        if found := re.search(rf"{{%-? macro {name}\((.*?)\) -?%}}", file.read_text(), re.DOTALL):
            return f"atrisk.{name}({_one_line(found.group(1))})"
    return None


def page() -> str:
    lines = [
        "# Macro reference\n",
        "Each macro gives one complete `select`. A relation is a `ref()`, a `source()` or the name of a CTE.",
        "The same text is in `dbt docs`.",
    ]
    for name in FOLDERS:
        folder = ROOT / "macros" / name
        lines.append(f"\n## {name.capitalize()}")
        for macro in yaml.safe_load((folder / f"_{name}.yml").read_text())["macros"]:
            signature = _signature(folder, macro["name"])
            title = macro["name"] if signature else f"{macro['name'].removeprefix('test_')} (generic test)"
            lines += [f"\n### {title}\n", _one_line(macro["description"])]
            lines += [f"\n`{signature}`"] if signature else []
            if arguments := macro.get("arguments"):
                lines += ["\n| Argument | Meaning |", "|---|---|"]
                lines += [f"| `{each['name']}` | {_one_line(each['description'])} |" for each in arguments]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (ROOT / "docs" / "macros.md").write_text(page())
