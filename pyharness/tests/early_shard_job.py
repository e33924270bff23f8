"""Run by test_ranks.py as one process: Lightning's own launcher starts the ranks.

Notes what `distributed.shard()` gives at each moment, and whether an epoch may then start.
"""

import atexit
import json
import sys
from pathlib import Path

import lightning
import torch.distributed.nn  # Before there is a group: see "Ending a gloo job" in docs/training.md.
from pipelines import id_reader, pipeline

from feedline import distributed
from feedline.plugin.numpy import DALIGenericIterator

folder, front_end, start_method = Path(sys.argv[1]), *sys.argv[2:]
notes = {}


def ask(moment):
    notes[moment] = list(distributed.shard().values())


def finish(rank):
    ask("grouped")
    for shards in (1, 2):
        try:
            iter(DALIGenericIterator(pipeline(id_reader(4, num_shards=shards)), ["id"]))
        except RuntimeError as error:
            notes[f"refused {shards}"] = str(error)
    (folder / f"{rank}.json").write_text(json.dumps(notes))


class Strategy(getattr(lightning, front_end).strategies.DDPStrategy):
    def setup_environment(self):
        if start_method == "popen":  # Spawned ranks learn the job's size only from the group.
            ask("launched")
        super().setup_environment()
        finish(self.global_rank)
        torch.distributed.barrier()


class Model(lightning.LightningModule):
    def validation_step(self, batch):
        pass


def idle(fabric):
    pass


@atexit.register
def end_group():
    """In spawned ranks too, where a gloo thread that outlives Python would abort the process."""
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    ask("first")
    options = {"accelerator": "cpu", "devices": 2, "strategy": Strategy(start_method=start_method)}
    if front_end == "fabric":
        lightning.Fabric(**options).launch(idle)
    else:
        lightning.Trainer(**options, barebones=True).validate(Model(), [0], verbose=False)
