"""A program that is ready to run, or the reason that it is not."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from memsweep.errors import InputError
from memsweep.files import write_whole
from memsweep.record import Build, KernelAudit, Status


class Built(BaseModel):
    """One workload of one build. A preview's have no command."""

    toolchain: str
    model: str
    variant: str = "default"
    workload: str
    status: Status = "ok"
    reason: str = ""
    device_kind: Literal["gpu", "cpu"] = "cpu"
    allocators: list[str] = []
    params: dict[str, str] = {}  # those of a program's parameters that its build line uses
    command: list[str] = []
    folder: str = ""
    env: dict[str, str] = {}
    pinned_modules: list[str] = []
    info: Build = Build()


def sha256(*paths: Path) -> str:
    """The hash of a file, or of the hashes of several."""
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def audited(binary: Path, store: Path, env: Mapping[str, str]) -> list[KernelAudit]:
    """The binary's AMD kernels, kept in `store` for the campaign. None are found in CPU and NVIDIA programs."""
    from memsweep.audit import audit

    if store.is_file() and store.stat().st_mtime > binary.stat().st_mtime:
        return [KernelAudit.model_validate(kernel) for kernel in json.loads(store.read_bytes())]
    try:
        kernels = audit(binary, env)
    except InputError:
        return []
    write_whole(store, json.dumps([kernel.model_dump() for kernel in kernels], indent=1))
    return kernels
