"""Set-ups of WebDataset. Ids are the first field. Run it to write the shards."""

import random

import webdataset as wds

SHARDS, EACH = 24, 10
SIZE = SHARDS * EACH


def _urls(shards=SHARDS):
    return [f"webdataset-{shard:02}.tar" for shard in range(shards)]


def _samples(shards=SHARDS, shardshuffle=False, **options):
    options.setdefault("nodesplitter", wds.split_by_node)
    return wds.WebDataset(_urls(shards), shardshuffle=shardshuffle, **options)


def detshuffled(persistent):
    samples = wds.DataPipeline(
        wds.SimpleShardList(_urls()),
        wds.detshuffle(100, seed=1),
        wds.split_by_node,
        wds.split_by_worker,
        wds.tarfile_to_samples(),
        wds.shuffle(20),
        wds.to_tuple("__key__", "txt"),
    )
    return wds.WebLoader(samples, batch_size=5, num_workers=2, persistent_workers=persistent)


def fixed_epoch(world_size, on_loader):
    samples = _samples(resampled=True).shuffle(100).to_tuple("__key__")
    if on_loader:
        loader = wds.WebLoader(samples, batch_size=10, num_workers=2)
        return loader.with_epoch(SIZE // world_size // 10)
    return wds.WebLoader(samples.with_epoch(SIZE // world_size), batch_size=10, num_workers=2)


def few_shards(shards):
    return wds.WebLoader(_samples(shards, empty_check=False).to_tuple("__key__"), batch_size=5)


def epoch_for_each_worker(world_size):
    samples = _samples(resampled=True).shuffle(100).to_tuple("__key__").batched(10)
    samples = samples.with_epoch(SIZE // world_size // 2 // 10)
    return wds.WebLoader(samples, batch_size=None, num_workers=2)


def rebatched():
    samples = _samples(resampled=True).shuffle(100).to_tuple("__key__").batched(10)
    loader = wds.WebLoader(samples, batch_size=None, num_workers=2)
    return loader.unbatched().shuffle(100).batched(10).with_epoch(12)


def shuffled():
    samples = _samples(shardshuffle=100, detshuffle=True, seed=1).shuffle(100).to_tuple("__key__")
    return wds.WebLoader(samples, batch_size=10)


def few_shuffled_shards():
    samples = _samples(3, shardshuffle=100, detshuffle=True, seed=1).to_tuple("txt")
    return wds.WebLoader(samples, batch_size=10)


def augmented():
    """Its batches have no key and never the same content, so a sample has to be followed."""
    samples = _samples().decode().to_tuple("txt").select(lambda row: int(row[0]) % 6).shuffle(200)
    samples = samples.map_tuple(lambda text: random.random()).batched(10)
    return wds.WebLoader(samples, batch_size=None, num_workers=2)


def evaluation():
    return wds.WebLoader(_samples().to_tuple("__key__"), batch_size=10, num_workers=2)


if __name__ == "__main__":
    for shard, url in enumerate(_urls()):
        with wds.TarWriter(url) as writer:
            for index in range(shard * EACH, (shard + 1) * EACH):
                writer.write({"__key__": f"{index:04}", "txt": str(index)})
