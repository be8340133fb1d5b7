"""Stream: bandwidth by allocator and XNACK, each case's share of its control, and bandwidth against size."""

from collections.abc import Iterator

import pandas as pd

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.figures.marks import (
    LINES,
    MEDIANS,
    RANGES,
    WITHIN_JOB,
    by_device,
    kernel_of,
    marks,
    peak,
    subject,
    with_share,
)
from memsweep_analysis.sites import Site, largest, leading, prefer, select


def bandwidths(site: Site) -> pd.DataFrame:
    rows = site.workload("stream")
    return rows[(rows["metric"] == "bandwidth") | rows["whole"]]


def headline(rows: pd.DataFrame) -> pd.DataFrame:
    """The measurement that stands for a case."""
    return prefer(rows, kernel="triad", dtype="double", form="plain")


def by_allocator(site: Site) -> Iterator[Chart]:
    rows = prefer(largest(leading(bandwidths(site))), kernel="triad", dtype="double")
    if rows.empty:
        return
    yield Chart(
        name="stream",
        kind="bars",
        title=f"Bandwidth by allocator: {kernel_of(rows, 'dtype', 'kernel')}",
        conditions=site.conditions(rows),
        note=f"{RANGES} In brackets: the share of the control with the same XNACK setting. {WITHIN_JOB}",
        axis="GB/s",
        marks=marks(
            rows,
            with_share,
            panel=rows["form"].map({"plain": "plain, as users write it"}).fillna(rows["form"]),
            label=subject(rows),
            series=rows["xnack"],
        ),
        guides=peak(site, rows),
    )


def shares(site: Site) -> Iterator[Chart]:
    for ending, rows in by_device(prefer(largest(bandwidths(site)), dtype="double", form="plain")):
        if len(rows):
            yield _shares(site, rows, f"share{ending}")


def _shares(site: Site, rows: pd.DataFrame, name: str) -> Chart:
    kind = kernel_of(rows, "form", "dtype")
    touches = site.workload("stream").query("kernel == 'first-touch' and not whole")
    touches = touches[touches["case"].isin(rows["case"])].sort_values("dtype").drop_duplicates("case")
    rows = pd.concat([rows, touches])
    rows = select(rows, ~rows["whole"])
    # The first touch comes first in a process, but last here: it is a time, unlike its neighbours.
    rows = pd.concat([rows[rows["kernel"] != "first-touch"], rows[rows["kernel"] == "first-touch"]])
    return Chart(
        name=name,
        kind="grid",
        title=f"Each case's speed as a share of its control: {kind} kernels",
        conditions=site.conditions(rows),
        note=f"Each model has its own control under each XNACK setting. The control's cells give its bandwidth in GB/s "
        f"and the time of its first touch. {MEDIANS} {WITHIN_JOB}",
        axis="speed over the control's",
        marks=marks(
            rows,
            lambda row: (
                words.quantity(row.value, row.unit.replace("GB/s", ""))
                if row.control or pd.isna(row.share)
                else words.percent(row.share)
            ),
            plotted="share",
            panel=rows["xnack"],
            label=subject(rows),
            series=rows["kernel"],
        ),
        ratio=True,
    )


def by_size(site: Site) -> Iterator[Chart]:
    rows = headline(leading(bandwidths(site)))
    if rows.loc[rows["status"] == "ok", "size_bytes"].nunique() < 2:
        return
    yield Chart(
        name="size",
        kind="lines",
        title=f"Bandwidth against array size: {kernel_of(rows, 'form', 'dtype', 'kernel')}",
        conditions=site.conditions(rows),
        note=LINES,
        axis="GB/s",
        marks=marks(
            rows,
            lambda row: words.number(row.value),
            panel=rows["xnack"],
            label=rows["allocator"],
            x=rows["size_bytes"],
        ),
        guides=peak(site, rows),
    )
