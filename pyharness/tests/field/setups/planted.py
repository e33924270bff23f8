"""Small twins of the bugs in `field_cases.py`, in plain Python. `broken` plants the fault."""

import random

SIZE, BATCH = 96, 4


def _batches(samples):
    return [samples[start : start + BATCH] for start in range(0, len(samples), BATCH)]


def _shuffled(samples, seed):
    return random.Random(seed).sample(samples, len(samples))


class _Resumable:
    """Correct as it stands. Each twin overrides one step."""

    def __init__(self, broken):
        self.broken = broken
        self.epoch = self.step = 0

    def __iter__(self):
        batches = _batches(_shuffled(range(SIZE), self.epoch))
        while self.step < len(batches):
            self.step += 1
            yield batches[self.step - 1]
        self.end_epoch()

    def end_epoch(self):
        self.epoch, self.step = self.epoch + 1, 0

    def state_dict(self):
        return {"epoch": self.epoch, "step": self.step}

    def load_state_dict(self, state):
        self.epoch, self.step = state["epoch"], state["step"]


class LosesItsBuffer(_Resumable):
    def state_dict(self):
        read_ahead = 3 if self.broken and self.step else 0
        return {"epoch": self.epoch, "step": self.step + read_ahead}


class RestoresInEveryEpoch(_Resumable):
    restored = 0

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.restored = self.step if self.broken else 0

    def end_epoch(self):
        self.epoch, self.step = self.epoch + 1, self.restored


class SavesAFinishedEpoch(_Resumable):
    def state_dict(self):
        if self.broken and self.epoch and not self.step:
            return {"epoch": self.epoch - 1, "step": SIZE // BATCH}
        return super().state_dict()


class Epochs:
    """Gives `samples(epoch)` in batches."""

    def __init__(self, samples):
        self.samples, self.epoch = samples, -1

    def __iter__(self):
        self.epoch += 1
        return iter(_batches(list(self.samples(self.epoch))))


def frozen_shards(broken):
    def samples(epoch):
        shards = _shuffled(range(24), 0 if broken else epoch)
        stream = [{"id": 10 * s + row, "__url__": f"{s}.tar"} for s in shards for row in range(10)]
        windows = (stream[start : start + 15] for start in range(0, len(stream), 15))
        return [s for window in windows for s in _shuffled(window, f"{epoch} {window[0]}")]

    return Epochs(samples)


def frozen_order(rank, world_size, broken):
    return Epochs(lambda epoch: _shuffled(range(SIZE), 0 if broken else epoch)[rank::world_size])


def seed_by_rank(rank, world_size, broken):
    return Epochs(
        lambda epoch: _shuffled(range(SIZE), f"{epoch} {rank * broken}")[rank::world_size]
    )


def copy_in_each_worker(broken):
    workers = [_batches(range(SIZE) if broken else range(worker, SIZE, 2)) for worker in (0, 1)]
    return [batch for turn in zip(*workers, strict=True) for batch in turn]


def length_for_each_worker(broken):
    workers = 2 if broken else 1
    return Epochs(lambda epoch: random.Random(epoch).choices(range(SIZE), k=SIZE * workers))


def split_undone(rank, world_size, broken):
    return _batches(range(SIZE) if broken else range(rank, SIZE, world_size))


def split_twice(rank, world_size, broken):
    share = range(rank, SIZE, world_size)
    return _batches(share[rank::world_size] if broken else share)


def too_few_shards(rank, world_size, broken):
    shards = [range(SIZE)] if broken else [range(SIZE // 2), range(SIZE // 2, SIZE)]
    return _batches([sample for shard in shards[rank::world_size] for sample in shard])


class ShortBatchForEachWorker:
    def __init__(self, broken):
        self.workers = 7 if broken else 1

    def __len__(self):
        return SIZE // BATCH

    def __iter__(self):
        for worker in range(self.workers):
            yield from _batches(range(worker, SIZE, self.workers))


def packing(broken):
    documents = [[0, 1, 2, 3], [4, 5], [6, 7, 8], [9]]
    tokens = [token for document in documents for token in document[: 3 if broken else None]]
    return [{"input_ids": [tokens[start : start + 3]]} for start in range(0, len(tokens), 3)]


def gather_all_but_the_last(loader, batches):
    steps = sum(1 for _ in batches)
    return list(range((steps - 1) * BATCH * 2))


def gather_all(loader, batches):
    return list(range(sum(1 for _ in batches) * BATCH * 2))
