"""Keeps threads, and so the pages that they touch first, near the GPU, and tells where the pages were."""

from __future__ import annotations

import os
import re
from pathlib import Path

from events import fact


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def bind_near(pci: str) -> None:
    folder = Path("/sys/bus/pci/devices", pci)
    node = int(_read(folder / "numa_node") or -1)
    if node >= 0:
        fact("numa_node", node)
        ranges = re.findall(r"(\d+)(?:-(\d+))?", _read(folder / "local_cpulist"))
        on_node = {core for first, last in ranges for core in range(int(first), int(last or first) + 1)}
        if near := on_node & os.sched_getaffinity(0):
            os.sched_setaffinity(0, near)
        else:
            fact("warning", f"None of the job's cores is on the GPU's NUMA node ({node}). Ask for more cores.")
    fact("cores", sorted(os.sched_getaffinity(0)))
    fact("threads", len(os.sched_getaffinity(0)))


def free_memory() -> dict[str, int]:
    text = "".join(map(_read, sorted(Path("/sys/devices/system/node").glob("node*/meminfo"))))
    return {node: int(free) * 1024 for node, free in re.findall(r"Node (\d+) MemFree: +(\d+)", text)}


def report_placement(host_address: int) -> None:
    fact("first_touch", "cpu" if host_address else "gpu")
    mappings = _read(Path("/proc/self/numa_maps")).splitlines() if host_address else []
    below = [line for line in mappings if int(line.split()[0], 16) <= host_address]
    if below and (pages := re.findall(r" N(\d+)=(\d+)", below[-1])):
        fact("pages_by_node", {node: int(count) for node, count in pages})
