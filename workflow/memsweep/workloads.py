"""The workloads: one entry each, for a folder under kernels/workloads/."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    """What the planner must know of a workload.

    `arrays` is how many arrays of the case's size live at once. `measurements` and `passes` feed the time estimate:
    the timed kernels per form and type, and the bytes that they move on average, in arrays, over the fewest runs: two
    to settle and three samples.
    """

    name: str
    arrays: int
    measurements: int
    passes: float
    allocators: tuple[str, ...] | None = None  # None: all that the model has
    has_forms: bool = False
    has_dtypes: bool = False
    kernels_touch_memory: bool = True
    largest_array: int | None = None

    def array_bytes(self, size: int) -> int:
        """What an array really takes at that size."""
        return min(size, self.largest_array or size)


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("stream", arrays=3, measurements=5, passes=13, has_forms=True, has_dtypes=True),
        Workload("handover", arrays=1, measurements=9, passes=28),
        Workload("convert", arrays=2, measurements=31, passes=6.5, has_forms=True),
        Workload("atomics", arrays=1, measurements=12, passes=4),
        Workload(
            "transfer",
            arrays=2,
            measurements=12,
            passes=2,
            allocators=("device", "pinned", "registered", "managed", "system"),
            kernels_touch_memory=False,
        ),
        Workload("guidelines", arrays=3, measurements=53, passes=30, allocators=("device",), largest_array=2**30),
        Workload("compute", arrays=3, measurements=7, passes=8, largest_array=2**31),
    )
}
DEFAULT_WORKLOADS = ("stream", "handover")
