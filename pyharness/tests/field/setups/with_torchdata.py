"""Set-ups of torchdata's StatefulDataLoader. A batch is its ids."""

from torchdata import nodes
from torchdata.stateful_dataloader import StatefulDataLoader


def shuffled():
    return StatefulDataLoader(list(range(100)), batch_size=1, shuffle=True)


def in_order_with_workers():
    return StatefulDataLoader(list(range(100)), batch_size=4, num_workers=2)


def of_nodes():
    indices = nodes.SamplerWrapper(range(100))
    return nodes.Loader(nodes.Prefetcher(nodes.Batcher(indices, 8, drop_last=False), 2))
