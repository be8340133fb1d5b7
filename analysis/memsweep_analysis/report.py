"""A campaign's table, findings, figures and page, from whatever records its folder holds."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from memsweep_analysis import terminal
from memsweep_analysis.files import write_whole
from memsweep_analysis.findings import for_campaign
from memsweep_analysis.summary import FINDINGS, Stored

if TYPE_CHECKING:
    import pandas as pd

# pandas and matplotlib are imported where they are needed: printing a summary should not wait for them.


def write(campaign: Path, *, allow_empty: bool = True) -> None:
    """Brings everything up to date. A campaign with no records yet gets a report that says so, if that is allowed."""
    from memsweep_analysis import figures
    from memsweep_analysis.results import Results, expect_records
    from memsweep_analysis.sites import sites
    from memsweep_analysis.summarise import summarise
    from memsweep_analysis.table import COLUMNS, as_csv

    if not allow_empty:
        expect_records(campaign)
    with _alone(campaign):
        results = (Results.read if allow_empty else Results.require)(campaign, for_campaign)
        write_whole(campaign / "results.csv", as_csv(results.rows[COLUMNS]))
        write_whole(campaign / "findings.json", FINDINGS.dump_json(results.findings, indent=2).decode() + "\n")
        all_sites = list(sites(results))
        summary = summarise(campaign, results, all_sites, figures.write(all_sites, campaign / "figures"))
        write_whole(campaign / "summary.json", summary.model_dump_json())
        _write_page(campaign, results.rows)


def write_page(campaign: Path) -> None:
    """Refreshes report.html after `write`, for a verdict that came later. Reads no record and draws nothing."""
    from memsweep_analysis.table import load

    with _alone(campaign):
        _write_page(campaign, load(campaign))


def print_summary(campaign: Path) -> None:
    """Prints the table, the advice and the findings above info, after `write`."""
    terminal.print_campaign(Console(), campaign, Stored.read(campaign))


def _write_page(campaign: Path, rows: "pd.DataFrame") -> None:
    from memsweep_analysis import page

    write_whole(campaign / "report.html", page.render(campaign, Stored.read(campaign), rows))


@contextmanager
def _alone(campaign: Path) -> Iterator[None]:
    """Two partitions may end together, and the older report must not be the one that stays."""
    campaign.mkdir(parents=True, exist_ok=True)
    with (campaign / ".report.lock").open("a") as lock:
        # Lustre may be mounted without locks. Every file is still replaced whole.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
