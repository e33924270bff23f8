"""The ids and other facts that are found inside a loader."""

import gc
import random
import weakref

import numpy as np
import pytest
import torch
from pipelines import id_reader, pipeline
from torch.utils.data import DataLoader, IterableDataset, Subset

from feedline._history.batches import BadField, describe
from feedline._history.describing import Describer, Fields
from feedline.plugin import adapters
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def described(loader, epochs=1, **fields):
    describer = Describer(loader, Fields(**fields), skim=True)
    return [(batch, describer.describe(batch)) for _ in range(epochs) for batch in loader]


def assert_ids_are_the_values(loader, epochs=1):
    steps = described(loader, epochs)
    assert steps
    assert [record["ids"] for _, record in steps] == [batch.tolist() for batch, _ in steps]
    return [record for _, record in steps]


class Noisy:
    def __len__(self):
        return 12

    def __getitem__(self, index):
        return torch.rand(1) + random.random() + np.random.rand()


class Stream(IterableDataset):
    def __init__(self, samples):
        self.samples = samples

    def __iter__(self):
        return iter(self.samples)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_workers": 2, "persistent_workers": True},
        {"num_workers": 2, "in_order": False},
        pytest.param(
            {"num_workers": 1, "multiprocessing_context": "spawn"}, marks=pytest.mark.full
        ),
    ],
    ids=str,
)
def test_ids_are_the_indices_even_after_a_break(options):
    loader = DataLoader(range(23), 4, shuffle=True, **options)
    Describer(loader, Fields(), skim=True)
    next(iter(loader))
    records = assert_ids_are_the_values(loader, epochs=2)
    assert {each.get("worker") for each in records} == ({*range(loader.num_workers)} or {None})


@pytest.mark.parametrize("workers", [0, 2])
def test_batches_types_and_draws_are_unchanged(workers):
    def run(loop):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        loader = DataLoader(Noisy(), 4, shuffle=True, num_workers=workers)
        batches = [batch.tolist() for batch in loop(loader)]
        return batches, type(iter(loader)), Noisy()[0].item()

    records = []

    def tapped(loader):
        for batch, record in described(loader):
            records.append(record)
            yield batch

    assert run(tapped) == run(iter)
    assert all(each["generators"].keys() == {"numpy", "random", "torch"} for each in records)


def test_a_subset_gives_indices_in_the_whole_unless_it_repeats():
    assert_ids_are_the_values(DataLoader(Subset(Subset(range(40), range(1, 40, 2)), [7, 3, 5]), 2))
    [(_, record)] = described(DataLoader(Subset(range(9), [5, 5, 6]), 3))
    assert record["ids"] == [0, 1, 2]


def test_a_subclass_may_drop_batches_or_copy_them_ahead():
    class Dropping(DataLoader):
        def __iter__(self):
            return (batch for batch in super().__iter__() if batch[0] % 8)

    class Copying(DataLoader):
        def __iter__(self):
            yield from [batch.clone() for batch in super().__iter__()]

    assert_ids_are_the_values(Dropping(range(24), 4))
    assert_ids_are_the_values(Copying(range(24), 4, shuffle=True))


def test_accelerates_loader_reads_ahead_and_skips():
    from accelerate.data_loader import DataLoaderShard

    assert_ids_are_the_values(DataLoaderShard(range(22), batch_size=4, skip_batches=2), epochs=2)


def test_keys_name_their_shard_but_not_its_secrets():
    url = "pipe:curl -s https://me:secret@host/set/07.tar?token=secret"
    samples = [{"__key__": f"k{n}", "__url__": url, "x": n} for n in range(2)]
    [(_, record)] = described(DataLoader(Stream(samples), 2, collate_fn=len))
    assert record["keys"] == ["set/07.tar/k0", "set/07.tar/k1"]
    assert "secret" not in str(record)


def test_a_streams_samples_are_hashed_before_they_are_padded():
    def pad(samples):
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, samples)), True, -100)

    steps = described(DataLoader(Stream([[1], [2, 3], [1], [4, 5, 6]]), 2, collate_fn=pad))
    (first, second), (third, fourth) = (record["ids"] for _, record in steps)
    assert first == third
    assert len({first, second, fourth}) == 3


def test_ranks_have_equal_listings_only_for_equal_data():
    class Files:
        def __init__(self, files):
            self.files, self.opened_at = files, random.random()

        def __len__(self):
            return len(self.files)

        __getitem__ = str

    def listing(files):
        loader = DataLoader(Files(files), 2, shuffle=True)
        return Describer(loader, Fields(), skim=True).workload(loader, 0, 2)["listing"]

    files = [f"{n}.jpg" for n in range(300)]
    assert listing(files[::2]) == listing(files[::2]) != listing(files[1::2])


def test_a_tap_does_not_keep_the_workers_alive():
    loader = DataLoader(range(4), 2, num_workers=1, persistent_workers=True)
    describer = Describer(loader, Fields(), skim=True)
    describer.describe(next(iter(loader)))
    iterator = weakref.ref(loader._iterator)
    del loader
    gc.collect()
    assert iterator() is None


@pytest.mark.parametrize("policy", ["PARTIAL", "MASK", "FILL"])
@pytest.mark.parametrize("adapt", [lambda it: it, lambda it: adapters.RateMatchIterator(it, 2)])
def test_the_engine_gives_its_readers_indices(policy, adapt):
    reader = id_reader(11, random_shuffle=True, shard_id=1, num_shards=2)
    options = {"last_batch_policy": getattr(LastBatchPolicy, policy)}
    loader = adapt(DALIGenericIterator(pipeline(reader, 4), ["id"], **options))
    for (batch,), record in described(loader, epochs=2):
        assert record["ids"] == batch["id"].ravel().tolist()
        mask = batch.get("valid", np.ones(len(batch["id"]), bool)).tolist()
        assert record.get("valid", [True] * len(mask)) == mask


def test_packed_rows():
    batch = {"id": np.array([[4, 5], [5, -1]]), "at": [[(0, 2), (0, 1)], [(1, 3, 3), (0, 0)]]}
    assert describe(batch, "id", None, spans="at") == {
        "ids": [4, 5, 5],
        "members": [2, 1],
        "spans": [[0, 2, -1], [0, 1, -1], [1, 3, 3]],
    }
    with pytest.raises(BadField, match="spans are not"):
        describe(batch, "id", None, spans="id")


def test_content_tells_apart_rows_that_differ_in_signs_or_in_order():
    rows = np.array([[1, 2, 3, 4], [1, -2, 3, -4], [3, 4, 1, 2], [1, 2, 3, 4]], np.float32)
    ids = describe((rows, rows[::-1]), None, None)["ids"]
    assert len(set(ids[:3])) == 3
    assert ids[0] == ids[3]
