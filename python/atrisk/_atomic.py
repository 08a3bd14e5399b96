"""Files and folders that are written whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yields where to write a file or a folder, which takes the place of `path` if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".atrisk-draft-", dir=path.parent) as folder:
        draft = Path(folder) / "draft"
        yield draft
        if draft.is_file():
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        if draft.is_dir() and path.is_dir():
            # No system call replaces a folder that holds files.
            path.replace(Path(folder) / "previous")
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with drafted(path) as draft:
        draft.write_text(text, encoding="utf-8")
