"""What each kind of anomaly means, what usually causes it, and what to do about it."""

from enum import Enum, auto
from typing import NamedTuple


class View(Enum):
    """The picture that shows a kind best."""

    #: The batches around the witness.
    STEPS = auto()
    #: Samples against rank and epoch, and then those batches.
    COVERAGE = auto()
    #: Position against id.
    ORDER = auto()


class Advice(NamedTuple):
    """In `cause` and `fix`, backquotes mark code."""

    headline: str
    cause: str
    fix: str
    view: View = View.STEPS


ADVICE = {
    # Which samples an epoch holds.
    "double-sharding": Advice(
        "Most of the data is never seen",
        "The data is split twice, say by the data set and then by a sampler or by the training "
        "framework, so each rank reads a share of its share.",
        "Split in one layer. If the data set knows its rank, use no `DistributedSampler`, and stop "
        "the framework from adding one.",
        View.COVERAGE,
    ),
    "dropped-tail": Advice(
        "The last samples never come",
        "A batch that the data does not fill is thrown away, though nobody asked for that. Unless "
        "the data is shuffled, the same samples are lost in every epoch.",
        "Deliver the short batch, and drop it only on request. In DALI, have the source give whole "
        "batches, of which the last may be short.",
        View.COVERAGE,
    ),
    "endless-epoch": Advice(
        "An epoch never ends",
        "The reader starts another pass when it runs out, and the iterator does not know the "
        "length of the data.",
        "Take the length from the reader. In DALI, give the iterator `reader_name`.",
        View.COVERAGE,
    ),
    "epoch-bleed": Advice(
        "An epoch repeats some samples and misses others",
        "The reader does not stop where its share does, so the last batch takes from the next "
        "pass and later epochs start late. Sampling with replacement looks the same, until it is "
        "declared.",
        "Start each epoch at the start of a pass. In DALI, combine `pad_last_batch=True`, "
        "`reader_name` and `LastBatchPolicy.PARTIAL`; in feedline, leave the policy unset.",
        View.COVERAGE,
    ),
    "files-left-out": Advice(
        "Some of a class's images are never read",
        "The listing knows only some suffixes, or does not look into folders within a class's.",
        "Compare the loader's length with a count of the files, and give it a list of them or "
        "wider filters.",
        View.COVERAGE,
    ),
    "foreign-sample": Advice(
        "A sample is not in the data",
        "A row was never written, or an index ran out of range. In an audit, the size or the id "
        "field that was given may be the wrong one.",
        "Check `--size` and `--id` first, then follow the witness's id back to its source.",
        View.COVERAGE,
    ),
    "gather-mismatch": Advice(
        "Gathered results do not line up with the data",
        "The merge misjudges the remainder, so that results are lost or filler is kept, or it "
        "joins end to end shares that were dealt out in turns. Labels then meet the wrong results.",
        "Send each sample's index with its result and file the results by it, or use "
        "`feedline.evaluate.parallel_test`.",
    ),
    "lost-in-flight": Advice(
        "Samples never come",
        "The first worker to finish ends the epoch for all, or the end mark passes batches that "
        "are still on their way. With packed rows, a document that does not fit is cut short.",
        "End the epoch only when every worker has finished and its batches have been delivered. "
        "When packing, carry the rest of a long document into another row.",
        View.COVERAGE,
    ),
    "padding-counted": Advice(
        "Filler passes for data",
        "Samples are repeated to even out the ranks or to fill the last batch, as "
        "`DistributedSampler` does, and nothing tells the copies from the originals. Metrics then "
        "depend on the number of ranks.",
        "For evaluation, mark the filler and leave it out of the metric, or keep one result for "
        "each id. For training, the sampler's `drop_last=True` avoids it.",
        View.COVERAGE,
    ),
    "per-worker-tail": Advice(
        "Each worker has a last batch of its own",
        "Workers batch their own shares, so each ends on a short batch, or drops one.",
        "Batch after the workers' streams are merged, or give each worker whole batches.",
        View.COVERAGE,
    ),
    "rank-disagreement": Advice(
        "Ranks overlap, and leave gaps",
        "Each rank cuts its share from a list in a different order: the sampler's seed depends on "
        "the rank, or the files were listed without sorting.",
        "Give the sampler the same `seed` on every rank, and sort any listing. Only augmentations "
        "should have a seed for each rank.",
        View.COVERAGE,
    ),
    "replica-mismatch": Advice(
        "Model-parallel ranks get different batches",
        "The data is split, or a generator is seeded, by the global rank, so the ranks that hold "
        "parts of one model work on different inputs.",
        "Split the data and seed its augmentations by the data-parallel rank, or load on one rank "
        "of each group and broadcast the batch.",
    ),
    "replicated-stream": Advice(
        "Every sample comes several times",
        "Each worker or rank has a copy of the data set and reads all of it, as an "
        "`IterableDataset` does unless it splits itself.",
        "In `__iter__`, take only the share of this rank and of `get_worker_info().id`. Give a "
        "map-style data set a `DistributedSampler`, or a sampler that draws with replacement a "
        "seed for each rank. In an audit, first see that `--id` does not name class labels, and "
        "give a loader meant for one process `--ranks 1`.",
        View.COVERAGE,
    ),
    "wrong-frequency": Advice(
        "Samples come more or less often than was meant",
        "The weights never reach the sampler, as when a framework replaces it, or they are listed "
        "by class or in another order than the samples.",
        "Give one weight for each sample, in the data set's order, and wrap the sampler for "
        "several ranks rather than replace it.",
        View.COVERAGE,
    ),
    # Steps.
    "empty-batch": Advice(
        "A batch has no rows",
        "The last batch held only filler and was trimmed to nothing. A mean over it is NaN.",
        "Keep the filler and mask it. Skipping the step on one rank leaves the others waiting.",
    ),
    "stale-iterator": Advice(
        "A later epoch is empty or short",
        "The loader is a generator that can be read once, or it rewinds only after it has been "
        "read to the end, which a `break` prevents.",
        "Build fresh state in `__iter__`, and keep the loader rather than `iter(loader)`.",
        View.COVERAGE,
    ),
    "rank-dependent": Advice(
        "The job's batches change with the number of ranks",
        "Each rank shuffles a shard of its own, or seeds its random draws from its rank.",
        "Shuffle one sequence for the job, deal it out a step at a time, and key each draw by the "
        "sample's place in it. In feedline, give the reader an `Order`.",
    ),
    "stuck-iterator": Advice(
        "Every step trains on the same batch",
        "The loop calls `next(iter(loader))`, and each `iter` starts a new pass.",
        "Make the iterator once, outside the loop, and make another only when it stops.",
    ),
    "replayed-pass": Advice(
        "The first epoch's batches are used again and again",
        "`itertools.cycle` keeps every batch of the first pass in memory and replays them, so "
        "neither the order nor the augmentations ever change.",
        "Loop with a generator of your own, such as `while True: yield from loader`, and call "
        "`set_epoch` in it if the sampler has one.",
    ),
    "uneven-epochs": Advice(
        "Epochs have different numbers of steps",
        "What one epoch reads beyond its end is taken off the next. Schedules that multiply one "
        "epoch's length end early or late.",
        "Start each epoch at the start of a pass, and deliver its last batch short.",
    ),
    "uneven-ranks": Advice(
        "Ranks take different numbers of steps",
        "The shares are of unequal length. The ranks with more steps wait in a collective call "
        "for one that has left the loop.",
        "Cut every share to the shortest, or pad to the longest and mask the filler.",
    ),
    "wrong-batch": Advice(
        "A batch is not the one that was due",
        "Results are delivered as they finish rather than as they were asked for, or a batch "
        "fetched before a reset is delivered after it.",
        "Tag work with its epoch and step, deliver it in that order, and discard what is stale.",
    ),
    "wrong-length": Advice(
        "The length is not the number of steps",
        "`__len__` overlooks the split between ranks or workers, or what happens to the last "
        "batch. A length that is set on a stream, as by WebDataset's `with_epoch`, applies to each "
        "worker. Schedules that rely on it end early or late.",
        "Work the length out from this rank's share, rounded as the last batch is handled. Set a "
        "fixed length on the loader, or divide it by the number of workers.",
    ),
    "wrong-position": Advice(
        "The source is told the wrong place",
        "The index, step or epoch is counted as work is prefetched, and is not put right when an "
        "epoch ends.",
        "Derive the position from the epoch and the step of the batch that is being made.",
    ),
    # Order and randomness.
    "cloned-rng": Advice(
        "Random numbers repeat",
        "Workers inherit one generator's state, or are given the same seeds in every epoch or on "
        "every rank, so augmentations repeat.",
        "Seed every generator that the data set uses from the seed, rank, epoch and worker "
        "together. In PyTorch, add the rank to `torch.manual_seed`, and seed any generator that "
        "the data set holds from `get_worker_info().seed` in `worker_init_fn`.",
    ),
    "frozen-shuffle": Advice(
        "Every epoch has the same order",
        "The epoch never reaches the shuffle's seed. `DistributedSampler` learns of it only "
        "through `set_epoch`, persistent workers keep an old copy of the data set, and other "
        "workers lose any count of epochs that they keep themselves. Or the loop sets one seed "
        "again in each epoch, as with `torch.manual_seed(0)`.",
        "Call `sampler.set_epoch(epoch)` before each epoch, and seed only once or by the epoch. "
        "An audit does not run the training loop, so give it that call with `--set-epoch`, or any "
        "other with `--epoch-hook`.",
        View.ORDER,
    ),
    "seed-ignored": Advice(
        "Different seeds give one order",
        "The shuffle's seed is a constant, or is the sum of the job's seed and the epoch, which "
        "neighbouring seeds share. Runs that should be independent are not.",
        "Give the job's seed to the sampler itself. Hash it with the epoch, or choose seeds that "
        "are further apart than the number of epochs.",
        View.ORDER,
    ),
    "unrepeatable-run": Advice(
        "The same seed gives different batches",
        "Something escapes the seed: a generator seeded by the system, an unsorted listing, or "
        "the order in which workers happen to finish.",
        "Derive each draw from the seed, the epoch and the sample's position, and deliver batches "
        "in a fixed order.",
    ),
    "weak-shuffle": Advice(
        "The order follows the ids",
        "The shuffle's buffer is much smaller than the data. If that is stored by class or by "
        "date, so are the batches.",
        "Shuffle the indices of the whole data set. For a stream, shuffle the order of its files "
        "too, read several at once, and enlarge the buffer.",
        View.ORDER,
    ),
    # Resuming.
    "resume-poison": Advice(
        "A resume spoils what comes later",
        "The restored state is applied again in each epoch, or stops advancing, so the next "
        "checkpoint is wrong.",
        "Apply the saved position once, and keep counting from it.",
    ),
    "resume-replay": Advice(
        "Samples come again after a resume",
        "The checkpoint lacks the epoch or the place in it.",
        "Save the loader's state with the model's, and restore it before iterating.",
    ),
    "resume-skip": Advice(
        "Samples vanish after a resume",
        "The checkpoint counts what was prefetched or buffered as delivered, or takes the end of "
        "one epoch for the end of the next.",
        "Save the place of the last batch that the caller received.",
    ),
    # What a batch holds.
    "buffer-reuse": Advice(
        "A batch changes after it was given",
        "The data set, the collate function or the loader refills memory that is still in use.",
        "Allocate for each batch, or `clone()` one before keeping it past the next step.",
    ),
    "field-mismatch": Advice(
        "A sample's fields do not belong together",
        "Fields are read or shuffled apart and fall out of step, or forked workers share one open "
        "file and its offset.",
        "Load all of a sample's fields in one call, and open files inside each worker.",
    ),
    "wrong-layout": Advice(
        "A field has the wrong layout",
        "The layouts that were declared are dropped, or given to the wrong outputs.",
        "Match layouts to outputs by position, and leave the rest without one.",
    ),
    # Errors.
    "bad-input-accepted": Advice(
        "Bad input is accepted",
        "A setting, or a sample's type, rank or device, is not checked on this path.",
        "Check it where it enters, and raise an error that names it.",
    ),
    "early-error": Advice(
        "An error overtakes good batches",
        "Prefetching raises an error when it meets it, ahead of the batches in the queue.",
        "Queue the error in its batch's place. Until then, a prefetch depth of 1 loses least.",
    ),
    "poison-sample": Advice(
        "One bad sample is mishandled",
        "Errors are handled by the batch or by the run, so the loader cannot name the sample that "
        "failed, or go on without it.",
        "Catch errors for each sample, name its file or index, and then stop or skip as was asked.",
    ),
    "swallowed-error": Advice(
        "A failure goes unreported",
        "An exception is caught and passed over, or taken for the end of the data, so the run "
        "succeeds on fewer samples.",
        "Let the exception reach the caller, or list each sample that is skipped.",
        View.COVERAGE,
    ),
    "unexpected-error": Advice(
        "An error comes with nothing wrong",
        "The loader does not handle a legal input, or an earlier error has left it unusable.",
        "Start from the error's own words, in the witness.",
    ),
    "wrong-error": Advice(
        "An error loses its type or its words",
        "A worker's exception is wrapped or replaced on its way back, so `except` misses it, or "
        "it does not say what failed.",
        "Raise it again with its own type and message, and add the sample and the traceback.",
    ),
    # Processes and what they hold.
    "fd-leak": Advice(
        "Open files pile up",
        "Each batch that is kept holds a descriptor for its shared memory, or files and pipes are "
        "left open. The run ends with 'Too many open files'.",
        "Copy what you keep of a batch, and close a descriptor once its memory is mapped.",
    ),
    "loader-crash": Advice(
        "The loader's process dies",
        "Native code faulted, or the system ran out of memory and killed it.",
        "Read what it printed, and run it again with `PYTHONFAULTHANDLER=1` and no workers.",
    ),
    "memory-growth": Advice(
        "Memory keeps growing",
        "Batches or whole loaders are kept alive, or forked workers slowly copy a long list of "
        "Python objects by reading it.",
        "Bound every cache and queue, and keep large indexes in arrays rather than lists.",
    ),
    "orphan-workers": Advice(
        "Workers outlive their loader",
        "Nothing stops the workers when the loader is dropped, or they do not notice that their "
        "parent has died.",
        "Stop and join them on close, and have each watch its parent.",
    ),
    "shm-trouble": Advice(
        "Shared memory is left behind",
        "Named segments in `/dev/shm` are removed by code that a killed job never runs, and fill "
        "it for the next job.",
        "Use `memfd_create`, or unlink a segment once it is open. Until then, clear the job's "
        "segments before a restart.",
    ),
    "unsafe-fork": Advice(
        "Workers are forked after CUDA has started",
        "A forked child inherits CUDA's state but not its threads, and cannot use it.",
        "Start the workers before anything touches the GPU, or start them with `spawn`.",
    ),
    "worker-hang": Advice(
        "The loader hangs",
        "It waits without limit for a worker that has died or is stuck, or for a lock that was "
        "held during a fork.",
        "Watch the workers while waiting, and set a limit, such as `DataLoader`'s `timeout`. "
        "`py-spy dump` shows where a process waits.",
    ),
    "wrong-pool": Advice(
        "The number of workers is not the one asked for",
        "A pool is started though no source needs it, or each source starts its own.",
        "Start one pool for the loader, and only if a source is parallel.",
    ),
}

#: What to do about a kind that is only ever a note, in case it is not meant.
NOTE_ADVICE = {
    "resume-refused": "A refusal is safe, but such a job cannot go on from its checkpoint.",
    "resume-reorder": "For a resume that changes nothing, save the shuffle's state too.",
    "same-order": "If it should shuffle, let the epoch reach the shuffle's seed.",
    "same-shard-order": "If it stays so, let the epoch reach the seed of the shards' shuffle.",
    "shared-seed": "For fresh augmentations everywhere, put the rank and the epoch in the seed.",
}
