"""A pipeline as the transform of a PyTorch data set."""

import collections
import dataclasses
import logging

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


@pytest.mark.parametrize("asked", [1, 2])
def test_a_failed_batch_spoils_no_other(asked):
    numbers = fn.external_source(name="numbers")
    own = proxy.DALIServer(pipeline([numbers[1], fn.random.uniform()], 2))

    def loader(*lengths):
        return proxy.DataLoader(own, [own.proxy(np.arange(length)) for length in lengths], 2)

    batches = iter(loader(2, 2, 2, 1, 2, 2))
    _, first_draws = next(batches)
    if asked == 2:
        with pytest.raises(IndexError, match="row 1 of batch 1"):
            next(batches)
    ((seconds, draws),) = loader(2, 3)
    assert seconds.tolist() == [1, 1]
    assert not torch.equal(draws, first_draws)


def test_samples_that_a_collate_fn_leaves_apart_are_resolved():
    def collate(samples):
        batch = collections.UserDict(samples=samples, log=logging.getLogger("leads.to.itself"))
        return batch | {"whole": torch.utils.data.default_collate(samples)}

    own = server()
    for batch in proxy.DataLoader(own, Numbers(own.proxy), 4, collate_fn=collate):
        labels = checked_labels(batch["whole"])
        assert [each["both"][0].item() - 100 for each in batch["samples"]] == labels
