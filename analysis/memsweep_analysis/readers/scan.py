"""Hands each reader the lines that concern it, without rank prefixes and colour codes, in bounded memory.

Most lines of a long log concern nobody, so they are passed over in whole blocks and never become Python objects.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from memsweep_analysis.readers.log import MAX_RANKS, Log

BLOCK = 2**18
# How far a line is followed on either side of what makes it interesting.
REACH = 2000

_MARKUP = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]|\x1b\(B|\ufeff")
# Slurm, Flux and PALS; pdsh; Open MPI; MPICH and PyTorch.
_RANK = (
    r"(?:[a-z][\w.-]{0,63} +)?\d{1,7}:(?= |$)|[a-z][\w.-]{0,63}\d:(?= )"
    r"|\[[\w.@-]{1,64},\d{1,7}\] ?<std(?:out|err)>:|\[(?:rank)? ?\d{1,7}\]:?"
)
_STAMP = r"\[?\d{4}-\d\d-\d\d[T ][\d:.,]{8,18}Z?\]?"
_PREFIX = re.compile(rf"[ \t]*(?:{_STAMP} +)?(?:({_RANK})[ \t]*)?")


class Line(NamedTuple):
    text: str
    rank: str
    ended: bool


class Reader:
    """Gets the lines that begin with a match of `starts` or hold one of `cues`. It may narrow both as it goes."""

    starts = ""
    cues: tuple[str, ...] = ()

    def __init__(self, log: Log) -> None:
        self.log = log

    def feed(self, line: Line) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Called at the end of the text."""


def scan(stream: TextIO, readers: Sequence[Reader]) -> bool:
    """Feeds the readers in the order of the text. Returns whether its last line was ended."""
    ranks: dict[str, str] = {}
    block = "\n"
    for block in _blocks(stream):
        for start, index, end in sorted(_hits(block, readers)):
            text = block[start:end]
            prefix = _PREFIX.match(text)
            assert prefix is not None  # every part of it is optional
            label = prefix[1] or ""
            if label and label not in ranks and len(ranks) < MAX_RANKS:
                ranks[label] = _rank(label)
            readers[index].feed(Line(text[prefix.end() :].rstrip(), ranks.get(label, ""), end < len(block)))
    for reader in readers:
        reader.close()
    return block.endswith("\n")


def _rank(label: str) -> str:
    """A rank's standard output and standard error get one name."""
    number = re.search(r"(?:^|[ ,\[]|rank)(\d+)(?::$|\])", label)
    return str(int(number[1])) if number else label.rstrip(":")


def _blocks(stream: TextIO) -> Iterator[str]:
    """Whole lines, each after a newline. A line longer than a block comes in overlapping pieces."""
    rest = ""
    while chunk := stream.read(BLOCK):
        lines, newline, rest = (rest + chunk).rpartition("\n")
        if newline:
            yield _plain(f"\n{lines}\n")
        elif len(rest) > BLOCK:
            yield _plain(f"\n{rest}")
            rest = rest[-REACH:]
    if rest.strip():
        yield _plain(f"\n{rest}")


def _plain(text: str) -> str:
    if "\x1b" in text or not text.isascii():
        # Text copied from a web page has no-break spaces.
        return _MARKUP.sub("", text).replace("\xa0", " ")
    return text


def _hits(block: str, readers: Sequence[Reader]) -> set[tuple[int, int, int]]:
    hits = set()
    starts = "|".join(f"(?P<r{index}>{reader.starts})" for index, reader in enumerate(readers) if reader.starts)
    for match in re.finditer(rf"\n(?>{_PREFIX.pattern})(?:{starts})", block):
        start = match.start() + 1
        hits.add((start, int(str(match.lastgroup)[1:]), _end(block, start)))
    for index, reader in enumerate(readers):
        for cue in reader.cues:
            at = block.find(cue)
            while at >= 0:
                floor = max(at - REACH, 0)
                start, end = block.rfind("\n", floor, at) + 1 or floor, _end(block, at)
                hits.add((start, index, end))
                at = block.find(cue, end)
    return hits


def _end(block: str, at: int) -> int:
    end = block.find("\n", at, at + REACH)
    return end if end >= 0 else min(at + REACH, len(block))
