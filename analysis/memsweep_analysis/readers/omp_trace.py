"""OpenMP offload traces (`LIBOMPTARGET_INFO`, `LIBOMPTARGET_KERNEL_TRACE`): launches, copies and scratch use.

`Entering OpenMP kernel` is printed before the launch is tried, so it counts as a region and never as a launch.
"""

import re

from memsweep_analysis.readers.log import MAX_NAMES, MAX_QUOTE
from memsweep_analysis.readers.scan import Line, Reader

FORMAT = "OpenMP offload trace"
_INFO = re.compile(r"device \d+ info: (.*)")
_COPY = re.compile(r"Copying data from (host to device|device to host)(?:.*?\bSize=(\d{1,18})(,|$))?")
_KERNEL = re.compile(r"DEVID: *\d+ SGN:")
_SCRATCH = re.compile(r"\bscratch:(\d{1,9})B.* n:(\S+)")
_CALL = re.compile(r"Call +(?:__tgt_rtl_)?(\w+): +\d+[mu]s ")
_CALL_COPY = re.compile(r"data_(submit|retrieve)(?:_async)?:.*?\([^,]*,[^,]*,[^,]*, *(\d{1,18})[,)]")


class OmpTrace(Reader):
    starts = r"Call +\w+: +\d"
    cues = (" info: ", "DEVID:")

    def feed(self, line: Line) -> None:
        text, trace = line.text, self.log.section.trace
        if info := _INFO.search(text):
            self._info(info[1], line)
        elif _KERNEL.search(text):
            trace.launched["kernel-trace"] += 1
            if (scratch := _SCRATCH.search(text)) and int(scratch[1]) and len(trace.scratch) < MAX_NAMES:
                trace.scratch[scratch[2][:MAX_QUOTE]] = int(scratch[1])
        elif not _CALL.match(text):
            return
        elif copy := _CALL_COPY.search(text):
            trace.add_copy("to-device" if copy[1] == "submit" else "to-host", "call", int(copy[2]))
        self.log.saw(FORMAT)

    def _info(self, message: str, line: Line) -> None:
        trace = self.log.section.trace
        if copy := _COPY.match(message):
            size = int(copy[2]) if copy[2] and (copy[3] or line.ended) else None
            trace.add_copy("to-device" if copy[1] == "host to device" else "to-host", "info", size)
        elif message.startswith("Entering OpenMP kernel"):
            trace.regions += 1
        elif message.startswith("Launching kernel"):
            trace.launched["info"] += 1
        elif message.startswith("Creating new map entry"):
            trace.zero_copy = trace.zero_copy or False
        elif "for unified shared memory" in message or "to run in zero-copy" in message:
            if "auto zero-copy" in message:
                # The runtime chooses this by itself only with XNACK on.
                self.log.observe_xnack(True)
            self.log.section.trace.zero_copy = True
