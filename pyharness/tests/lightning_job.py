"""Run by test_distributed.py on each rank: notes the ids that Lightning trains and validates on."""

import gc
import json
import sys
from pathlib import Path

import lightning
import torch
import torch.distributed.nn  # Before there is a group: see "Ending a gloo job" in docs/training.md.
from lightning.pytorch.callbacks import ModelCheckpoint
from pipelines import id_reader, pipeline

from feedline import distributed
from feedline.plugin.pytorch import DALIGenericIterator

folder = Path(sys.argv[1])


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.seen = []

    def loader(self, size):
        reader = id_reader(size, shuffle_after_epoch=True, **distributed.shard())
        pipe = pipeline(reader, 3, seed=self.global_rank)
        return DALIGenericIterator(pipe, ["id"])

    def train_dataloader(self):
        return self.loader(19)

    def val_dataloader(self):
        return self.loader(17)

    def note(self, stage, batch):
        ids = batch["id"].flatten().tolist()
        self.seen.append([stage, self.current_epoch, ids])

    def training_step(self, step):
        self.note("train", step[0])
        return self.layer(step[0]["id"].float()).mean()

    def validation_step(self, step):
        self.note("sanity" if self.trainer.sanity_checking else "validate", step[0])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(checkpoint=None, savers=(), **options):
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        max_epochs=3,
        callbacks=list(savers),
        enable_checkpointing=bool(savers),
        enable_model_summary=False,
        enable_progress_bar=False,
        logger=False,
        **options,
    )
    model = Model()
    trainer.fit(model, ckpt_path=checkpoint and folder / f"{checkpoint}.ckpt")
    return model.seen


each_step = ModelCheckpoint(folder, "{step}", every_n_train_steps=1, save_top_k=-1)
each_epoch = ModelCheckpoint(folder, "{epoch}", every_n_epochs=1, save_top_k=-1)
reloading = {"reload_dataloaders_every_n_epochs": 1}
runs = {"whole": fit(savers=[each_step, each_epoch]), "reloading": fit(**reloading)}
for name in ("step=1", "step=6", "step=7", "step=8", "epoch=0", "epoch=1"):
    runs[name] = fit(name)
for name in ("step=6", "epoch=0"):
    runs[f"{name} reloading"] = fit(name, **reloading)
(folder / f"rank{distributed.shard()['shard_id']}.json").write_text(json.dumps(runs))
gc.collect()
torch.distributed.destroy_process_group()
