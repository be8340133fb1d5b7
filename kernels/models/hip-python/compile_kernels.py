"""Compiles kernels.hip with hiprtc, which needs no GPU:  compile_kernels.py FOLDER TARGET;TARGET [OPTION...]"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from hip import hiprtc


def call(function: Any, *arguments: Any) -> Any:
    status, *results = function(*arguments)
    if int(status):
        sys.exit(f"error: {function.__name__} failed with {status.name}")
    return results[0] if results else None


def compile_for(target: str, flags: list[str]) -> bytes:
    source = Path(__file__).with_name("kernels.hip")
    program = call(hiprtc.hiprtcCreateProgram, source.read_bytes(), source.name.encode(), 0, [], [])
    options = [option.encode() for option in (f"--offload-arch={target}", "-O3", "-std=c++17", *flags)]
    (status,) = hiprtc.hiprtcCompileProgram(program, len(options), options)
    if size := call(hiprtc.hiprtcGetProgramLogSize, program):
        log = bytearray(size + 1)
        call(hiprtc.hiprtcGetProgramLog, program, log)
        print(log.rstrip(b"\0").decode(errors="replace"), flush=True)
    if int(status):
        sys.exit(f"error: hiprtc could not compile for {target} ({status.name})")
    code = bytearray(call(hiprtc.hiprtcGetCodeSize, program))
    call(hiprtc.hiprtcGetCode, program, code)
    return bytes(code)


if __name__ == "__main__":
    for each in sys.argv[2].split(";"):
        Path(sys.argv[1], f"{each}.hsaco").write_bytes(compile_for(each, sys.argv[3:]))
