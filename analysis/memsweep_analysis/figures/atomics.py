"""Atomics: each operation's rate under each allocator, and where adds are lost."""

from collections.abc import Iterator

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.figures.marks import MEDIANS, joined, marks, parameter, subject
from memsweep_analysis.sites import Site, largest, leading, select


def charts(site: Site) -> Iterator[Chart]:
    rows = largest(leading(site.workload("atomics")))
    rows = select(rows, ~rows["whole"])
    if rows.empty:
        return
    measured = rows["kernel"] != ""
    cells = marks(
        rows,
        lambda row: words.number(row.value),
        panel=parameter(rows, "access").where(measured, ""),
        label=joined(subject(rows), rows["xnack"]),
        series=joined(rows["dtype"], rows["kernel"], parameter(rows, "mode"), separator="\n").where(measured, ""),
    )
    lost = rows["details"].map(lambda details: bool(details.get("lost")))
    cells.loc[(cells["status"] == "expected-fault") & lost, "text"] = "lost adds"
    yield Chart(
        name="atomics",
        kind="grid",
        title="Rate of atomic operations, in Gop/s",
        conditions=site.conditions(rows),
        note=f"Hardware means the GPU's own floating-point atomics, as with -munsafe-fp-atomics. Lost adds are an "
        f"expected fault: the count came out short, as AMD documents for this GPU and memory. {MEDIANS}",
        axis="Gop/s",
        marks=cells,
    )
