"""Settings that a job script prints: the output of `env` or `set -x`, and the kernel's memory settings."""

import re

from memsweep_analysis.readers.log import MAX_QUOTE, MAX_RANKS
from memsweep_analysis.readers.scan import Line, Reader

FORMAT = "settings"
_NAME = r"(?:HSA_XNACK|HSA_OVERRIDE_GFX_VERSION|(?:ROCR|HIP|CUDA)_VISIBLE_DEVICES|OMP_TARGET_OFFLOAD)"
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s;]*)"""
# Only what a shell prints or takes counts: warnings say "Set HSA_XNACK=1" just when it is not set.
_SHELL = re.compile(r"(?:\++ |\S*[$>] )?(?:(export|declare -x|env|unset) +)?")
_ASSIGNMENT = re.compile(rf"(\w+)(?:=| = |: )({_VALUE})[\s;]*")
_SYSCTL = re.compile(r"(numa_balancing|compaction_proactiveness) *[=:] *(\d{1,3})$")
_HUGE_PAGES = re.compile(r"(?:\S*/enabled: *)?(?=.*\[(\w+)\])\[?always\]? \[?madvise\]? \[?never\]?$")


class Settings(Reader):
    cues = ("HSA_XNACK", "HSA_OVERRIDE_GFX", "_VISIBLE_DEVICES", "OMP_TARGET_OFFLOAD", "madvise")
    starts = r"(?:kernel\.|vm\.|/proc/sys/\w+/)?(?:numa_balancing|compaction_proactiveness)"
    _masks_kept = 0

    def feed(self, line: Line) -> None:
        text, log = line.text, self.log
        if sysctl := _SYSCTL.search(text):
            log.tuning[sysctl[1]] = sysctl[2]
        elif huge_pages := _HUGE_PAGES.match(text):
            log.tuning["thp"] = huge_pages[1]
        elif not self._variables(text, line.rank):
            return
        log.saw(FORMAT)

    def _variables(self, text: str, rank: str) -> bool:
        shell = _SHELL.match(text)
        assert shell is not None  # every part of it is optional
        if shell[1] == "unset":
            names = [name for name in text[shell.end() :].split() if name in self.log.section.env]
            for name in names:
                self.log.set_variable(name, "")
                del self.log.section.env[name]
            return bool(names)
        found, at = False, shell.end()
        while assignment := _ASSIGNMENT.match(text, at):
            value = assignment[2].strip("\"',")
            if re.fullmatch(_NAME, assignment[1]) and "$" not in value:
                self.log.set_variable(assignment[1], value[:MAX_QUOTE])
                if rank and assignment[1] == "ROCR_VISIBLE_DEVICES" and self._masks_kept < MAX_RANKS:
                    self._masks_kept += rank not in self.log.section.rank_masks
                    self.log.section.rank_masks[rank] = value[:MAX_QUOTE]
                found = True
            at = assignment.end()
        return found
