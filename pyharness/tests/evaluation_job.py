"""A rank of the job that test_evaluate.py runs. It prints what it saw, as JSON."""

import json
import os
import sys
import time
from dataclasses import dataclass

import torch
import torch.distributed as dist
import torch.distributed.nn

from feedline.evaluate import parallel_test


@dataclass
class Prediction:
    sample: int
    rank: int
    bulk: torch.Tensor


class Model(torch.nn.Module):
    def forward(self, sample):
        if sample == "stall":
            time.sleep(3600)
        bulk = torch.full((3_000_000 if sample == 6 else 1,), sample, dtype=torch.int32)
        return Prediction(sample, int(os.environ["RANK"]), bulk)


def evaluate(dataset, checkpoint=None):
    try:
        results = parallel_test(Model, {}, checkpoint, dataset, lambda s, _: {"sample": s}, ["cpu"])
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    assert all(type(result) is Prediction for result in results or [])
    return results and [[result.sample, result.rank, int(result.bulk.sum())] for result in results]


if __name__ == "__main__":
    rank = int(os.environ["RANK"])
    seen = {"rank": rank, "no group": evaluate(range(7))}
    assert not dist.is_initialized()
    dist.init_process_group("gloo")
    seen["few"] = evaluate(range(2))
    seen["empty"] = evaluate([])
    seen["failure"] = evaluate(["stall"] * 3, "/missing.pt" if rank == 1 else None)
    dist.barrier()
    dist.destroy_process_group()
    os.write(sys.stdout.fileno(), json.dumps(seen).encode() + b"\n")
