"""Campaigns that stall at a chosen case, so that a test can break something at a known moment."""

from collections import Counter

from support.cluster import wait_for

# In the order in which a job measures them. The test double can hang on each one's memory.
ALLOCATORS = ["device", "pinned", "registered", "managed", "system"]
SWEEP = {"allocators": ALLOCATORS, "xnack": [1]}
MI200 = {"name": "mi200", "gpu": "MI210", "slurm": {"partition": "mi200"}}


def start_stalled(site, allocator, *options):
    """Starts a campaign, and returns once it has measured all before `allocator`, on which it hangs."""
    before = ALLOCATORS[ALLOCATORS.index(allocator) - 1]
    process = site.start("memsweep", "run", "--configfile", "site.yaml", *options, DOUBLE_HANG=allocator)
    wait_for(lambda: before in measured(site) or process.poll() is not None, f"the record of {before}")
    assert process.poll() is None, site.finish(process, None)
    return process


def measured(site):
    """How often each allocator's process has ended, by the progress logs."""
    lines = [line for log in site.results.glob("logs/measure-*.log") for line in log.read_text().splitlines()]
    return Counter(line.split(" xnack=")[0].split()[-1] for line in lines if " xnack=1 16 KiB: " in line)


class Ledger:
    """Holds a campaign to its promise: no finished record is lost, and only controls are measured twice."""

    def __init__(self, site):
        self.site, self.kept = site, {}

    def check(self, up_to, jobs):
        """`up_to` is the last allocator that has been measured, by that many jobs."""
        files = self.site.record_files()
        assert self.kept.items() <= files.items()
        self.kept = files
        wanted = {**dict.fromkeys(ALLOCATORS[: ALLOCATORS.index(up_to) + 1], 1), "device": jobs}
        assert measured(self.site) == wanted
        assert Counter((each.case.allocator, each.status) for each in self.site.records()) == {
            (name, "ok"): count for name, count in wanted.items()
        }
