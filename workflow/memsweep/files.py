"""Writing a file so that a reader sees all of it or none."""

import os
from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    """Writes by rename. A full disk or a kill leaves the earlier content in place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_if_changed(path: Path, text: str) -> None:
    """Leaves an unchanged file's time alone, so that Snakemake sees nothing to do."""
    if not path.is_file() or path.read_text(encoding="utf-8", errors="replace") != text:
        write_whole(path, text)
