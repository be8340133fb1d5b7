"""Rules on programming models: whether they reached the GPU, and how near they come to HIP."""

from collections.abc import Iterator

from memsweep import hardware
from memsweep.record import PROGRAM
from memsweep_analysis import words
from memsweep_analysis.findings.evidence import Evidence, Run
from memsweep_analysis.findings.finding import Claim
from memsweep_analysis.findings.remedies import SEE_LAUNCHES, against

GAP, DOT_GAP, ALONE_GAP = 0.8, 0.5, 0.5
OFFSET_GAP, OFFSET_DOT = 0.85, 0.9
MUCH_SCRATCH = 256
_NO_OFFSET = "-enable-global-offset=false"


def ran_on_host(evidence: Evidence) -> Iterator[Claim]:
    target = evidence.machine.gfx if evidence.machine.gfx.startswith("gfx") else "gfxNNN"
    fix = (
        f"Build with --offload-arch={target}, ask for a GPU in the job, and make a fall-back an error: "
        "export OMP_TARGET_OFFLOAD=MANDATORY, or for SYCL ONEAPI_DEVICE_SELECTOR=hip:gpu."
    )
    for run in evidence.showing("on-host", "no-openmp-device", unless=["offload-failed", "no-device", "wrong-binary"]):
        summary = "the kernels ran on the CPU, so their rates say nothing of a GPU."
        if "on-host" not in run.signs:
            summary = "the OpenMP runtime found no device, so target regions run on the CPU."
        yield Claim("error" if run.swept else "warning", summary, run.quote("on-host", "no-openmp-device"), fix)
    for run in evidence.measured:
        if run.env.get("OMP_TARGET_OFFLOAD", "").upper() == "DISABLED" and run.model == "openmp":
            summary = "offloading was switched off, so the kernels ran on the CPU."
            yield Claim("warning", summary, [f"{run.label}: OMP_TARGET_OFFLOAD=DISABLED"], fix)
    for run in evidence.runs:
        unproven = run.workload == PROGRAM and run.passed and run.on_gpu is None and not run.built_for
        if unproven and evidence.machine.gfx.startswith("gfx") and not (run.trace and run.trace.launches):
            summary = (
                "no AMD GPU code was found in a program, so it ran on the CPU unless it loads its kernels from "
                f"elsewhere. To decide, name the file that holds them as its 'binary', or {SEE_LAUNCHES}."
            )
            yield Claim("info", summary, [f"program {run.variant}"], fix, cause="no code")


def offload_failed(evidence: Evidence) -> Iterator[Claim]:
    for run in evidence.showing("offload-failed", unless=["memory-fault", "null-pointer", "wrong-binary", "no-device"]):
        lines = run.quote("offload-failed", "no-openmp-device")
        if run.trace and run.trace.regions and not run.trace.launches:
            lines.append(f"{run.label}: {words.count(run.trace.regions, 'region')} entered, and no launch is shown")
        summary = (
            "an OpenMP target region could not run. The binary may lack code for this GPU, the job may have no GPU or "
            "too little of its memory, or the runtime may not match the compiler. To decide, compare "
            "'memsweep audit PROGRAM' with 'rocminfo' in the same job, then run with LIBOMPTARGET_INFO=-1."
        )
        fix = "Build with --offload-arch for this GPU, and run with the modules that you built with."
        yield Claim("error", summary, lines, fix)


def sycl_global_offset(evidence: Evidence) -> Iterator[Claim]:
    mended = {(run.group, run.mode): run for run in evidence.on_gpu("stream") if _has_flag(run) and _on_device(run)}
    for run, hip, share in _beside_hip(evidence):
        if not _looks_like_offset(evidence, run, hip, share):
            continue
        lines = [_line(run, hip)]
        if run.scratch:
            lines.append(f"its kernels use up to {max(run.scratch.values()):,} B of scratch")
        summary = (
            f"element-wise SYCL kernels reach {words.percent(share)} of HIP's rate, while dot reaches "
            f"{words.percent(run.share(hip, ['dot']) or 0)}. "
        )
        other = mended.get((run.group, run.mode))
        if other and (gain := other.share(run)) and gain > 1.1:
            summary += f"The cause is DPC++'s global offset: without it they are {words.percent(gain - 1)} faster."
        elif other:
            continue
        else:
            summary += (
                "The likely cause is DPC++'s global offset, which adds stack stores to each kernel. "
                "To decide, build with the flag below and run again."
            )
        yield Claim("warning", summary, lines, f"Build with -mllvm {_NO_OFFSET}, or with a newer DPC++.", -share)


