"""Asks trainparity about set-ups, through its public interface, and prints an outcome for each.

Usage: under_trainparity.py QUESTION...

A question is a JSON list, which ends in the words of the set-up's audit:

["coverage", N, ...]: does each of two epochs give the ids below N once? For null: do ranks overlap?
["resume", STEP, EPOCH_STEPS, ...]: do three epochs come out the same with a restart after STEP?
"""

import json
import os
import pickle
import sys
import tempfile
from pathlib import Path

import torch
import trainparity
from plain_loop import Setup
from trainparity.api import SampleObservation


def coverage(size, *words):
    setup = Setup(words)
    ranks = setup.options.ranks
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(_rank, (setup, folder), ranks, start_method="fork")
        given = [json.loads(Path(folder, str(rank)).read_text()) for rank in range(ranks)]
    policy = trainparity.ExactlyOnce(range(size)) if size else trainparity.NoCrossRankOverlap()
    for epoch in range(2):
        observations = [
            SampleObservation(id, rank, epoch, position)
            for rank in range(1 if setup.gather else ranks)  # Each rank gathers everything.
            for position, id in enumerate(given[rank][epoch])
        ]
        result = trainparity.audit_sample_coverage(observations, policy)
        if result.outcome is not trainparity.Outcome.PASS:
            break
    return result


def _rank(rank, setup, folder):
    ranks = setup.options.ranks
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": ranks, "LOCAL_WORLD_SIZE": ranks}
    os.environ.update({name: str(value) for name, value in place.items()}, MASTER_ADDR="127.0.0.1")
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/group", rank=rank, world_size=ranks
    )
    loader, epochs = setup.loader(rank, ranks), []
    for epoch in range(2):
        setup.begin(loader, epoch)
        batches = [setup.gather(loader, loader)] if setup.gather else loader
        epochs.append([id for batch in batches for id in setup.ids(batch)])
    Path(folder, str(rank)).write_text(json.dumps(epochs))
    torch.distributed.barrier()


def resume(*question):
    environment = {
        "RESUME_QUESTION": json.dumps(question),
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), os.environ["PYTHONPATH"]]),
    }
    os.environ.update(environment)
    return trainparity.check_resume(
        "under_trainparity:Case", cwd=Path.cwd(), environment=environment
    )


class Case:
    """A job whose checkpoint lists the epoch and the ids of each step so far."""

    name = "loader"

    def __init__(self):
        self.split_step, epoch_steps, *_ = json.loads(os.environ["RESUME_QUESTION"])
        self.total_step = 3 * epoch_steps

    def command(self, plan):
        job = [
            "job",
            plan.end_step,
            str(self.checkpoint_path(plan.run_dir)),
            bool(plan.resume_from),
        ]
        return [sys.executable, __file__, json.dumps(job)]

    def checkpoint_path(self, run_dir):
        return run_dir / "checkpoint.pickle"

    def observe_checkpoint(self, path):
        saved = pickle.loads(path.read_bytes())
        return {"step": len(saved["steps"]), "epoch": saved["epoch"], "data": saved["steps"]}


def _job(end, checkpoint, resumes):
    _, epoch_steps, *words = json.loads(os.environ["RESUME_QUESTION"])
    torch.manual_seed(0)
    setup = Setup(words)
    loader, epoch, steps = setup.loader(), 0, []
    if resumes:
        saved = pickle.loads(Path(checkpoint).read_bytes())
        epoch, steps = saved["epoch"], saved["steps"]
        loader.load_state_dict(saved["loader"])
        torch.set_rng_state(saved["rng"])
    while len(steps) < end:
        setup.begin(loader, epoch)
        for batch in loader:
            steps.append([epoch, *setup.ids(batch)])
            if len(steps) == end and end % epoch_steps:
                break
        else:
            epoch += 1
    state = {"loader": loader.state_dict(), "rng": torch.get_rng_state()}
    Path(checkpoint).write_bytes(pickle.dumps({"epoch": epoch, "steps": steps, **state}))


if __name__ == "__main__":
    for kind, *question in map(json.loads, sys.argv[1:]):
        if kind == "job":
            _job(*question)
        else:
            result = {"coverage": coverage, "resume": resume}[kind](*question)
            print(f"trainparity {result.outcome.name}: {result.message}", flush=True)
