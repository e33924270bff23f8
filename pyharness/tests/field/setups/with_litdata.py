"""Set-ups of LitData. A batch is its ids. Run it to write the chunks."""

from litdata import CombinedStreamingDataset, StreamingDataLoader, StreamingDataset
from litdata.streaming import Cache

_FOLDERS = {"litdata-100": range(100), "litdata-96": range(100, 196)}


def with_workers(workers, batch_size=4):
    dataset = StreamingDataset("litdata-100")
    return StreamingDataLoader(dataset, batch_size=batch_size, num_workers=workers)


def shuffled():
    return StreamingDataLoader(StreamingDataset("litdata-96", shuffle=True), batch_size=4)


def upsampled():
    dataset = StreamingDataset("litdata-96", shuffle=True, subsample=2.5)
    return StreamingDataLoader(dataset, batch_size=4)


def combined():
    parts = [StreamingDataset(folder, shuffle=True) for folder in _FOLDERS]
    mixture = CombinedStreamingDataset(parts, seed=42, weights=(0.7, 0.3), iterate_over_all=False)
    return StreamingDataLoader(mixture, batch_size=4)


if __name__ == "__main__":
    for folder, ids in _FOLDERS.items():
        cache = Cache(folder, chunk_size=12)
        for index, id in enumerate(ids):
            cache[index] = id
        cache.done()
        cache.merge()