def model_gap(evidence: Evidence) -> Iterator[Claim]:
    explained = {line for claim in sycl_global_offset(evidence) for line in claim.evidence}
    fix = "Try another version of the compiler, and see 'memsweep audit PROGRAM' for scratch and narrow accesses."
    for run, hip, share in _beside_hip(evidence):
        dot, line = run.share(hip, ["dot"]), _line(run, hip)
        if share < GAP and line not in explained:
            summary = (
                f"the {run.model} kernels reach {words.percent(share)} of HIP's rate "
                f"({against(run.bandwidth, hip.bandwidth)}). "
            )
            if run.swept:
                summary += "The GPU and the allocator were the same, so the cause is the compiler or its runtime."
            else:
                summary += "The compiler, the allocator or the GPU may differ. To decide, run both in one job"
                summary += f", and {SEE_LAUNCHES}." if run.model == "openmp" else "."
            yield Claim("warning", summary, [line], fix, -share, run.model)
        elif dot and dot < DOT_GAP <= share and line not in explained:
            summary = f"the {run.model} reduction reaches {words.percent(dot)} of HIP's rate; other kernels keep up."
            yield Claim("info", summary, [line], fix, -dot, run.model)
    usual = hardware.pass_mark(evidence.machine.product, "triad", hardware.MARK_SIZE, evidence.machine.compute_units)
    for run in evidence.on_gpu("stream"):
        alone = not run.swept and _comparable(evidence, run) and not evidence.peer(run, model="hip")
        if usual and alone and run.bandwidth < ALONE_GAP * usual.floor:
            summary = (
                f"the {run.model} kernels reach {words.number(run.bandwidth)} GB/s, where HIP should reach "
                f"{words.number(usual.floor)}. The compiler, the allocator or the GPU may be the cause, or they "
                f"ran on the CPU. To decide, give explain a HIP run from the same job too, and {SEE_LAUNCHES}."
            )
            yield Claim("info", summary, [f"{run.label}: {words.number(run.bandwidth)} GB/s"], fix, cause=run.model)


def scratch_use(evidence: Evidence) -> Iterator[Claim]:
    fix = "Use fewer registers or smaller local arrays, or set __launch_bounds__. 'memsweep audit PROGRAM' shows each."
    for run in evidence.runs:
        # DPC++ keeps a second copy of each kernel for launches with an offset, which are rare.
        if used := {name: size for name, size in run.scratch.items() if "_with_offset" not in name}:
            most = max(used.values())
            summary = (
                f"kernels use up to {most:,} bytes of scratch for each work-item, which is as slow as main memory."
            )
            who = f"{run.model} {run.workload}" if run.swept else run.variant or run.label
            lines = [f"{who}: {name[:120]}: {used[name]:,} B" for name in sorted(used, key=lambda name: -used[name])]
            yield Claim("warning" if most >= MUCH_SCRATCH and not run.swept else "info", summary, lines, fix, most)


def _beside_hip(evidence: Evidence) -> Iterator[tuple[Run, Run, float]]:
    """Each other model's run on device memory, with HIP's and its share of that."""
    for run in evidence.on_gpu("stream"):
        if _comparable(evidence, run):
            hip = evidence.peer(run, model="hip")
            if hip and hip.is_long and (share := run.share(hip)):
                yield run, hip, share


def _comparable(evidence: Evidence, run: Run) -> bool:
    return run.model not in ("hip", "") and run.is_long and _on_device(run) and not evidence.at_link_speed(run)


def _on_device(run: Run) -> bool:
    return run.allocator in ("device", "")


def _has_flag(run: Run) -> bool:
    return run.model == "sycl" and any(_NO_OFFSET in flag for flag in run.flags)


def _looks_like_offset(evidence: Evidence, run: Run, hip: Run, share: float) -> bool:
    may_be_dpcpp = run.model == "sycl" and "acpp" not in run.compiler and not evidence.machine.is_other_vendor
    return may_be_dpcpp and not _has_flag(run) and share < OFFSET_GAP and (run.share(hip, ["dot"]) or 0) >= OFFSET_DOT


def _line(run: Run, hip: Run) -> str:
    shares = {key.kernel: share for key, share in reversed(run.shares(hip).items()) if key.kernel != "first-touch"}
    listed = ", ".join(f"{kernel} {share:.0%}" for kernel, share in reversed(shares.items()))
    return f"{run.label}: {listed} of {'HIP' if run.swept else hip.label}"
