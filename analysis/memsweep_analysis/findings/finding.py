"""A finding: a conclusion with its evidence and its fix."""

from typing import Literal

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
