"""Which rank am I? The environments are those that the launchers leave."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pipelines import flat, id_reader, pipeline

import feedline
from feedline import distributed, fn
from feedline._evaluation import ranks
from feedline._history import launchers

LAUNCHERS = ("RANK", "WORLD_SIZE", "LOCAL_", "NODE_RANK", "TORCHELASTIC_", "MASTER_")
LAUNCHERS += ("SLURM_", "OMPI_", "PMI", "MPI_")
BATCH_SCRIPT = "SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_LOCALID=0"


def srun(rank, size, nodes=1, step=0):
    return (
        f"{BATCH_SCRIPT} SLURM_PROCID={rank} SLURM_NTASKS={size} SLURM_STEP_ID={step} "
        f"SLURM_STEP_NUM_TASKS={size} SLURM_STEP_NUM_NODES={nodes}"
    )


def torchrun(rank, size, per_node):
    return (
        f"RANK={rank} WORLD_SIZE={size} LOCAL_RANK={rank % per_node} LOCAL_WORLD_SIZE={per_node} "
        "TORCHELASTIC_RUN_ID=none"
    )


def open_mpi(rank, size):
    return f"OMPI_COMM_WORLD_RANK={rank} OMPI_COMM_WORLD_SIZE={size} PMIX_RANK={rank}"


def hydra(rank, size):
    return f"PMI_RANK={rank} PMI_SIZE={size} MPI_LOCALNRANKS=2"


def lightning(node, local, size):
    return f"NODE_RANK={node} LOCAL_RANK={local} WORLD_SIZE={size}"


@pytest.fixture
def launch(monkeypatch):
    """Replaces the launchers' variables with those of some "NAME=value" words."""

    def launch(*texts):
        for name in [name for name in os.environ if name.startswith(LAUNCHERS)]:
            monkeypatch.delenv(name)
        for word in " ".join(texts).split():
            monkeypatch.setenv(*word.split("="))

    return launch


PLACES = {
    "nothing": ([], 0, 1),
    "not distributed": (["RANK=-1 LOCAL_RANK=-1 WORLD_SIZE="], 0, 1),
    "a container's defaults": (["LOCAL_RANK=0 WORLD_SIZE=1"], 0, 1),
    "by hand": (["RANK=2 WORLD_SIZE=3"], 2, 3),
    "torchrun": ([torchrun(5, 8, 4)], 5, 8),
    "lightning's main process": ([lightning(0, 0, 2)], 0, 2),
    "lightning's child": ([lightning(0, 1, 2)], 1, 2),
    "lightning's second node": ([lightning(1, 1, 4)], 3, 4),
    "lightning, one rank a node": ([lightning(2, 0, 3)], 2, 3),
    "lightning, told a node's size": ([lightning(1, 0, 8), "LOCAL_WORLD_SIZE=4"], 4, 8),
    "srun": ([srun(2, 4)], 2, 4),
    "srun's first task": ([srun(0, 4)], 0, 4),
    "srun --preserve-env": ([srun(1, 2), "SLURM_NTASKS=4"], 1, 2),
    "srun --mpi=pmi2": ([srun(2, 4), "PMI_RANK=2 PMI_SIZE=4"], 2, 4),
    "srun --mpi=pmix": ([srun(2, 4), "PMIX_RANK=2"], 2, 4),
    "srun with the size exported": ([srun(2, 4), "WORLD_SIZE=4"], 2, 4),
    "srun with local ranks exported": ([srun(3, 4, 2), "WORLD_SIZE=4 LOCAL_RANK=1"], 3, 4),
    "srun with all exported": ([srun(3, 4, 2), "RANK=3 WORLD_SIZE=4 LOCAL_RANK=1"], 3, 4),
    "open mpi": ([open_mpi(1, 3)], 1, 3),
    "mpich": ([hydra(1, 3)], 1, 3),
    "a batch script": ([BATCH_SCRIPT], 0, 1),
    "salloc's shell": (["SLURM_JOB_ID=7 SLURM_NTASKS=4"], 0, 1),
    "the interactive step": ([BATCH_SCRIPT, "SLURM_STEP_ID=4294967290"], 0, 1),
    "srun --pty bash": ([srun(0, 4), "SLURM_PTY_PORT=4711 PMI_RANK=0 PMI_SIZE=4"], 0, 1),
    "torchrun in a batch script": ([BATCH_SCRIPT, torchrun(1, 2, 2)], 1, 2),
    "torchrun on each node": ([srun(0, 2, 2), torchrun(5, 8, 4)], 5, 8),
    "torchrun renumbers the nodes": ([srun(0, 2, 2), torchrun(1, 2, 1)], 1, 2),
    "torchrun under mpirun": ([open_mpi(1, 2), torchrun(5, 8, 4)], 5, 8),
    "another launcher on each node": ([srun(1, 2, 2), "RANK=5 WORLD_SIZE=8 LOCAL_RANK=1"], 5, 8),
    "lightning in a lone task": ([srun(0, 1), lightning(0, 1, 2)], 1, 2),
    "mpirun on a batch script's node": ([BATCH_SCRIPT, open_mpi(1, 4)], 1, 4),
    "mpirun's daemons": ([srun(1, 2, 2), open_mpi(2, 3)], 2, 3),
    "hydra's daemons": ([srun(1, 2, 2), hydra(3, 4)], 3, 4),
}


