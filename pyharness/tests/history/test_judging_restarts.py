"""The seam of a restart, in histories of imagined jobs of 96 samples in batches of 4."""

import json

import numpy as np
import pytest
from written_histories import batched, found, shuffled

from feedline._history import states
from feedline._tools.audit.judging import histories_in, judge

SIZE, STEPS = 96, 12
STOP = {"call": "next", "outcome": "stop"}


class Job:
    """Writes each rank's history as a recorder does. Methods chain, in the order of events."""

    def __init__(self, ranks=2, *, order=None, name=lambda id: id, tells=False, **workload):
        self._order = order or (lambda epoch: shuffled(SIZE, epoch))
        self._name, self._tells = name, tells
        self._workload = {"identity": "ids", "size": SIZE} | workload
        self.files = {}
        self.start(ranks=ranks)

    def start(self, restores=None, *, ranks=None):
        self._ranks, self._next_loop = ranks or self._ranks, None
        for rank in range(self._ranks):
            workload = self._workload | {"rank": rank, "ranks": self._ranks}
            restarted = {"restarted": True} if rank in self.files else {}
            self.files.setdefault(rank, []).append(
                {"call": "open", "workload": workload} | restarted
            )
        return self.write({"call": "restore", "saved": restores}) if restores else self

    def loop(self, epoch, start=0, end=None, *, saves={}, stops=None, length=None):  # noqa: B006
        """`saves` has the state that is saved after each number of steps."""
        self.write({"call": self._next_loop or "build"} | ({"told": epoch} if self._tells else {}))
        if length is not None:
            self.write({"call": "length", "length": length})
        stops = end is None if stops is None else stops
        samples = [self._name(id) for id in self._order(epoch)]
        for rank in range(self._ranks):
            batches = batched(samples[rank :: self._ranks])[start:end]
            for step, batch in enumerate(batches, start + 1):
                self.files[rank].append({"call": "next", "batches": [batch]})
                if step in saves and (rank == 0 or not saves[step].startswith("checkpoint")):
                    self.files[rank].append({"call": "save", "state": saves[step]})
        self._next_loop = "reset" if stops else "abandon"
        return self.write(STOP) if stops else self

    def save(self, state):
        return self.write({"call": "save", "state": state})

    def lose_run_of(self, rank):
        del self.files[rank]
        return self

    def verify(self, folder):
        header = {"history": 1, "promises": ["partition", "steps", "shuffle"]}
        for rank, events in self.files.items():
            lines = [header, *(event | {"loader": rank} for event in events), {"call": "end"}]
            text = "".join(json.dumps(line) + "\n" for line in lines)
            (folder / f"loader.rank{rank}.jsonl").write_text(text)
        return judge("", [], histories_in(folder))

    def write(self, event):
        for rank in range(self._ranks):
            self.files[rank].append(event)
        return self


def killed(state="a", epoch=1, **options):
    """Saved after 4 steps of an epoch, and killed 3 steps later."""
    job = Job(**options)
    for earlier in range(epoch):
        job.loop(earlier)
    return job.loop(epoch, end=7, saves={4: state})


KINDS_OF_DATA = {
    "ids": {},
    "keys": {"name": "{:03}.jpg".format},
    "content": {"identity": "content", "name": lambda id: id * 7919 % 1009},
    "no size": {"size": 0},
    "unshuffled": {"order": lambda epoch: range(SIZE)},
    "replacement": {
        "order": lambda epoch: [id % SIZE for id in shuffled(9 * SIZE, epoch)[:SIZE]],
        "intent": {"replacement": True},
    },
}


@pytest.mark.parametrize("options", KINDS_OF_DATA.values(), ids=KINDS_OF_DATA)
@pytest.mark.parametrize("epoch", [0, 1])
@pytest.mark.parametrize(
    ("start", "kinds"), [(4, ""), (0, "resume-replay"), (3, "resume-replay"), (5, "resume-skip")]
)
def test_a_restart_goes_on_from_its_save_and_not_from_its_death(
    tmp_path, options, epoch, start, kinds
):
    job = killed(epoch=epoch, **options).start("a").loop(epoch, start).loop(epoch + 1)
    assert found(job.loop(epoch + 2).verify(tmp_path)) == kinds


def test_the_witness_is_the_first_step_that_came_again(tmp_path):
    job = killed(name="{:03}.jpg".format).start("a").loop(1, 2)
    [anomaly] = job.verify(tmp_path).anomalies
    witness = anomaly["witness"]
    lines = (tmp_path / witness["file"]).read_text().splitlines()
    [batch] = json.loads(lines[witness["line"] - 1])["batches"]
    assert (witness["epoch"], lines.count(lines[witness["line"] - 1])) == (1, 2)
    assert f"went back to step 2: it gave {batch['keys']}" in anomaly["sentence"]


