"""Runs our kernels and BabelStream programs in turn, and prints ratios.

Like for like: the same length and type, the same number of samples, the host's clock around launch and synchronise, and
the best sample of all rounds on both sides. It needs only Python, so it runs on any compute node.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

ARRAYS = {"copy": 2, "mul": 2, "add": 3, "triad": 3, "dot": 2}
FORMS = ("plain", "tuned")

# Who ran, the kernel, and GB/s.
Rate = tuple[str, str, float]
Best = dict[str, dict[str, float]]


class Failed(Exception):
    """A program gave no figure that can be compared."""


def call(*command: object) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Failed(f"{command[0]} cannot be run: {error.strerror}.") from None


def run_ours(workload: str, options: argparse.Namespace, devices: set[str]) -> Iterator[Rate]:
    program = options.build.absolute() / workload
    samples = ("--min-samples", options.samples, "--max-samples", options.samples)
    done = call(
        program, "--allocator", options.allocator, "--elements", options.elements, "--dtypes", options.dtype, *samples
    )
    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"event"')]
    if done.returncode or not events or events[-1]["event"] != "done":
        reason = next((event["reason"] for event in events if event.get("reason")), done.stderr.strip())
        raise Failed(f"{program} gave no result: {reason}")
    for event in events:
        if event["event"] == "device":
            devices.add(event.get("name", event["kind"]))
        elif event.get("metric") == "bandwidth":
            yield event["form"], event["kernel"], max(event["samples"])


def run_peer(name: str, program: Path, options: argparse.Namespace) -> Iterator[Rate]:
    precision = ["--float"] if options.dtype == "float" else []
    # BabelStream leaves out its first sample.
    done = call(
        program.absolute(), "--csv", "--arraysize", options.elements, "--numtimes", options.samples + 1, *precision
    )
    _, header, table = done.stdout.partition("function,")
    rows = {row["function"].lower(): row for row in csv.DictReader((header + table).splitlines())}
    if done.returncode or not ARRAYS.keys() <= rows.keys():
        raise Failed(f"{program} printed no BabelStream table (exit status {done.returncode}). {done.stderr[-300:]}")
    if done.stderr.strip():  # version 5.0 goes on after a failed check
        print(f"{name} says: {done.stderr.strip()}", file=sys.stderr)
    for kernel, arrays in ARRAYS.items():
        row = rows[kernel]
        if int(row["n_elements"]) != options.elements:
            raise Failed(f"{program} ran {row['n_elements']} elements, not {options.elements}.")
        yield name, kernel, arrays * options.elements * int(row["sizeof"]) / float(row["min_runtime"]) / 1e9


def keep_best(best: Best, rates: Iterator[Rate]) -> None:
    for who, kernel, rate in rates:
        best[who][kernel] = max(rate, best[who].get(kernel, 0))


def print_table(best: Best, kernels: Sequence[str], peers: Sequence[str]) -> None:
    forms = [form for form in FORMS if form in best]
    ratios = [(form, peer) for form in forms for peer in peers]
    rows = [["GB/s", *peers, *forms, *(f"{form} / {peer}" for form, peer in ratios)]]
    for kernel in kernels:
        rates = [f"{best[who][kernel]:,.1f}" for who in (*peers, *forms)]
        rows.append([kernel, *rates, *(f"{best[form][kernel] / best[peer][kernel]:.3f}" for form, peer in ratios)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for first, *rest in rows:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with our programs stream and convert")
    parser.add_argument("peers", type=Path, nargs="*", help="BabelStream programs; their file names head the columns")
    parser.add_argument("--convert", action="store_true", help="also compare each conversion with memcpy")
    parser.add_argument("--allocator", default="device", help="the one that the peers were built for (device)")
    parser.add_argument("--elements", type=positive, default=2**28, help="per array (2^28)")
    parser.add_argument("--dtype", choices=("double", "float"), default="double")
    parser.add_argument("--samples", type=positive, default=50, help="of each kernel in each round (50)")
    parser.add_argument("--rounds", type=positive, default=3, help="processes of each program (3)")
    options = parser.parse_intermixed_args()
    names = [*FORMS, *(peer.name for peer in options.peers)]
    if len(set(names)) < len(names):
        parser.error("each peer needs a file name of its own, other than plain and tuned")
    if not options.peers and not options.convert:
        parser.error("there is nothing to compare: name a peer, or give --convert")
    return options


def main() -> None:
    options = parse_options()
    stream: Best = defaultdict(dict)
    convert: Best = defaultdict(dict)
    devices: set[str] = set()
    for _ in range(options.rounds):
        if options.peers:
            keep_best(stream, run_ours("stream", options, devices))
        for peer in options.peers:
            keep_best(stream, run_peer(peer.name, peer, options))
        if options.convert:
            keep_best(convert, run_ours("convert", options, devices))
    print(
        f"{', '.join(sorted(devices))}: {options.elements} elements of {options.dtype} in {options.allocator} memory, "
        f"best of {options.rounds} x {options.samples} samples"
    )
    if options.peers:
        print_table(stream, list(ARRAYS), [peer.name for peer in options.peers])
    if options.convert:
        if "memcpy" not in convert["plain"]:
            raise Failed(f"memcpy is not measured in {options.allocator} memory. Give --allocator device.")
        convert["memcpy"] = dict.fromkeys(convert["plain"], convert["plain"].pop("memcpy"))
        print_table(convert, list(convert["plain"]), ["memcpy"])


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(str(failure))
