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
from feedline.plugin.pytorch import DALIGenericIterator, LastBatchPolicy

folder = Path(sys.argv[1])


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.seen = []

    def loader(self, size):
        reader = id_reader(size, shuffle_after_epoch=True, **distributed.shard())
        pipe = pipeline(reader, 3, seed=self.global_rank)
        policy = LastBatchPolicy.MASK
        return DALIGenericIterator(pipe, ["id"], reader_name="Reader", last_batch_policy=policy)

    def train_dataloader(self):
        return self.loader(19)

    def val_dataloader(self):
        return self.loader(17)

    def note(self, stage, batch):
        ids = batch["id"][batch["valid"]].flatten().tolist()
        self.seen.append([stage, self.current_epoch, ids])

    def training_step(self, step):
        self.note("train", step[0])
        return self.layer(step[0]["id"].float()).mean()

    def validation_step(self, step):
        self.note("sanity" if self.trainer.sanity_checking else "validate", step[0])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(checkpoint=None):
    saver = ModelCheckpoint(folder, "{step}", every_n_train_steps=2, save_top_k=-1)
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        max_epochs=3,
        callbacks=[] if checkpoint else [saver],
        enable_checkpointing=not checkpoint,
        enable_progress_bar=False,
        logger=False,
    )
    model = Model()
    trainer.fit(model, ckpt_path=checkpoint)
    return model.seen


runs = {"whole": fit(), **{step: fit(folder / f"step={step}.ckpt") for step in (6, 8)}}
(folder / f"rank{distributed.shard()['shard_id']}.json").write_text(json.dumps(runs))
gc.collect()
torch.distributed.destroy_process_group()
