"""Bugs from public trackers, what mends each, and correct set-ups from the libraries' docs.

A command is what follows `feedline`, with its files in `setups/`. It runs on today's releases,
unless it names another folder of `ci/field.txt`.
"""

from typing import NamedTuple


class Run(NamedTuple):
    command: str
    release: str = ""


class Bug(NamedTuple):
    #: The anomalies that must be named, and no others. The first is the one that was reported.
    kinds: str
    broken: Run
    mended: Run


def _spelling(kinds, command, broken, mended):
    return Bug(kinds, Run(f"{command} {broken}"), Run(f"{command} {mended}"))


def _release(kinds, command, release):
    return Bug(kinds, Run(command, release), Run(command))


BUGS = {
    "datasets#8408": Bug(
        "resume-skip resume-replay",
        Run("audit with_datasets.py:shuffle_buffer --ranks 1 --id id --size 200 --set-epoch"),
        Run("audit with_datasets.py:shuffled_table --ranks 1 --id id --size 200"),
    ),
    "datasets#7447": _release(
        "resume-poison",
        "audit with_datasets.py:persistent_workers --ranks 1 --id id --set-epoch",
        "datasets-3.3.2",
    ),
    "meta-pytorch/data#1437": _release(
        "resume-skip", "audit with_torchdata.py:shuffled --ranks 1 --id .", "torchdata-0.10.1"
    ),
    "litdata#316": _release(
        "resume-poison wrong-length",  # That release has litdata#402 too.
        "audit with_litdata.py:with_workers workers=4 --ranks 1 --id .",
        "litdata-0.2.21",
    ),
    "webdataset#172": _spelling(
        "frozen-shuffle",
        "audit with_webdataset.py:detshuffled --id 0",
        "persistent=False",
        "persistent=True",
    ),
    "lightning#20412": _release(
        "cloned-rng", "audit with_lightning.py:seeded_workers --ranks 1 --id 0", "lightning-2.4.0"
    ),
    "accelerate#952": _release(
        "gather-mismatch",
        "audit with_accelerate.py:evaluation size=512 --id . --gather-hook gather",
        "accelerate-0.15.0",
    ),
    "trl#4554": _spelling(
        "lost-in-flight",
        "audit with_trl.py:packed --ranks 1 --id input_ids --packed --size 10",
        "strategy=bfd",
        "strategy=bfd_split",
    ),
    "webdataset#303": _spelling(
        "wrong-length",
        "audit with_webdataset.py:fixed_epoch --id 0 --size 240",
        "on_loader=False",
        "on_loader=True",
    ),
    "pytorch#30599": _spelling(
        "replicated-stream",
        "audit with_torch.py:shuffled_stream --ranks 1 --id 0",
        "by_worker=False",
        "by_worker=True",
    ),
    "pytorch#31771": _spelling(
        "frozen-shuffle", "audit with_torch.py:distributed --id 0", "", "--set-epoch"
    ),
    "mlcommons/training#625": _spelling(
        "rank-disagreement",
        "audit with_torch.py:distributed --id 0 --set-epoch",
        "seed_by_rank=True",
        "",
    ),
    "datasets#3423": _release(
        "replicated-stream",
        "audit with_text_files.py:streamed --ranks 1 --id text",
        "datasets-1.16.1",
    ),
    "datasets#7868": _release(
        "replicated-stream", "audit with_datasets.py:interleaved --id id", "datasets-4.4.1"
    ),
    "datasets#8568": _release(
        "replicated-stream", "audit with_datasets.py:skip_after_split --id id", "datasets-5.0.1"
    ),
    "accelerate#4276": _spelling(
        "double-sharding",
        "audit with_accelerate.py:own_share --id . --size 96",
        "prepared=True",
        "prepared=False",
    ),
    "detectron2#5035": _spelling(
        "per-worker-tail",
        "audit with_torch.py:round_robin --ranks 1 --id 0 --size 46",
        "chunk=1",
        "chunk=8",
    ),
    "webdataset#188": _spelling(
        "uneven-ranks", "audit with_webdataset.py:few_shards --id 0", "shards=1", "shards=2"
    ),
    "litdata#402": _release(
        "wrong-length",
        "audit with_litdata.py:with_workers workers=3 batch_size=8 --ranks 1 --id . --no-resume",
        "litdata-0.2.29",
    ),
    "torchtitan#291": _spelling(
        "replicated-stream",
        "audit with_torch.py:rank_stream --id 0",
        "by_worker=False",
        "by_worker=True",
    ),
    "copied-generator": _spelling(
        "cloned-rng",
        "audit with_torch.py:own_generator --ranks 1 --id 0",
        "reseeded=False",
        "reseeded=True",
    ),
}

