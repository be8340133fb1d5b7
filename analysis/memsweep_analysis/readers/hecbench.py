"""HeCBench's `conversion` program: a line that names a pair of types, then a line with its rate."""

import re
from collections import defaultdict, deque

from memsweep_analysis.readers.log import MAX_RANKS, Bench, Log, Row
from memsweep_analysis.readers.scan import Line, Reader

FORMAT = "HeCBench conversion"
_BYTES = {"bfloat16": 2, "half": 2, "float": 4, "int": 4, "char": 1, "uchar": 1}
_ALIASES = {"unsigned char": "uchar", "bf16": "bfloat16", "f16": "half", "f32": "float", "s32": "int"}
_ALIASES |= {"s8": "char", "u8": "uchar"}
_TYPE = "|".join([*_BYTES, *_ALIASES])
_PAIR = re.compile(rf"({_TYPE}) +-> +({_TYPE})$")
_RESULT = re.compile(r"size\(GB\): *(\d{1,9}\.\d+), *average time\(sec\): *[\d.]+, *BW: *(\d{1,15}(?:\.(\d+))?)$")


class HeCBench(Reader):
    starts = rf"(?:{_TYPE}) +->|size\(GB\):"

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        # Ranks that write without a prefix name several pairs before the first result comes.
        self._waiting: dict[str, deque[tuple[str, str]]] = defaultdict(lambda: deque(maxlen=MAX_RANKS))
        self._benches: dict[str, Bench] = {}

    def feed(self, line: Line) -> None:
        waiting = self._waiting[line.rank]
        if pair := _PAIR.match(line.text):
            waiting.append((_ALIASES.get(pair[1], pair[1]), _ALIASES.get(pair[2], pair[2])))
        elif line.text.startswith("size"):
            result = _RESULT.match(line.text)
            if not line.ended and not (result and len(result[3] or "") == 6):
                self.log.cut("it ends inside a HeCBench result")
            elif result and waiting:
                self._add(line.rank, *waiting[0], moved_gb=float(result[1]), gbps=float(result[2]))
            else:
                self.log.note("a HeCBench result is damaged or lacks its pair of types, and was left out.")
            if waiting:
                self.log.saw(FORMAT)
                waiting.popleft()

    def close(self) -> None:
        if self._benches and any(self._waiting.values()):
            self.log.cut("a HeCBench pair of types has no result")

    def _add(self, rank: str, source: str, destination: str, *, moved_gb: float, gbps: float) -> None:
        kernel = f"{source}-to-{destination}"
        bench = self._benches.get(rank)
        if bench is None or kernel in bench.rows:
            # As in memsweep's own convert workload, the size is that of an array of the widest type.
            size = round(moved_gb * 1e9 / (_BYTES[source] + _BYTES[destination]) * max(_BYTES.values()))
            bench = self._benches[rank] = self.log.add(Bench("hecbench", rank, size_bytes=size or None))
        bench.rows[kernel] = Row(gbps, is_mean=True)