@pytest.mark.parametrize(("variables", "rank", "size"), PLACES.values(), ids=PLACES)
def test_the_shard_before_the_group_exists(launch, variables, rank, size):
    launch(*variables)
    assert distributed.shard() == {"shard_id": rank, "num_shards": size}
    assert launchers.rank_and_size() == (rank, size)


REFUSALS = [
    ("RANK=1", "RANK=1 gives no size"),
    ("RANK=0", "RANK=0 gives no size"),
    ("LOCAL_RANK=1", "LOCAL_RANK=1 gives no size"),
    ("PMIX_RANK=1", "PMIX_RANK=1 gives no size"),
    ("PMI_ID=1 PMI_PORT=node:1", "PMI_ID=1 gives no size"),
    (f"{BATCH_SCRIPT} WORLD_SIZE=4", "WORLD_SIZE=4 gives no rank"),
    (lightning(1, 0, 8), "WORLD_SIZE=8 NODE_RANK=1 LOCAL_RANK=0 gives no rank"),
    ("RANK=2 WORLD_SIZE=2", "RANK=2 WORLD_SIZE=2 puts it outside"),
    ("RANK=0 WORLD_SIZE=0", "WORLD_SIZE must be a whole number from 1"),
    ("PMI_RANK=one PMI_SIZE=2", 'PMI_RANK must be a whole number from 0, not "one"'),
    (f"RANK=0 {lightning(0, 1, 2)}", "RANK=0 .* LOCAL_RANK=1 contradict"),
    (f"{srun(2, 4)} RANK=0 WORLD_SIZE=4", "RANK=0 WORLD_SIZE=4 contradicts SLURM_PROCID=2"),
    (f"{srun(2, 4)} RANK=0 WORLD_SIZE=1", "WORLD_SIZE=1 contradicts .*SLURM_STEP_NUM_TASKS=4"),
    (f"{srun(0, 2)} {lightning(0, 1, 2)}", "LOCAL_RANK=1 contradicts SLURM_PROCID=0"),
    (f"{srun(2, 4)} {open_mpi(1, 4)}", "OMPI_COMM_WORLD_RANK=1 .* contradicts SLURM_PROCID=2"),
    (f"{open_mpi(1, 2)} RANK=1 WORLD_SIZE=4", "WORLD_SIZE=4 contradicts OMPI_COMM_WORLD_RANK"),
    (f"{open_mpi(1, 2)} {hydra(0, 2)}", "OMPI_COMM_WORLD_RANK=1 .* contradicts PMI_RANK=0"),
]