def test_a_new_shuffle_of_the_saved_epoch_replays_though_it_skips_to_its_place(tmp_path):
    assert found(killed().start("a").loop(7, 4).verify(tmp_path)) == "resume-replay"


def test_the_rest_may_come_in_any_order(tmp_path):
    def order(epoch):
        whole = shuffled(SIZE, 1 if epoch == "again" else epoch)
        return whole[:32] + shuffled(whole[32:]) if epoch == "again" else whole

    assert found(killed(order=order).start("a").loop("again", 4).verify(tmp_path)) == ""


@pytest.mark.parametrize(("start", "kinds"), [(0, ""), (-1, "resume-replay"), (1, "resume-skip")])
@pytest.mark.parametrize(("before", "after"), [(2, 4), (4, 2), (2, 1)])
def test_a_restart_on_other_ranks(tmp_path, before, after, start, kinds):
    job = killed(ranks=before).start("a", ranks=after).loop(1, 4 * before // after + start).loop(2)
    assert found(job.verify(tmp_path)) == kinds


@pytest.mark.parametrize(("start", "kinds"), [(8, ""), (4, "resume-replay"), (10, "resume-skip")])
def test_restarts_within_one_epoch_add_up(tmp_path, start, kinds):
    job = killed().start("a").loop(1, 4, 9, saves={8: "b"}).start("b").loop(1, start).loop(2)
    assert found(job.verify(tmp_path)) == kinds


def test_a_checkpoint_may_be_restored_twice(tmp_path):
    job = killed().start("a").loop(1, 4, 6).start("a").loop(1, 4).loop(2)
    assert found(job.verify(tmp_path)) == ""


def test_an_offset_that_is_applied_again_is_named_once(tmp_path):
    job = killed().start("a").loop(1, 4).loop(2, 4, length=STEPS).loop(3, 4, length=STEPS)
    assert found(job.verify(tmp_path)) == "resume-poison"


@pytest.mark.parametrize(
    ("loops", "kinds"),
    [
        ([(2,), (3,)], ""),
        ([(1,), (2,)], "resume-replay"),
        ([(0,), (1,)], "resume-replay"),
        ([(1, STEPS), (2,)], "resume-skip"),
        ([(2,), (2,)], "resume-poison"),
    ],
)
def test_a_restart_at_the_end_of_an_epoch(tmp_path, loops, kinds):
    job = Job().loop(0).loop(1).save("a").start("a")
    for loop in loops:
        job.loop(*loop)
    assert found(job.verify(tmp_path)) == kinds


@pytest.mark.parametrize("first", [(1, STEPS), (2,)])
def test_a_save_before_the_stop_may_owe_the_stop_or_not(tmp_path, first):
    job = Job().loop(0).loop(1, saves={STEPS: "a"}).start("a").loop(*first).loop(3)
    assert found(job.verify(tmp_path)) == ""


def test_an_order_that_never_changed_is_not_laid_to_the_restart(tmp_path):
    job = Job().loop(0).loop(0).save("a").start("a").loop(0)
    assert found(job.verify(tmp_path)) == "frozen-shuffle"


def test_one_epoch_for_each_start_shows_a_frozen_order(tmp_path):
    job = Job(shuffle=True).loop(0).save("checkpoint").start("checkpoint").loop(0)
    assert found(job.verify(tmp_path)) == "resume-replay"


def test_a_script_that_only_seeds_itself_again_gets_a_note(tmp_path):
    job = Job(shuffle=True).loop(0).loop(1).save("checkpoint").start("checkpoint").loop(0).loop(1)
    assert found(job.verify(tmp_path)) == "(resume-replay)"


def test_a_few_shards_may_repeat_an_order_by_chance(tmp_path):
    def order(epoch):
        return [id for shard in shuffled(3, epoch) for id in range(32 * shard, 32 * shard + 32)]

    assert order(0) != order(2)
    job = Job(1, order=order, shuffle=True).loop(0).loop(2).save("a").start("a").loop(0)
    assert "resume" not in found(job.verify(tmp_path))


@pytest.mark.parametrize(
    ("start", "kinds"), [(4, ""), (3, "(resume-replay)"), (0, "resume-replay"), (7, "resume-skip")]
)
def test_a_checkpoint_without_the_loader(tmp_path, start, kinds):
    job = killed("checkpoint").start("checkpoint").loop(1, start).loop(2)
    assert found(job.verify(tmp_path)) == kinds


def test_a_trainer_that_counts_its_steps_but_starts_the_loader_over(tmp_path):
    job = Job().loop(0, end=7, saves={4: "checkpoint"}, length=STEPS).start("checkpoint")
    job.loop(0, 0, STEPS - 4, length=STEPS).loop(1, length=STEPS)
    assert found(job.verify(tmp_path)) == "resume-replay"


def test_going_to_the_next_epoch_skips_the_rest_of_this_one(tmp_path):
    job = killed("checkpoint", tells=True).start("checkpoint").loop(2).loop(3)
    assert found(job.verify(tmp_path)) == "resume-skip"


def test_a_job_may_go_back_to_an_older_checkpoint(tmp_path):
    job = Job()
    for epoch in range(8):
        job.loop(epoch, saves={4: "checkpoint", STEPS: "checkpoint"})
    report = job.start("checkpoint").loop(1).loop(2).verify(tmp_path)
    assert found(report) == ""
    assert any("earlier checkpoint" in gap for gap in report.unjudged)


def test_a_checkpoint_with_a_name_is_not_taken_for_an_older_one(tmp_path):
    job = Job().loop(0).save("checkpoint 1").loop(1, end=7, saves={4: "checkpoint 2"})
    assert found(job.start("checkpoint 2").loop(1).verify(tmp_path)) == "resume-replay"


def test_epochs_that_the_script_ends_itself(tmp_path):
    job = Job().loop(0, end=5).save("checkpoint").loop(1, end=5).save("checkpoint")
    assert found(job.start("checkpoint").loop(2, end=5).verify(tmp_path)) == ""


def test_a_state_that_is_saved_and_never_restored(tmp_path):
    [anomaly] = killed(epoch=0).start().loop(0).loop(1).verify(tmp_path).anomalies
    assert anomaly["kind"] == "resume-replay"
    assert "another folder" in anomaly["sentence"]


@pytest.mark.parametrize(("start", "kinds"), [(0, ""), (4, ""), (7, ""), (8, "resume-skip")])
def test_with_no_save_seen_only_a_gap_is_a_fault(tmp_path, start, kinds):
    job = Job().loop(0).loop(1, end=7).start().loop(1, start).loop(2)
    assert found(job.verify(tmp_path)) == kinds


def test_a_mended_script_that_is_run_again_supersedes_the_old_run(tmp_path):
    job = Job(4).loop(0).loop(0)
    assert found(job.verify(tmp_path)) == "frozen-shuffle"
    report = job.start(ranks=2).loop(0).loop(1).verify(tmp_path)
    assert found(report) == ""
    assert any("afresh" in gap for gap in report.unjudged)


def test_ranks_that_hold_different_runs_rule_out_a_pass(tmp_path):
    report = killed().lose_run_of(1).start("a").loop(1, 4).loop(2).verify(tmp_path)
    assert found(report) == "?"
    assert "same runs" in report.inconclusive


def test_a_job_that_starts_from_trained_weights_is_judged_from_its_first_epoch(tmp_path):
    job = Job(order=lambda epoch: [*range(SIZE), 0, 1])
    job.write({"call": "restore", "saved": "checkpoint"})
    assert found(job.loop(0).verify(tmp_path)) == "padding-counted"


@pytest.mark.parametrize(("start", "kinds"), [(30, ""), (20, "resume-replay")])
def test_an_endless_loop_may_be_on_any_pass(tmp_path, start, kinds):
    job = Job(order=lambda epoch: [*range(SIZE)] * 5, size=0).loop(0, end=30, saves={30: "a"})
    assert found(job.start("a").loop(0, start, 50).verify(tmp_path)) == kinds


def test_ranks_with_their_own_lists_hold_other_samples_under_the_same_ids(tmp_path):
    def job(listings):
        job = Job(order=lambda epoch: [id for id in shuffled(48, epoch) for _ in "ab"], size=0)
        job.loop(0).loop(1, end=7, saves={4: "a"}).start("a").loop(1, 4).loop(2)
        for rank, events in job.files.items():
            for event in events:
                event.get("workload", {})["listing"] = listings[rank]
        return job

    assert found(job("ab").verify(tmp_path)) == ""
    assert found(job("aa").verify(tmp_path)) == "replicated-stream"


def test_checkpoints_are_named_by_their_counters_alone():
    def name(step, loss):
        optimizer = {"param_groups": [], "state": {0: {"step": np.float32(step)}}}
        return states.name_of_checkpoint({"epoch": 1, "loss": loss, "optimizer": optimizer})

    assert name(5, 0.1) == name(5, 0.2) != name(6, 0.1)
    assert states.name_of_checkpoint({"param_groups": [], "state": {}}) == states.CHECKPOINT
