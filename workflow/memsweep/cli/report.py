from pathlib import Path
from typing import Annotated

import typer

from memsweep.errors import InputError


def report(campaign: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign's folder, results/NAME.")]) -> None:
    """Write the table, findings, figures and report from whatever records DIR holds."""
    from memsweep_analysis.report import print_summary, write
    from memsweep_analysis.results import NoRecords
    from memsweep_analysis.words import printable

    try:
        write(campaign, allow_empty=False)
    except NoRecords as error:
        raise InputError(printable(str(error))) from None
    print_summary(campaign)
