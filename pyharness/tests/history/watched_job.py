"""Trains on two ranks under a framework, first with a frozen shuffle and then mended.

`watched_job.py FRAMEWORK` prints a hash of the final weights of each. Both run in one process, as
starting PyTorch costs more than all the training. They differ in the class of their data set, and
so each gets its own histories.
"""

import hashlib
import random
import sys

import numpy as np
import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, Dataset, DistributedSampler, IterableDataset

SIZE, BATCH, EPOCHS = 64, 8, 3
FEATURES = torch.arange(SIZE * 2.0).reshape(SIZE, 2) / SIZE


class Frozen(Dataset):
    def __len__(self):
        return SIZE

    def __getitem__(self, index):
        return FEATURES[index] + torch.rand(2) + random.random() + np.random.rand()


class Mended(Frozen):
    pass


class Held(Dataset):
    """For validation."""

    def __len__(self):
        return 48

    def __getitem__(self, index):
        return FEATURES[index]


class FrozenStream(IterableDataset):
    """No framework knows of `reshuffle`."""

    def __init__(self, shards_itself):
        self.epoch = 0
        self.shards_itself = shards_itself

    def reshuffle(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        order = random.Random(self.epoch).sample(range(SIZE), SIZE)
        own = order[distributed.get_rank() :: 2] if self.shards_itself else order
        return (FEATURES[index] for index in own)


class MendedStream(FrozenStream):
    pass


def under_torchrun(is_mended):
    data = Mended() if is_mended else Frozen()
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


def under_lightning(is_mended):
    import lightning

    data = (MendedStream if is_mended else FrozenStream)(shards_itself=True)

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(2, 1)

        def on_train_epoch_end(self):
            if is_mended:
                data.reshuffle(self.current_epoch + 1)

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


def under_accelerate(is_mended):
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True)
    data = (MendedStream if is_mended else FrozenStream)(shards_itself=False)
    model = nn.Linear(2, 1)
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


def main(framework):
    if framework == "torchrun":
        distributed.init_process_group("gloo")
    for is_mended in False, True:
        random.seed(0)
        np.random.seed(0)
        torch.manual_seed(0)
        model = globals()[f"under_{framework}"](is_mended)
        weights = b"".join(each.detach().numpy().tobytes() for each in model.parameters())
        if distributed.get_rank() == 0:
            print("weights", hashlib.sha1(weights).hexdigest(), flush=True)
    distributed.barrier()


if __name__ == "__main__":
    main(sys.argv[1])
