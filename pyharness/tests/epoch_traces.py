"""What an iterator gives for each of many settings, in feedline or in DALI.

As a program, it reads settings as JSON and prints DALI's traces. It imports nothing of feedline's.
"""

import importlib
import itertools
import json
import sys
import warnings
from typing import NamedTuple

EPOCHS = 6


class Setting(NamedTuple):
    samples: int
    batch: int
    shards: int
    policy: str
    pad: bool
    stick: bool
    #: "reader" for `reader_name`; or `size`, from the "samples" or from the "padded" count.
    end: str
    #: The shards that the iterator's pipelines start on.
    ranks: tuple[int, ...]


def trace(package, setting, file):
    """Each epoch's `len()`, `size` and ids, by step and pipeline; or the type of the refusal."""
    dali = importlib.import_module(package)
    plugin = importlib.import_module(f"{package}.plugin.pytorch")

    @dali.pipeline_def(batch_size=setting.batch, num_threads=1, device_id=None)
    def labels(rank):
        return dali.fn.readers.file(
            files=[file] * setting.samples,
            shard_id=rank,
            num_shards=setting.shards,
            pad_last_batch=setting.pad,
            stick_to_shard=setting.stick,
            name="reader",
        )[1]

    epochs = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            pipes = [labels(rank) for rank in setting.ranks]
            iterator = plugin.DALIGenericIterator(
                pipes,
                ["id"],
                last_batch_policy=plugin.LastBatchPolicy[setting.policy],
                **end_of_epoch(setting),
            )
        except (AssertionError, RuntimeError) as refusal:
            return type(refusal).__name__
        for _ in range(EPOCHS):
            epoch = {"len": len(iterator), "size": int(iterator.size)}
            steps = itertools.islice(iterator, setting.samples + setting.shards + 1)
            epoch["ids"] = [[part["id"].flatten().tolist() for part in step] for step in steps]
            epochs.append(epoch)
            iterator.reset()
    return epochs


def end_of_epoch(setting):
    if setting.end == "reader":
        return {"reader_name": "reader"}
    total = setting.samples
    if setting.end == "padded":
        total += -total % setting.shards
    return {"size": total * len(setting.ranks) // setting.shards, "last_batch_padded": setting.pad}


if __name__ == "__main__":
    settings = [Setting(*values) for values in json.load(sys.stdin)]
    json.dump([trace("nvidia.dali", setting, __file__) for setting in settings], sys.stdout)
