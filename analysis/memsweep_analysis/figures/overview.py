"""All partitions and toolchains side by side."""

from collections.abc import Iterator, Sequence

import pandas as pd

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.figures.marks import MEDIANS, kernel_of, marks
from memsweep_analysis.figures.stream import bandwidths, headline
from memsweep_analysis.sites import Site, largest, leading, processes


def charts(sites: Sequence[Site]) -> Iterator[Chart]:
    chosen = [(site, rows) for site in sites if len(rows := headline(largest(leading(bandwidths(site)))))]
    if len(chosen) < 2:
        return
    rows = pd.concat(own.assign(site=_described(site, own)) for site, own in chosen)
    yield Chart(
        name="overview",
        kind="grid",
        title=f"All partitions: {kernel_of(rows, 'form', 'dtype', 'kernel')}, in GB/s",
        conditions=processes(rows[rows["status"] == "ok"]),
        note=f"{MEDIANS} Each partition ran in jobs of its own, so no ratio is taken between them.",
        axis="GB/s",
        marks=marks(
            rows,
            lambda row: words.number(row.value),
            panel=rows["xnack"].replace("", "no XNACK") if (rows["xnack"] != "").any() else "",
            label=rows["site"],
            series=rows["allocator"].str.replace("-", "-\n"),
        ),
    )


def _described(site: Site, rows: pd.DataFrame) -> str:
    size = words.listing(map(words.size, rows["size_bytes"].dropna().unique()))
    return f"{site.name}\n" + ", ".join(filter(None, [site.hardware(rows), rows["build"].iloc[0], size]))
