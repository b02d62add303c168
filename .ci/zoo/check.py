"""Compares a server jar with Python TensorFlow on a zoo of Keras models, each called with awkward inputs.

Usage: check.py SERVER_JAR [FOLDER]
FOLDER keeps the models and Python's answers for the next run. After changing a model, delete its file in FOLDER/recordings.
"""

import os
import pathlib
import pickle
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from outcomes import Case, Outcome, Recording, difference, with_same_overflows
from server import Server, ServerFault, serving

# Batches are small, so that the longer calls are also split.
BATCHING = ["--tensorflux.batching.enabled=true", "--tensorflux.batching.max-rows=10"]
RUNS = {backend: [*BATCHING, f"--tensorflux.optimize.backend={backend}"] for backend in ("auto", "tensorflow", "onnx")}


def recordings(folder: pathlib.Path) -> dict[str, Recording]:
    script, parts = pathlib.Path(__file__).with_name("record.py"), min(4, os.cpu_count() or 1)
    workers = [subprocess.Popen([sys.executable, script, folder, str(part), str(parts)]) for part in range(parts)]
    if any([worker.wait() for worker in workers]):
        sys.exit("Python could not record the zoo.")
    return {file.stem: pickle.loads(file.read_bytes()) for file in sorted(folder.glob("recordings/*.pickle"))}


def faults(server: Server, name: str, recording: Recording, batching: dict) -> Iterator[str]:
    def judged(how: str, cases: list[Case], outcomes: list[Outcome]) -> Iterator[str]:
        for case, outcome in zip(cases, outcomes):
            if wrong := difference(with_same_overflows(case, outcome), outcome, case.unsteadiness):
                yield f"{case.kind.label}, {how}: {wrong}"

    if (batching["verdict"] == "batched") != recording.independent_rows:
        yield f"it is {batching['verdict']}: {batching['reason']}"
    yield from judged("alone", recording.cases, [server.call(name, case.inputs) for case in recording.cases])
    crowd = random.Random(name).sample(recording.cases * 2, 2 * len(recording.cases))
    yield from judged("among other callers", crowd, server.call_at_once(name, [case.inputs for case in crowd]))


def passes(server: Server, run: str, zoo: dict[str, Recording]) -> int:
    passed = rewritten = 0
    for name, recording in zoo.items():
        try:
            # This comes first, since after a call the verdict on batching is the one for that call's shapes.
            description = server.describe(name)
            found = list(dict.fromkeys(faults(server, name, recording, description["batching"])))
            rewritten += description["optimization"]["rewritten"]
        except ServerFault as fault:
            found = [str(fault)]
        if found:
            print(f"FAIL {name} ({run})", *found, sep="\n  ", flush=True)
        passed += not found
        if found and not server.is_ready():
            print(f"The server has died, so the models after {name} count as failed.", server.log_tail(), sep="\n")
            return passed
    print(f"{run}: {rewritten} of {len(zoo)} models had a rewritten graph.", flush=True)
    if run != "auto" and not rewritten:
        sys.exit("Nothing was rewritten though the back end was pinned, so the rewrites went untested.")
    return passed


def main(jar: pathlib.Path, folder: pathlib.Path) -> int:
    zoo, passed = recordings(folder), 0
    for run, flags in RUNS.items():
        with serving(jar, folder / "models", flags) as server:
            passed += passes(server, run, zoo)
    failed = len(RUNS) * len(zoo) - passed
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2] if len(sys.argv) > 2 else scratch)))
