"""Atomics: each operation's rate under each allocator, and where adds are lost."""

from collections.abc import Iterator

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.figures.marks import MEDIANS, joined, marks, parameter, sectioned
from memsweep_analysis.sites import Site, largest, leading, select

_LOST = "Lost adds are an expected fault: the count came out short, as AMD documents for this GPU and memory. "


def charts(site: Site) -> Iterator[Chart]:
    rows = largest(leading(site.workload("atomics")))
    rows = select(rows, ~rows["whole"])
    if rows.empty:
        return
    rows = sectioned(rows)
    measured = rows["kernel"] != ""
    cells = marks(
        rows,
        lambda row: words.number(row.value),
        panel=parameter(rows, "access").where(measured, ""),
        series=joined(rows["dtype"], rows["kernel"], parameter(rows, "mode"), separator="\n").where(measured, ""),
    )
    lost = rows["details"].map(lambda details: bool(details.get("lost"))) & (rows["status"] == "expected-fault")
    cells.loc[lost, "text"] = "lost adds"
    yield Chart(
        name="atomics",
        kind="grid",
        title="Rate of atomic operations, in Gop/s",
        conditions=site.conditions(rows),
        note="Contended: all threads update one counter. Spread: each has its own. Hardware means the GPU's own "
        f"floating-point atomics, as with -munsafe-fp-atomics. {_LOST * bool(lost.any())}{MEDIANS}",
        axis="Gop/s",
        marks=cells,
    )
