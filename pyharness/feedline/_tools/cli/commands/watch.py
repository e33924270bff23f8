"""`feedline watch`: runs a job as it is, records its loaders, and judges them at the end."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from feedline import _redirect
from feedline._history.declaring import alone
from feedline._history.writer import is_being_written
from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.cli import inputs, programs
from feedline._tools.cli.intent import EpochSteps, Mixture, Repeats, Replacement, Replicas, Weights
from feedline._tools.cli.outputs import writing
from feedline._tools.cli.reporting import HtmlFile, JsonFile, JunitFile, Reporter
from feedline._tools.common.errors import CommandError
from feedline._tools.common.intent import declared_intent
from feedline._tools.reports import Audit, printable

#: Whatever follows the job's first word is the job's, `--help` included.
SETTINGS = {"allow_interspersed_args": False}

_FROM_KEYBOARD = signal.SIGINT, signal.SIGQUIT
_PASSED_ON = *_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2
_SECONDS_FOR_RANKS = 60
_CLUSTER_LAUNCHERS = "srun", "mpirun", "mpiexec"
_NOTHING_RECORDED = (
    "No loader was recorded. It follows loops over the loaders of PyTorch, DALI and feedline, in "
    "Python 3.10 or later, if the job keeps its PYTHONPATH; give any other to feedline.record. "
    "Ranks on other machines need --histories in a folder that they share."
)


def watch(
    command: Annotated[
        list[str],
        typer.Argument(metavar="COMMAND...", help="The job, exactly as you would start it."),
    ],
    histories: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep the histories. A restarted job continues them."),
    ] = None,
    id: Annotated[
        str | None,
        typer.Option(
            metavar="KEY", help="The index, key or path (0.path) of a batch's sample ids."
        ),
    ] = None,
    valid: Annotated[
        str | None, typer.Option(metavar="KEY", help="That of a mask that is false for padding.")
    ] = None,
    packed: Annotated[bool, typer.Option("--packed", help="Each row holds many ids.")] = False,
    spans: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="That of each packed id's (start, end, length)."),
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Samples in the training data.")
    ] = None,
    replacement: Replacement = False,
    weights: Weights = None,
    mixture: Mixture = False,
    repeats: Repeats = None,
    epoch_steps: EpochSteps = None,
    replicas: Replicas = None,
    json_file: JsonFile = None,
    junit_file: JunitFile = None,
    html_file: HtmlFile = None,
) -> None:
    """Run a training job with no edit, and judge what its loaders gave.

    Exits with the job's status if it failed, and otherwise with 0 if the data was right, 1 on
    anomalies, and 2 if it could not be judged.

    \b
    Examples:
      feedline watch python train.py
      feedline watch --html data.html torchrun --nproc-per-node 8 train.py
      feedline watch --histories /shared/histories srun python train.py
    """
    intent = declared_intent(
        replacement=replacement,
        weights=weights,
        mixture=mixture,
        repeats=repeats,
        epoch_steps=epoch_steps,
        replicas=replicas,
    )
    if id is None and (valid or packed or spans):
        raise CommandError("--valid, --packed and --spans describe ids; also give --id")
    fields = {"id": id, "valid": valid, "packed": packed, "spans": spans}
    declared = {"fields": fields, "size": size, "intent": intent}
    job = [*programs.command_for(command[0]), *command[1:]]
    reporter = Reporter(json_file, junit_file, html_file, _read_by(command, weights), histories)
    with ExitStack() as scratch:
        folder = histories or Path(scratch.enter_context(_scratch_folder_for(job[0])))
        with _settings_in(folder.resolve(), declared) as settings:
            _redirect.watch_new_interpreters(settings)
            status = _run(job)
        if not status:
            _wait_for_ranks(folder)
        try:
            reporter.finish(_judge(folder, command))
        except (typer.Exit, CommandError, OSError) as ending:
            if not status:
                raise
            if not isinstance(ending, typer.Exit):
                print(printable(f"feedline: {ending}"), file=sys.stderr)
            print(f"feedline: the job failed, with status {status}", file=sys.stderr)
            raise typer.Exit(status) from None


def _read_by(command: list[str], weights: Path | None) -> inputs.Inputs:
    """The job's scripts, and the paths that they or its arguments name."""
    words = [part for word in command for part in (word, word.partition("=")[2]) if part]
    paths = [Path(word) for word in words if os.path.exists(word)]
    code = inputs.of_code([path for path in paths if path.suffix == ".py" and path.is_file()])
    named = [path for path in paths if not Path.cwd().is_relative_to(path.resolve())]
    return inputs.Inputs([*code.files, weights], [*code.mentioned, *named])


