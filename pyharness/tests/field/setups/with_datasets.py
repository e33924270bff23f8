"""Set-ups of Hugging Face datasets. Ids are the field "id"."""

from datasets import Dataset, IterableDataset, interleave_datasets
from datasets.distributed import split_dataset_by_node
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader


def _table(*ids):
    return Dataset.from_dict({"id": list(range(*ids))})


def _stream(*ids, shards=4):
    return _table(*ids).to_iterable_dataset(num_shards=shards)


def shuffle_buffer():
    return StatefulDataLoader(_stream(200).shuffle(seed=42, buffer_size=50), batch_size=4)


def shuffled_table():
    return StatefulDataLoader(_table(200), batch_size=4, shuffle=True)


def persistent_workers():
    return StatefulDataLoader(_stream(128), batch_size=2, num_workers=2, persistent_workers=True)


def interleaved(rank, world_size):
    part = split_dataset_by_node(_stream(96), rank, world_size)
    return DataLoader(interleave_datasets([part], [1.0], seed=42), 4)


def _rows(shards):
    for shard in shards:
        for row in range(24):
            yield {"id": shard * 24 + row}


def skip_after_split(rank, world_size):
    stream = IterableDataset.from_generator(_rows, gen_kwargs={"shards": list(range(4))})
    return DataLoader(split_dataset_by_node(stream, rank, world_size).skip(1), 4)


def oversampled(streaming):
    make = _stream if streaming else _table
    sources = [make(20), make(100, 300)]
    mixture = interleave_datasets(sources, [0.5, 0.5], seed=42, stopping_strategy="all_exhausted")
    return DataLoader(mixture, 8, shuffle=None if streaming else True)


def undersampled():
    return DataLoader(interleave_datasets([_stream(40), _stream(100, 300)], [0.5, 0.5], seed=42), 8)


def shuffled_stream(rank, world_size):
    stream = _stream(960, shards=40).shuffle(seed=42, buffer_size=200)
    return DataLoader(split_dataset_by_node(stream, rank, world_size), 8, num_workers=2)


def split_table(rank, world_size):
    return DataLoader(split_dataset_by_node(_table(96), rank, world_size), 8, shuffle=True)
