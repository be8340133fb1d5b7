"""Runtime errors and warnings of ROCm, HIP, OpenMP, SYCL and Kokkos. A new message is one entry."""

import re

from memsweep_analysis.readers.log import Sign
from memsweep_analysis.readers.scan import Line, Reader

FORMAT = "runtime errors"

# Text to look for, what it is a sign of, and a pattern that the line must also match. The first entry that fits wins.
_MESSAGES: tuple[tuple[str, Sign, str], ...] = (
    # A null pointer plus a small offset lands in the first page.
    ("Memory access fault", "null-pointer", r"address (?:\(nil\)|(?:0x)?0*[0-9a-f]{1,3}\.)"),
    ("Memory access fault", "memory-fault", r"by GPU"),
    ("HSA_STATUS_ERROR_MEMORY_", "memory-fault", r"MEMORY_(?:FAULT|APERTURE_VIOLATION)"),
    ("illegal memory access was", "memory-fault", ""),
    ("hipErrorIllegalAddress", "memory-fault", ""),
    ("hipErrorNoBinaryForGpu", "wrong-binary", ""),
    ("hipErrorInvalidDeviceFunction", "wrong-binary", ""),
    ("no kernel image is available", "wrong-binary", ""),
    ("invalid device function", "wrong-binary", ""),
    ("device kernel image is invalid", "wrong-binary", ""),
    ("No compatible code objects found", "wrong-binary", ""),
    ("not compatible with current XNACK", "wrong-binary", ""),
    ("No images found compatible", "wrong-binary", ""),
    ("WARNING: running kernels", "wrong-kokkos-arch", r"Kokkos::HIP"),
    ("hipErrorNoDevice", "no-device", ""),
    ("-capable device is detected", "no-device", ""),
    ("No HIP GPUs", "no-device", ""),
    ("No device of requested type", "no-device", ""),
    ("offloading is mandatory", "offload-failed", ""),
    ("omptarget error", "offload-failed", ""),
    ("omptarget fatal error", "offload-failed", ""),
    ('"PluginInterface" error', "offload-failed", ""),
    ("OMP_TARGET_OFFLOAD is set to MANDATORY", "offload-failed", ""),
    ("requires XNACK on a system", "needs-xnack", ""),
    ("does not support page migration", "no-migration", "between device and host"),
    ("that xnack is enabled", "xnack-unverified", "Kokkos"),
    ("environment variable 'HSA_XNACK'", "xnack-unverified", "Kokkos"),
    ("There are 0 devices", "no-openmp-device", ""),
    ("Number of available devices 0", "no-openmp-device", ""),
    ("ran on the host", "on-host", ""),
)
_DEVICE = re.compile(r"No compatible code objects found for: *(gfx[0-9a-f]+(?::[a-z]+[+-])*)(?:,|$)")


class Errors(Reader):
    cues = tuple(dict.fromkeys(cue for cue, _, _ in _MESSAGES))
    starts = r"(?:slurmstepd|srun)[\w.-]*: error: \*\*\* "

    def feed(self, line: Line) -> None:
        text = line.text
        for cue, sign, pattern in _MESSAGES:
            if cue in text and re.search(pattern, text):
                self.log.saw(FORMAT)
                if sign == "needs-xnack":
                    self.log.observe_xnack(False)
                elif line.ended and (device := _DEVICE.search(text)):
                    self.log.observe_target(device[1])
                self.log.sign(sign, text, line.rank)
                return
        if " CANCELLED AT " in text:
            self.log.cut("Slurm ended the job" + (" at its time limit" if "TIME LIMIT" in text else ""))