def _scratch_folder_for(program: str) -> tempfile.TemporaryDirectory[str]:
    """A cluster's machines share the working folder, but not /tmp."""
    is_cluster = Path(program).name in _CLUSTER_LAUNCHERS and os.access(os.curdir, os.W_OK)
    parent = os.curdir if is_cluster else None
    return tempfile.TemporaryDirectory(prefix=".feedline-", dir=parent, ignore_cleanup_errors=True)


@contextmanager
def _settings_in(folder: Path, declared: dict[str, Any]) -> Iterator[Path]:
    """In a file, as weights do not fit in the environment, and where every rank can read it."""
    path = folder / f".watch-{os.uname().nodename}-{os.getpid()}.json"
    path.write_text(json.dumps(declared))
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _run(job: list[str]) -> int:
    """Returns its status as a shell would give it. It keeps our terminal and our descriptors."""
    os.environ["PATH"] = programs.search_path()
    started: list[subprocess.Popen[bytes]] = []
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if not started:
            early.append(number)
        elif number not in _FROM_KEYBOARD or not _has_the_keyboard():
            started[0].send_signal(number)

    # What is ignored, as under nohup, stays ignored for the job too.
    heeded = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, pass_on) for number in heeded}
    try:
        started.append(subprocess.Popen(job, close_fds=False))
        for missed in early:
            started[0].send_signal(missed)
        status = started[0].wait()
    except OSError as error:
        raise programs.cannot_run(job[0], error) from error
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _wait_for_ranks(folder: Path) -> None:
    """Under Lightning's launcher the job is rank 0, which does not wait for the others."""
    give_up = time.monotonic() + _SECONDS_FOR_RANKS
    for path in folder.glob("*.rank*.jsonl"):
        with suppress(FileNotFoundError):
            while is_being_written(path) and time.monotonic() < give_up:
                time.sleep(0.05)


def _has_the_keyboard() -> bool:
    """If so, the terminal has sent Ctrl-C to the job as well, and twice may mean "quit now"."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _judge(folder: Path, command: list[str]) -> Audit:
    subject, again = shlex.join(command), ["feedline", *sys.argv[1:]]
    if not any(folder.glob("*.rank*.jsonl")):
        return Audit(subject, again, inconclusive=_NOTHING_RECORDED)
    _set_lone_evaluations_apart(histories_in(folder))
    return judge(subject, again, histories_in(folder))


def _set_lone_evaluations_apart(loaders: list[list[Path]]) -> None:
    """Many jobs evaluate on rank 0 only, which that rank cannot tell while it records."""
    for path, *others in loaders if any(len(paths) > 1 for paths in loaders) else ():
        name = path.name.removesuffix(".rank0.jsonl")
        if others or name == path.name or name.startswith("train-") or "-alone" in name:
            continue
        with writing(path.with_name(f"{name}-alone.rank0.jsonl")) as file, path.open("rb") as lines:
            file.writelines(map(_as_if_alone, lines))
        path.unlink()


def _as_if_alone(line: bytes) -> bytes:
    if not (line.startswith(b'{"call":"open"') and line.endswith(b"\n")):
        return line
    event = json.loads(line)
    return json.dumps(event | {"workload": alone(event["workload"])}).encode() + b"\n"
