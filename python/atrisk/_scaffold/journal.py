"""What an unfinished `init` has written, so that the same command can start again."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from atrisk._atomic import drafted, write_text


@dataclass
class Journal:
    directory: Path
    name: str
    #: Each file or folder that was written, with its digest.
    written: dict[str, str] = field(default_factory=dict)
    #: Whether the study's names were found free in the warehouse, so that tables under them are ours.
    owns_tables: bool = False

    @property
    def path(self) -> Path:
        return self.directory / f".atrisk-init-{self.name}.json"

    @classmethod
    def resumed(cls, directory: Path, name: str) -> Self:
        """Takes back what an interrupted run wrote. What was edited since is the user's, and stays."""
        journal = cls(directory, name)
        if journal.path.is_file():
            saved = json.loads(journal.path.read_bytes())
            journal.written, journal.owns_tables = saved["written"], saved["owns_tables"]
            journal.undo()
        return journal

    def add(self, path: Path, write: Callable[[Path], object]) -> None:
        """The entry comes first, so that nothing is ever there without one."""
        with drafted(path) as draft:
            write(draft)
            self.written[path.relative_to(self.directory).as_posix()] = _digest(draft)
            self.save()

    def save(self) -> None:
        write_text(self.path, json.dumps({"written": self.written, "owns_tables": self.owns_tables}))

    def undo(self) -> None:
        for name, digest in self.written.items():
            path = self.directory / name
            if path.exists() and _digest(path) == digest:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.written = {}
        if not self.owns_tables:
            self.finish()

    def finish(self) -> None:
        self.path.unlink(missing_ok=True)


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()
