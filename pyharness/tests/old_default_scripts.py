"""Scripts whose checkpoints of format 1 are stored in fixtures/checkpoint-v1-defaults.json.

That file holds, for each, rank 0's state in its second epoch, and the ids that each rank went on to
give in that epoch, under the release that saved it.
"""

from pipelines import counting, id_reader, pipeline

from feedline import fn
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

SIZE = 23
PARTIAL = {"last_batch_policy": LastBatchPolicy.PARTIAL}
NAMED = {"reader_name": "Reader"}


def fill_folder(root):
    """Format 1 listed neither the GIF nor the subfolder. A file holds its id."""
    names = [f"{'ab'[i % 2]}/{i:02}.jpg" for i in range(SIZE)] + ["a/23.gif", "b/more/24.jpg"]
    for index, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(bytes([index]))


def read(ranks, iterator, seed=1, shuffle="shuffle_after_epoch"):
    def script(folder, **options):
        reader = {"num_shards": ranks, shuffle: True}
        pipes = [
            pipeline(id_reader(SIZE, shard_id=r, **reader), 3, seed=seed) for r in range(ranks)
        ]
        return [DALIGenericIterator(pipe, ["id"], **{**iterator, **options}) for pipe in pipes]

    return script


def listed(sized):
    def script(folder):
        data, _ = fn.readers.file(file_root=folder, random_shuffle=True, name="Reader")
        pipe = pipeline(data, 3, seed=1)
        return [DALIGenericIterator(pipe, ["id"], **(sized(pipe) if sized else NAMED))]

    return script


def source(folder, size=-1):
    node = fn.external_source(counting(SIZE), batch=False)
    return [DALIGenericIterator(pipeline(node, 3), ["id"], size)]


#: Its epochs are not whole, so it stands apart.
PART_OF_A_SOURCE = "part of a source", lambda folder: source(folder, size=6)

SCRIPTS = {
    "reader_name": read(2, NAMED),
    "random_shuffle": read(2, NAMED, shuffle="random_shuffle"),
    "size": read(1, {"size": SIZE}),
    "size of a shard": read(2, {"size": SIZE // 2}),
    "no length": read(2, {}),
    "no seed": read(1, NAMED, seed=None),
    "PARTIAL": read(2, NAMED | PARTIAL),
    "source": source,
    "folder": listed(None),
    "folder by epoch_size": listed(lambda pipe: {"size": pipe.epoch_size("Reader")}),
    "folder by a number": listed(lambda pipe: {"size": SIZE}),
}
