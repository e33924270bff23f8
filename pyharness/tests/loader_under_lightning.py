"""Run by loader/test_trainers.py on each rank: notes what Lightning takes from the DataLoader."""

import gc
import json
import os
import sys
import warnings
from pathlib import Path

import lightning
import torch
import torch.distributed.nn  # Before there is a group: see "Ending a gloo job" in docs/training.md.
from data_sets import Stream
from lightning.pytorch.callbacks import ModelCheckpoint
from pictures import engine_only_folder

from feedline import DataLoader, Order

warnings.simplefilter("ignore")
folder = Path(sys.argv[1])
dataset = engine_only_folder(folder / "images")
LOADERS = {
    "injected": lambda: DataLoader(dataset, 3, shuffle=True, num_workers=2),
    "order": lambda: DataLoader(dataset, 3, order=Order(), num_workers=2),
    "stream": lambda: DataLoader(Stream(19, "tuple"), 3),
}


class Model(lightning.LightningModule):
    def __init__(self, make):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.make, self.seen = make, []

    def train_dataloader(self):
        return self.make()

    def val_dataloader(self):
        return DataLoader(dataset, 3)

    def note(self, stage, batch):
        self.seen.append([stage, self.current_epoch, batch[1].tolist(), float(batch[0].sum())])

    def training_step(self, batch):
        self.note("train", batch)
        return self.layer(batch[1][:, None].float()).mean()

    def validation_step(self, batch):
        self.note("validate", batch)

    def predict_step(self, batch):
        return batch[1].tolist()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def trainer(savers=()):
    ranks = int(os.environ["WORLD_SIZE"])
    return lightning.Trainer(
        accelerator="cpu",
        devices=ranks,
        strategy="ddp" if ranks > 1 else "auto",
        max_epochs=3,
        num_sanity_val_steps=0,
        callbacks=list(savers),
        enable_checkpointing=bool(savers),
        enable_model_summary=False,
        enable_progress_bar=False,
        logger=False,
    )


def runs_of(name):
    lightning.seed_everything(1, workers=True, verbose=False)
    early = LOADERS[name]()  # Lightning does not see this one's arguments.
    model = Model(lambda: early)
    each_step = ModelCheckpoint(folder / name, "{step}", every_n_train_steps=1, save_top_k=-1)
    each_epoch = ModelCheckpoint(folder / name, "{epoch}", every_n_epochs=1, save_top_k=-1)
    trainer([each_step, each_epoch]).fit(model)
    runs = {"whole": model.seen}
    steps = sum(each[:2] == ["train", 0] for each in model.seen)
    for checkpoint in f"step={steps + 2}", f"step={steps}", "epoch=0":
        lightning.seed_everything(1, workers=True, verbose=False)
        model = Model(LOADERS[name])
        trainer().fit(model, ckpt_path=folder / name / f"{checkpoint}.ckpt")
        runs[checkpoint] = model.seen
    return runs | {"predicted": trainer().predict(model, LOADERS[name]())}


results = {name: runs_of(name) for name in sys.argv[2:]}
(folder / f"rank{os.environ['RANK']}.json").write_text(json.dumps(results))
gc.collect()
if torch.distributed.is_initialized():
    torch.distributed.destroy_process_group()
