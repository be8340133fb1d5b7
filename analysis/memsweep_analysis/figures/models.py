"""Each programming model against HIP, on the same allocator."""

from collections.abc import Iterator

import pandas as pd

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.figures.marks import MEDIANS, WITHIN_JOB, kernel_of, marks, with_share
from memsweep_analysis.figures.stream import bandwidths, headline
from memsweep_analysis.sites import Site, largest


def charts(site: Site) -> Iterator[Chart]:
    rows = headline(largest(bandwidths(site)))
    if rows.loc[rows["status"] == "ok", "build"].nunique() < 2:
        return
    against_hip = rows.loc[rows["build"] != "hip", "over_hip"].notna().any()
    if against_hip:
        rows = rows[rows["allocator"].isin(rows.loc[rows["build"] != "hip", "allocator"])]
    ratio = f"In brackets: the share of HIP on the same allocator, XNACK setting and device. {WITHIN_JOB} "
    kernel = kernel_of(rows, "form", "dtype", "kernel")
    yield Chart(
        name="models",
        kind="grid",
        title=f"Programming models{' against HIP' if against_hip else ''}: {kernel}, in GB/s",
        conditions=site.conditions(rows),
        note=f"{ratio if against_hip else 'HIP did not run beside these. '}{MEDIANS} "
        "A blank cell is an allocator that the model lacks or that was not swept.",
        axis="speed over HIP's" if against_hip else "GB/s",
        marks=marks(
            rows,
            lambda row: with_share(words.number(row.value), float("nan") if row.build == "hip" else row.over_hip, "\n"),
            plotted="over_hip" if against_hip else "value",
            panel=rows["xnack"],
            label=pd.Series(rows["build"]),
            series=rows["allocator"],
        ),
        ratio=bool(against_hip),
    )
