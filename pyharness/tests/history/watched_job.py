"""Trains on two ranks under some frameworks, first with a frozen shuffle and then mended.

`watched_job.py FRAMEWORK...` prints a hash of the final weights of each. All run in one process, as
starting PyTorch costs more than all the training. Each has its own classes of data set, such as
`FrozenUnderLightning`, after which its histories are named.
"""

import hashlib
import os
import random
import sys

import numpy as np
import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, Dataset, DistributedSampler, IterableDataset

SIZE, BATCH, EPOCHS = 64, 8, 3
FEATURES = torch.arange(SIZE * 2.0).reshape(SIZE, 2) / SIZE


def order_of(epoch):
    return random.Random(epoch).sample(range(SIZE), SIZE)


class Augmented(Dataset):
    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        return FEATURES[index] + torch.rand(2) + random.random() + np.random.rand()


class Held(Dataset):
    """For validation."""

    def __len__(self):
        return 48

    def __getitem__(self, index):
        return FEATURES[index]


class Stream(IterableDataset):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return (FEATURES[index] for index in order_of(self.epoch)[distributed.get_rank() :: 2])


class Permuted(Dataset):
    def __init__(self):
        self.reshuffle(0)

    def reshuffle(self, epoch):
        self.epoch, self.order = epoch, order_of(epoch)

    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        return FEATURES[self.order[index]]


def under_torchrun(make, is_mended):
    if not distributed.is_initialized():
        distributed.init_process_group("gloo")
    data = make(Augmented)
    sampler = DistributedSampler(data)
    train_loader = DataLoader(data, BATCH, sampler=sampler, num_workers=int(is_mended))
    model = nn.parallel.DistributedDataParallel(nn.Linear(2, 1))
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    if distributed.get_rank() == 0:
        next(iter(train_loader))
    for epoch in range(EPOCHS):
        if is_mended:
            sampler.set_epoch(epoch)
        for batch in train_loader:
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
        if distributed.get_rank() == 0:
            with torch.no_grad():
                sum(model.module(batch).sum() for batch in DataLoader(Held(), BATCH))
    return model


def under_lightning(make, is_mended):
    """It tells the epoch to samplers only."""
    import lightning

    data = make(Stream)

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(2, 1)

        def on_train_epoch_end(self):
            if is_mended:
                data.set_epoch(self.current_epoch + 1)

        def training_step(self, batch):
            return self.layer(batch).square().mean()

        def validation_step(self, batch):
            self.layer(batch)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
    limit = 2 if is_mended else None
    trainer = lightning.Trainer(
        accelerator="cpu", devices=2, max_epochs=EPOCHS, limit_val_batches=limit, **quiet
    )
    trainer.fit(model := Model(), DataLoader(data, BATCH), DataLoader(Held(), BATCH))
    return model


def under_accelerate(make, is_mended):
    """It knows only of `set_epoch`."""
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True)
    data, model = make(Permuted), nn.Linear(2, 1)
    model, optimizer, train_loader, val_loader = accelerator.prepare(
        model,
        torch.optim.SGD(model.parameters(), 0.01),
        DataLoader(data, BATCH),
        DataLoader(Held(), 5),
    )
    for epoch in range(EPOCHS):
        if is_mended:
            data.reshuffle(epoch)
        for batch in train_loader:
            optimizer.zero_grad()
            accelerator.backward(model(batch).square().mean())
            optimizer.step()
        for batch in val_loader:
            with torch.no_grad():
                accelerator.gather_for_metrics(model(batch))
    return model


def under_transformers(make, is_mended):
    """Its dispatcher calls a stream's `set_epoch`, but not that of one that the stream wraps."""
    from transformers import Trainer, TrainingArguments

    class Rows(IterableDataset):
        epoch = 0

        def set_epoch(self, epoch):
            if is_mended:
                self.epoch = epoch

        def __iter__(self):
            return ({"x": FEATURES[index]} for index in order_of(self.epoch))

    class Model(nn.Linear):
        def forward(self, x, return_loss=True):
            return {"loss": super().forward(x).square().mean(), "logits": x}

    arguments = TrainingArguments(
        use_cpu=True,
        ddp_backend="gloo",
        per_device_train_batch_size=BATCH,
        per_device_eval_batch_size=5,
        max_steps=EPOCHS * SIZE // BATCH // 2,
        gradient_accumulation_steps=2,
        eval_strategy="epoch",
        save_strategy="no",
        disable_tqdm=True,
    )
    held = type("Held", (list,), {})({"x": row} for row in FEATURES[:47])
    Trainer(model := Model(2, 1), arguments, train_dataset=make(Rows), eval_dataset=held).train()
    return model


def main(frameworks):
    for framework in frameworks:
        for state in "Frozen", "Mended":
            rank = int(os.environ.get("LOCAL_RANK", os.environ.get("SLURM_PROCID", "0")))
            for seed in random.seed, np.random.seed, torch.manual_seed:
                seed(rank)
            name = f"{state}Under{framework.title()}"
            train = globals()[f"under_{framework}"]
            model = train(lambda base, name=name: type(name, (base,), {})(), state == "Mended")
            weights = b"".join(each.detach().numpy().tobytes() for each in model.parameters())
            if distributed.get_rank() == 0:
                print("weights", name, hashlib.sha1(weights).hexdigest(), flush=True)
    distributed.barrier()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1:])
