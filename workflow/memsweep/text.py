"""Small pieces of text that several steps need."""

import hashlib
import json
import sys
from typing import Any


def digest(value: Any) -> str:
    """A short, stable name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def size_words(size: float) -> str:
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size >= 2**power:
            return f"{size / 2**power:.4g} {unit}"
    return f"{size:.0f} B"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 'es' if noun.endswith('s') else 's'}"


def printable(text: str) -> str:
    """Keeps a program's or a device's text from steering the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
