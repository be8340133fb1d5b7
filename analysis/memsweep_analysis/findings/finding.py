"""A finding: a conclusion with its evidence and its fix."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


class Finding(BaseModel):
    """Every field is plain text, and may quote logs: escape it where it is shown."""

    code: str
    severity: Severity
    summary: str
    evidence: list[str]
    fix: str


class Claim(NamedTuple):
    """What a rule says of one run. Claims with one `cause` make one finding, in the words of the gravest and heaviest.

    The summary starts in lower case, since the machine's name may go before it.
    """

    severity: Severity
    summary: str
    evidence: list[str]
    fix: str
    weight: float = 0
    cause: str = ""
