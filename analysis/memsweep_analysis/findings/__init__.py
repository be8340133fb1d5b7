"""Why it is slow or wrong: rules over evidence."""

from collections.abc import Iterable

from memsweep.record import Record
from memsweep_analysis.findings.finding import Finding, Severity

__all__ = ["Finding", "Severity", "for_campaign"]


def for_campaign(records: Iterable[Record]) -> list[Finding]:
    """The findings of a campaign, gravest first. Reads `records` once and keeps none of them."""
    wrong = sorted({f"{r.case.partition}: {r.reason}" for r in records if r.status == "wrong-result"})
    if not wrong:
        return []
    summary = "Some results were wrong, so their rates mean nothing."
    fix = "Run the case again with device memory and HSA_XNACK=0."
    return [Finding(code="validation-failed", severity="error", summary=summary, evidence=wrong[:8], fix=fix)]
