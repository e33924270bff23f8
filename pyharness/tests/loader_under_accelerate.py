"""Run by loader/test_trainers.py on each rank: notes what Accelerate takes from the DataLoader."""

import gc
import itertools
import json
import sys
import warnings
from pathlib import Path

import torch
import torch.distributed.nn  # Before there is a group: see "Ending a gloo job" in docs/training.md.
from accelerate import Accelerator, skip_first_batches
from data_sets import Plain, Stream
from pictures import engine_only_folder

from feedline import DataLoader, Order
from feedline.plugin.accelerate import prepare

folder = Path(sys.argv[1])
dataset = engine_only_folder(folder / "images")
accelerator = Accelerator(cpu=True)
torch.manual_seed(accelerator.process_index)
results = {}


def ids(batches):
    return [(batch[1] if isinstance(batch, list) else batch).tolist() for batch in batches]


def error_of(function, *arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            function(*arguments)
        except Exception as error:
            return f"{type(error).__name__}: {error}"


for name, how in {
    "shuffle": {"shuffle": True},
    "order": {"order": Order()},
    "sampler": {"sampler": torch.utils.data.DistributedSampler(dataset)},
}.items():
    loader = prepare(accelerator, DataLoader(dataset, 3, num_workers=2, **how))
    assert accelerator.prepare(loader) is loader
    results[name] = {"length": len(loader), "epochs": [ids(loader), ids(loader)]}
    taken = ids(itertools.islice(loader, 2))
    state, resumed = loader.state_dict(), prepare(accelerator, DataLoader(dataset, 3, **how))
    resumed.load_state_dict(state)
    results[name]["epochs"] += [taken + ids(resumed), ids(resumed)]

loader = prepare(accelerator, DataLoader(Plain(19), 2, shuffle=True))
results["cut short"] = [ids(itertools.islice(loader, 3)) for _ in range(3)]
results["gathered later"] = accelerator.gather(torch.cat(list(loader))).tolist()
states = [loader.state_dict() for _ in loader] + [loader.state_dict()]
results["steps left"] = []
for state in states:
    loader.load_state_dict(state)
    if state is states[0]:
        next(iter(loader))
    results["steps left"].append(len(ids(loader)))


class Failing(Plain):
    def __getitem__(self, index):
        return int("bad") if index in (4, 5) else index


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    loader = DataLoader(Failing(12), 2, order=Order(shuffle=False), on_error="skip")
    loader = prepare(accelerator, loader)
    results["fillers"] = [loader.is_filler for _ in loader]

loader = prepare(accelerator, DataLoader(dataset, 3))
gathered = [
    (accelerator.gather_for_metrics(b), accelerator.gradient_state.end_of_dataloader)
    for b in loader
]
results["gathered"] = [[len(images), labels.tolist(), end] for (images, labels), end in gathered]

loader = prepare(accelerator, DataLoader(Plain(19), 3, order=Order()))
loader.set_epoch(4)
rest = skip_first_batches(loader, 2)
rest.set_epoch(4)
results["skipped"] = [ids(rest), ids(loader)]

results["own sampler"] = ids(prepare(accelerator, DataLoader(dataset, 3, sampler=range(12))))
results["stream"] = ids(prepare(accelerator, DataLoader(Stream(12), 3)))
results["twice"] = error_of(accelerator.prepare, DataLoader(dataset, 3, order=Order()))
results["replaced"] = error_of(accelerator.prepare, DataLoader(dataset, 3))
unequal = DataLoader(Plain(10 + accelerator.process_index), 2, order=Order())
error_of(list, unequal)
accelerator.wait_for_everyone()
results["disagreeing"] = error_of(list, unequal)

(folder / f"rank{accelerator.process_index}.json").write_text(json.dumps(results))
accelerator.wait_for_everyone()
gc.collect()
torch.distributed.destroy_process_group()