@pytest.mark.parametrize(("variables", "message"), REFUSALS, ids=[each[1] for each in REFUSALS])
def test_unclear_signs_are_an_error_only_for_those_who_ask(launch, variables, message):
    launch(variables)
    with pytest.raises(ValueError, match=message):
        distributed.shard()
    assert flat(pipeline(id_reader(4), 4).run()[0]) == [0, 1, 2, 3]


def test_a_step_started_from_an_interactive_shell_is_a_job(launch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as task:
        launch(srun(0, 4, step=1), f"SLURM_PTY_PORT=4711 SLURM_TASK_PID={task.pid}")
        assert distributed.shard() == {"shard_id": 0, "num_shards": 4}


def test_a_batch_script_submitted_from_a_step_is_alone(launch):
    command = [sys.executable, "-c", "print(flush=True); input()", "/spool/job7/slurm_script"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as task:
        task.stdout.readline()
        launch(srun(0, 4), f"SLURM_TASK_PID={task.pid}")
        assert distributed.shard() == {"shard_id": 0, "num_shards": 1}
        task.communicate(b"\n")


@pytest.mark.parametrize("launcher", [srun, open_mpi, hydra])
def test_ranks_draw_apart_but_no_reader_shards_unasked(launch, launcher):
    draws = []
    for rank in range(2):
        launch(launcher(rank, 2))
        assert flat(pipeline(id_reader(4), 4).run()[0]) == [0, 1, 2, 3]
        draws.append(flat(pipeline(fn.random.uniform(), 4, seed=1).run()[0]))
    assert set(draws[0]).isdisjoint(draws[1])


def test_each_task_of_srun_records_a_history_of_its_own(launch, tmp_path):
    for rank in range(2):
        launch(srun(rank, 2))
        list(feedline.record([[rank]], tmp_path))
    assert len(list(tmp_path.iterdir())) == 2


MEETING = """
from feedline._evaluation import ranks
with ranks.joined() as team:
    print(team.collect(f"share {team.rank} of {team.ranks}"))
"""


def test_evaluating_ranks_of_mpirun_meet_only_where_they_have_an_address(launch):
    launch(open_mpi(1, 2))
    with ranks.joined() as team:
        assert (team.rank, team.ranks) == (0, 1)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"MASTER_ADDR=127.0.0.1 MASTER_PORT={probe.getsockname()[1]}"
    jobs = []
    for rank in range(2):
        launch(open_mpi(rank, 2), address)
        command = [sys.executable, "-c", MEETING]
        jobs.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    assert [job.communicate()[0] for job in jobs] == [
        "['share 0 of 2', 'share 1 of 2']\n",
        "None\n",
    ]


@pytest.mark.parametrize(
    ("front_end", "start_method"),
    [
        ("fabric", "popen"),
        ("pytorch", "spawn"),
        pytest.param("pytorch", "popen", marks=pytest.mark.full),
    ],
)
def test_under_lightnings_own_launcher(launch, tmp_path, front_end, start_method):
    launch("GLOO_SOCKET_IFNAME=lo OMP_NUM_THREADS=1")
    job = Path(__file__).parents[1] / "early_shard_job.py"
    subprocess.run([sys.executable, job, tmp_path, front_end, start_method], check=True)
    main, child = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))

    assert (main.pop("grouped"), child.pop("grouped")) == ([0, 2], [1, 2])
    # Until it launches, the first process cannot know. A loader built on its answer is refused.
    assert "train_dataloader()" in main.pop("refused 1")
    if start_method == "spawn":
        assert (main, list(child)) == ({}, ["refused 1"])
    else:
        assert main == {"first": [0, 1], "launched": [0, 2]}
        assert child == {"first": [1, 2], "launched": [1, 2]}