#: Each must raise no anomaly, and is told nothing of its intent.
CORRECT = [
    "audit with_torch.py:weighted --ranks 1",
    "audit with_torch.py:weighted --id 0",
    "audit with_torch.py:weighted_without_replacement --ranks 1 --id 0",
    "audit with_torch.py:with_replacement --ranks 1 --id 0",
    "audit with_torch.py:subset --ranks 1",
    "audit with_torch.py:random_split --set-epoch",
    "audit with_torch.py:chained --ranks 1",
    "audit with_torchdata.py:of_nodes --ranks 1 --id .",
    "audit with_lightning.py:under_fabric",
    "audit with_accelerate.py:training",
    "audit with_litdata.py:upsampled --ranks 1 --id . --no-resume",
    "audit with_webdataset.py:few_shuffled_shards --ranks 1",
    "audit with_torch.py:batch_sampler --ranks 1",
    "audit with_torch.py:tensor_parallel --ranks 4 --id 0 --set-epoch",
    "audit with_torch.py:evaluation --id 0",
    "audit with_torch.py:seeded --id 0 --set-epoch",
    "audit with_torch.py:reproducible --ranks 1 --repeat",
    "audit with_timm.py:repeated_augmentation --id 0 --set-epoch",
    "audit with_torchdata.py:in_order_with_workers --ranks 1 --id .",
    "audit with_datasets.py:oversampled streaming=True --ranks 1 --id id",
    "audit with_datasets.py:oversampled streaming=False --ranks 1 --id id",
    "audit with_datasets.py:undersampled --ranks 1 --id id",
    "audit with_datasets.py:shuffled_stream --id id --set-epoch",
    "audit with_datasets.py:split_table --id id",
    "audit with_trl.py:packed strategy=wrapped --ranks 1 --id input_ids --packed --size 10",
    "audit with_webdataset.py:epoch_for_each_worker --id 0",
    "audit with_webdataset.py:rebatched --id 0",
    "audit with_webdataset.py:shuffled --id 0",
    "audit with_webdataset.py:evaluation --id 0",
    "audit with_webdataset.py:augmented --ranks 1",
    "audit with_litdata.py:shuffled --id .",
    "audit with_litdata.py:combined --ranks 1 --id . --no-resume",
    "audit with_streaming.py:shuffled --id id --no-resume",  # Its resume has a fault of its own.
    "audit with_streaming.py:mixed --ranks 1 --id id",
    "audit with_streaming.py:short_epochs --ranks 1 --id id",
    "audit with_streaming.py:replicated --id id",
    "audit with_accelerate.py:evaluation size=500 --id . --gather-hook gather",
]

#: Set-ups of both tables that also run as jobs under `watch`: the anomalies, and the run.
WATCHED = {
    "accelerate#952": ("gather-mismatch", BUGS["accelerate#952"].broken),
    "webdataset#172": ("frozen-shuffle", BUGS["webdataset#172"].broken),
    "filler": ("", Run("audit with_accelerate.py:evaluation size=500 --gather-hook gather")),
    "weighted": ("", Run("audit with_torch.py:weighted --ranks 1")),
    "oversampled": ("", Run("audit with_datasets.py:oversampled streaming=True --ranks 1")),
    "resampled": ("", Run("audit with_webdataset.py:rebatched --ranks 1")),
    "litdata": ("", Run("audit with_litdata.py:shuffled")),
    "mosaic": ("", Run("audit with_streaming.py:mixed --ranks 1")),
}

#: What trainparity is asked of each bug, as `setups/under_trainparity.py` describes, and whether it
#: finds it. It is told the ids that are due, and the step at which a restart shows the bug.
TRAINPARITY = {
    "datasets#8408": (["resume", 25, 50], True),
    "datasets#7447": (["resume", 61, 64], True),
    "meta-pytorch/data#1437": (["resume", 100, 100], True),
    "litdata#316": (["resume", 21, 28], True),
    "webdataset#172": (["coverage", 240], False),
    "lightning#20412": (["coverage", 96], False),
    "accelerate#952": (["coverage", 512], True),
    "trl#4554": (["coverage", 10], True),
    # webdataset#303 samples with replacement, for which it has no policy.
    "pytorch#30599": (["coverage", 48], True),
    "pytorch#31771": (["coverage", 96], False),
    "mlcommons/training#625": (["coverage", 96], True),
    "datasets#3423": (["coverage", 96], True),
    "datasets#7868": (["coverage", 96], True),
    "datasets#8568": (["coverage", None], True),
    "accelerate#4276": (["coverage", 96], True),
    "detectron2#5035": (["coverage", 40], True),
    "webdataset#188": (["coverage", None], False),
    "litdata#402": (["coverage", 100], False),
    "torchtitan#291": (["coverage", 96], True),
}
