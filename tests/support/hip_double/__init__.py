"""A strict stand-in for ROCm that runs unchanged HIP source on the CPU. See README.md."""

import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
VERSION = "6.3.3"


def install(prefix: Path) -> Path:
    """Lays out a ROCm-like tree, and returns it. $DOUBLE_CACHE, if set now, becomes its compilers' default cache."""
    shutil.copytree(HERE / "include", prefix / "include", dirs_exist_ok=True)
    for folder in ("bin", "lib", ".info"):
        (prefix / folder).mkdir(exist_ok=True)
    (prefix / ".info/version").write_text(f"{VERSION}-74\n")
    (prefix / ".info/cache").write_text(os.environ.get("DOUBLE_CACHE", ""))
    for name in ("amdclang++", "amdclang", "hipcc"):
        shutil.copy(HERE / "bin/compiler", prefix / "bin" / name)
    _build_runtime(prefix)
    return prefix


def _build_runtime(prefix: Path) -> None:
    def compiler(*arguments):
        subprocess.run([prefix / "bin/amdclang++", *arguments], cwd=prefix / "lib", check=True)

    # One translation unit compiles several times faster than seven. Fortified longjmp refuses to change stacks.
    whole = prefix / "lib/runtime.cpp"
    whole.write_text("".join(f'#include "{source}"\n' for source in sorted(HERE.glob("runtime/*.cpp"))))
    flags = ["-std=c++17", "-O1", "-Wall", "-Wextra", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-semantic-interposition"]
    compiler(*flags, f"-I{prefix / 'include'}", "-c", whole, "-o", "runtime.o")
    compiler("-shared", "runtime.o", "-ldl", "-Wl,-soname,libamdhip64.so", "-o", "libamdhip64.so")
    whole.write_text('extern "C" int double_rocminfo();\nint main() { return double_rocminfo(); }\n')
    compiler(whole, "libamdhip64.so", "-Wl,-rpath,$ORIGIN/../lib", "-o", prefix / "bin/rocminfo")
    for leftover in (whole, prefix / "lib/runtime.o", prefix / "lib/libhiprtc.so"):
        leftover.unlink(missing_ok=True)
    (prefix / "lib/libhiprtc.so").symlink_to("libamdhip64.so")
