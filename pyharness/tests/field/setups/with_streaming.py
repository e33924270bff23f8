"""Set-ups of MosaicML Streaming. Ids are the field "id". Run it to write the shards."""

from streaming import MDSWriter, Stream, StreamingDataLoader, StreamingDataset
from torch.utils.data import DataLoader

_FOLDERS = {"mds-a": range(96), "mds-b": range(96, 128)}


def shuffled():
    dataset = StreamingDataset(local="mds-a", shuffle=True, batch_size=4)
    return StreamingDataLoader(dataset, batch_size=4)


def mixed():
    streams = [Stream(local=folder, proportion=0.5) for folder in _FOLDERS]
    return DataLoader(StreamingDataset(streams=streams, shuffle=True, batch_size=4), 4)


def short_epochs():
    return DataLoader(StreamingDataset(local="mds-a", shuffle=True, batch_size=4, epoch_size=40), 4)


def replicated():
    return DataLoader(StreamingDataset(local="mds-a", shuffle=True, batch_size=4, replication=2), 4)


if __name__ == "__main__":
    for folder, ids in _FOLDERS.items():
        with MDSWriter(out=folder, columns={"id": "int"}, size_limit=400) as writer:
            for id in ids:
                writer.write({"id": id})
