"""Measures opening annotations of COCO train2017's size, in feedline and in DALI.

Each loader runs in new processes, in turn, from making a pipeline to its first batch.
"""

import argparse
import importlib
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEERS = Path(__file__).parents[1] / ".peers/bin/python"
TRAIN2017_IMAGES = 118_000


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def measure(module: str, annotations: Path) -> dict[str, float]:
    dali = importlib.import_module(module)
    idle, start = peak_megabytes(), time.process_time()
    pipe = dali.Pipeline(batch_size=1, num_threads=1, device_id=None)
    with pipe:
        outputs = dali.fn.readers.coco(
            name="Reader",
            file_root=str(annotations.with_name("images")),
            annotations_file=str(annotations),
            ratio=True,
            ltrb=True,
            skip_empty=True,
        )
        pipe.set_outputs(*outputs)
    pipe.run()
    return {
        "CPU seconds": time.process_time() - start,
        "peak MB": peak_megabytes(),
        "MB above import": peak_megabytes() - idle,
        "images kept": pipe.epoch_size("Reader"),
    }


def compare(annotations: Path, pythons: dict[str, Path], rounds: int) -> None:
    runs: dict[str, list[dict[str, float]]] = {module: [] for module in pythons}
    for _ in range(rounds):
        for module, python in pythons.items():
            command = [str(python), __file__, str(annotations), "--measure", module]
            runs[module].append(json.loads(subprocess.check_output(command)))
    print(f"{annotations.stat().st_size / 1e6:.0f} MB of annotations; medians of {rounds} runs")
    for module, results in runs.items():
        medians = (f"{statistics.median(r[k] for r in results):,.2f} {k}" for k in results[0])
        print(f"{module:12}", ", ".join(medians).replace(".00 ", " "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "annotations", nargs="?", type=Path, help="beside a folder images; generated if not given"
    )
    parser.add_argument("--dali-python", type=Path, default=PEERS, help="ci/peers makes one")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure, options.annotations)))
        return
    if not options.dali_python.exists():
        parser.error(f"{options.dali_python} is missing; run ci/peers, or give --dali-python")
    if options.annotations and not options.annotations.is_file():
        parser.error(f"{options.annotations} is not a file")

    from feedline._engine import native  # DALI's interpreter has no feedline.

    with tempfile.TemporaryDirectory() as folder:
        if not options.annotations:
            program = str(native.path("bin/feedline-photographs"))
            size = [f"--count={TRAIN2017_IMAGES}", "--files=4"]
            subprocess.run([program, folder, "--coco", *size], check=True)
        pythons = {"feedline": Path(sys.executable), "nvidia.dali": options.dali_python}
        compare(options.annotations or Path(folder, "instances.json"), pythons, options.rounds)


if __name__ == "__main__":
    main()
