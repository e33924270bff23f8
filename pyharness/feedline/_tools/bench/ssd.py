"""The SSD benchmark: its data, who runs it, and who is compared with whom."""

from collections.abc import Sequence

from feedline import Pipeline, fn
from feedline._tools.bench.contender.workload import SsdWorkload
from feedline._tools.bench.errors import BenchError
from feedline._tools.bench.results import Comparison, Entry, Result, compare, fastest_of_each

PIPELINES = ("slice", "image_slice")
PEERS = ("dali",)

# Faster still in DALI, whose colour twist spends most of its time on rounding to bytes.
_ALTERNATIVES = ("float_colour",)


def count_images(workload: SsdWorkload) -> int:
    """Those with an object, which are the ones that the pipelines read."""
    pipeline = Pipeline(batch_size=1, num_threads=1)
    try:
        files, _, _ = fn.readers.coco(
            file_root=workload.folder,
            annotations_file=workload.annotations,
            skip_empty=True,
            name="Reader",
        )
        pipeline.set_outputs(files)
        return int(pipeline.epoch_size("Reader"))
    except (OSError, RuntimeError, ValueError) as error:
        raise BenchError(str(error)) from error


def line_up(pipelines: Sequence[str], peers: Sequence[str]) -> list[Entry]:
    """A peer runs every spelling, so that its fastest is always among them."""
    return [
        Entry(library, pipeline)
        for pipeline in PIPELINES + _ALTERNATIVES
        for library in ["feedline", *peers]
        if library != "feedline" or pipeline in pipelines
    ]


def comparisons(results: Sequence[Result]) -> list[Comparison]:
    theirs = {result.entry.pipeline: result for result in results if result.entry.library == "dali"}
    if not theirs:
        return []
    (fastest,) = fastest_of_each(["dali"], results)
    return [
        compare(ours, peer, role)
        for ours in results
        if ours.entry.library == "feedline"
        for peer, role in [(theirs[ours.entry.pipeline], "same"), (fastest, "fastest")]
    ]
