"""Handover: what each step costs, and from how many kernels a turn an allocator pays."""

from collections.abc import Iterator
from operator import itemgetter

import pandas as pd

from memsweep_analysis import words
from memsweep_analysis.charts.chart import Chart
from memsweep_analysis.figures.marks import MEDIANS, WITHIN_JOB, joined, marks, parameter, subject, with_share
from memsweep_analysis.ranking import TIE, Standing, spread, standing
from memsweep_analysis.sites import Site, largest, leading, select


def charts(site: Site) -> Iterator[Chart]:
    rows = site.workload("handover")
    rows = largest(rows[rows.index.isin(leading(rows).index) | (rows["model"] == "cpu")])
    turns, steps = select(rows, rows["kernel"] == "turns"), select(rows, rows["kernel"] != "turns")
    note = f"In brackets: the speed as a share of the control's, so above 100% is quicker. {MEDIANS} {WITHIN_JOB}"
    if len(turns):
        turns = turns.assign(kernels=parameter(turns, "kernels_per_turn"))
        cells = _cells(turns, turns["kernels"].map(lambda k: k and f"{k} kernel{'s' * (k != '1')} a turn"))
        yield Chart(
            name="handover",
            kind="grid",
            title="Where each allocator pays when CPU and GPU take turns",
            conditions=site.conditions(turns),
            note=f"Time to solution of one turn: the CPU writes, kernels run, the CPU reads; copies count. {note} "
            f"A tie is within {TIE:.0%}, or the processes' ranges overlap.",
            axis="speed over the control's",
            marks=pd.concat([cells, _verdicts(turns, cells)]),
            ratio=True,
        )
    if (steps["kernel"] != "").any():
        yield Chart(
            name="handover_steps",
            kind="grid",
            title="What each step of a handover costs",
            conditions=site.conditions(steps),
            note=f"The CPU fills an array, kernels transform it, the CPU reads it back; copies count. {note}",
            axis="speed over the control's",
            marks=_cells(steps, steps["kernel"]),
            ratio=True,
        )


def _cells(rows: pd.DataFrame, series: "pd.Series[str]") -> pd.DataFrame:
    return marks(
        rows,
        with_share,
        plotted="share",
        label=joined(subject(rows), rows["xnack"]),
        series=series,
    )


def _verdicts(turns: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """A last column that says in words where each case beats its control."""
    judged = turns.assign(label=cells["label"])[turns["share"].notna()].to_dict("records")
    key = itemgetter("build", "xnack", "size_bytes", "kernels")
    controls = {key(row): spread(row) for row in judged if row["control"]}
    standings: dict[str, dict[str, Standing]] = {}
    for row in judged:
        if not row["control"] and key(row) in controls:
            own = standing(row["share"], spread(row), controls[key(row)])
            standings.setdefault(row["label"], {})[row["kernels"]] = own
    said = {label: _pays(own) for label, own in standings.items()}
    place = {"panel": "", "series": "against the control", "status": "ok"}
    return pd.DataFrame({"label": list(said), "text": list(said.values()), **place})


def _pays(standings: dict[str, Standing]) -> str:
    ahead = [kernels for kernels, own in standings.items() if own == "ahead"]
    tied = [kernels for kernels, own in standings.items() if own == "tie"]
    if len(ahead) == len(standings):
        return "always pays"
    if ahead:
        return f"pays at {words.listing(ahead)}"
    if len(tied) == len(standings):
        return "ties"
    return f"ties at {words.listing(tied)}" if tied else "never pays"
