"""A pipeline as the transform of a PyTorch data set."""

import dataclasses

import numpy as np
import pytest
import torch
from pipelines import pipeline

from feedline import fn
from feedline.plugin.pytorch.experimental import proxy


@dataclasses.dataclass
class Numbers:
    transform: object
    bad: int = -1

    def __len__(self):
        return 11

    def __getitem__(self, index):
        if index == self.bad:
            raise KeyError(index)
        plus, minus = self.transform(a=np.array([index]), b=np.array([100]))
        return {"both": (plus, minus), "label": index}


def server(**options):
    a, b = (fn.external_source(name=name) for name in "ab")
    return proxy.DALIServer(pipeline([a + b, a - b], 4, **options))


def checked_labels(batch):
    plus, minus = batch["both"]
    assert (plus[:, 0] - 100).tolist() == (minus[:, 0] + 100).tolist() == batch["label"].tolist()
    return batch["label"].tolist()


@pytest.mark.parametrize("workers", [0, 2])
def test_outputs_stay_with_their_labels_after_a_break(workers):
    with server() as own:
        loader = proxy.DataLoader(own, Numbers(own.proxy), 4, shuffle=True, num_workers=workers)
        checked_labels(next(iter(loader)))
        for _ in range(2):
            assert sorted(n for batch in loader for n in checked_labels(batch)) == list(range(11))


def test_pytorchs_own_loader_and_an_error_in_order():
    own = server()
    for batch in torch.utils.data.DataLoader(Numbers(own.proxy), 3):
        checked_labels(own.produce_data(batch))
    batches = iter(proxy.DataLoader(own, Numbers(own.proxy, bad=5), 4))
    assert checked_labels(next(batches)) == [0, 1, 2, 3]
    with pytest.raises(KeyError):
        next(batches)


def test_what_could_mispair_is_refused():
    with pytest.raises(ValueError, match="another's label"):
        server(on_error="skip")
    with pytest.raises(TypeError, match="name each"):
        server().proxy(np.zeros(1), np.zeros(1))
