"""Times RN50 from files and from tar shards: cached, and with 20 ms added to each open or request.

Each contender has a process of its own, and they take turns. With --peers, DALI's reader and
WebDataset read the same shards, and TurboLoader the same samples in the one tar file that it takes.
 It also opens 10 million indexed samples. It fails if a median
misses its target.

The server runs on the same cores, so its processor time is taken off. It answers S3's signed
requests without checking them.
"""

import argparse
import asyncio
import importlib
import itertools
import multiprocessing
import os
import re
import socket
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

BATCH, THREADS, SHARDS, EPOCHS = 64, 2, 10, 4
PEERS = Path(__file__).parents[1] / ".peers/bin/python"
MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]
#: The least that the first may reach, as a multiple of the second.
TARGETS = {
    ("slow_files", "files"): 0.9,
    ("slow_shards", "shards"): 0.9,
    ("http_shards", "shards"): 0.75,
    ("s3_shards", "shards"): 0.75,
    ("shards", "files"): 1.0,
    ("shards", "dali"): 4.0,
    ("shards", "webdataset"): 4.0,
    ("shards", "turboloader"): 4.0,
    ("s3_blocks", "shards"): 0.75,
}
PEER_KINDS = ["dali", "webdataset", "turboloader"]
SLOW_OPEN = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char* path, int flags, ...) {
  if (strstr(path, "/samples/")) usleep(20000);
  return syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
}
"""


def write_data(images: list[Path], count: int, folder: Path) -> None:
    """Copies differ in their last bytes, so that each is a first sight."""
    (folder / "files/0").mkdir(parents=True)
    (label := folder / "label").write_text("0")
    for shard in range(SHARDS):
        with tarfile.open(folder / f"{shard}.tar", "w", format=tarfile.GNU_FORMAT) as tar:
            for number in range(shard, count, SHARDS):
                copy = folder / f"files/0/{number}.jpg"
                copy.write_bytes(images[number % len(images)].read_bytes() + b"%d" % number)
                tar.add(copy, copy.name)
                tar.add(label, f"{number}.cls")
    with tarfile.open(folder / "all.tar", "w", format=tarfile.GNU_FORMAT) as tar:
        for number in range(count):
            tar.add(folder / f"files/0/{number}.jpg", f"{number}.jpg")
            tar.add(label, f"{number}.cls")


class SlowServer(asyncio.Protocol):
    """Gives ranges of the shards, 20 ms after it is asked."""

    def __init__(self, shards: dict[bytes, memoryview]) -> None:
        self._shards = shards

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        reply: list[Any] = [b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"]
        if asked := re.search(rb"(?s)/(\d+)\.tar .*bytes=(\d+)-(\d+)", data):
            shard, first, last = self._shards[asked[1]], int(asked[2]), int(asked[3])
            head = b"HTTP/1.1 206 OK\r\nContent-Length: %d\r\nContent-Range: bytes %d-%d/%d\r\n\r\n"
            reply = [head % (last + 1 - first, first, last, len(shard)), shard[first : last + 1]]
        asyncio.get_running_loop().call_later(0.02, self._send, reply)

    def _send(self, reply: list[Any]) -> None:
        if not self._transport.is_closing():
            self._transport.writelines(reply)


def serve(listener: socket.socket, folder: Path) -> None:
    shards = {b"%d" % n: memoryview((folder / f"{n}.tar").read_bytes()) for n in range(SHARDS)}
    loop = asyncio.new_event_loop()
    loop.run_until_complete(
        loop.create_server(lambda: SlowServer(shards), sock=listener, backlog=256)
    )
    loop.run_forever()


def start_server(folder: Path) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    server = multiprocessing.Process(target=serve, args=(listener, folder), daemon=True)
    server.start()
    os.environ |= {
        "SERVER_PID": str(server.pid),
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{listener.getsockname()[1]}",
        "AWS_ACCESS_KEY_ID": "any",
        "AWS_SECRET_ACCESS_KEY": "any",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "no_proxy": "*",
    }


def seconds_less_the_servers() -> float:
    used = psutil.Process(int(os.environ["SERVER_PID"])).cpu_times()
    share = (used.user + used.system) / THREADS if len(os.sched_getaffinity(0)) <= THREADS else 0
    return time.perf_counter() - share


def pipeline_batches(library: str, kind: str, folder: Path) -> Iterator[object]:
    dali = importlib.import_module(library)
    fn, pipe = dali.fn, dali.Pipeline(BATCH, THREADS, None)
    with pipe:
        if kind.endswith("files"):
            files, labels = fn.readers.file(file_root=str(folder / "files"), random_shuffle=True)
        else:
            roots = {"http_shards": os.environ["AWS_ENDPOINT_URL"], "s3_shards": "s3://data"}
            roots["s3_blocks"] = roots["s3_shards"]
            how = (
                {"order": dali.Order(block=128, lanes=2)}
                if kind == "s3_blocks"
                else {"random_shuffle": True}
            )
            paths = [f"{roots.get(kind, folder)}/{shard}.tar" for shard in range(SHARDS)]
            files, labels = fn.readers.webdataset(paths=paths, ext=["jpg", "cls"], **how)
        images = fn.resize(fn.decoders.image_random_crop(files), size=[224, 224])
        mirror = fn.random.coin_flip()
        pipe.set_outputs(
            fn.crop_mirror_normalize(images, mean=MEAN, std=STD, mirror=mirror), labels
        )
    pipe.build()
    return iter(pipe.run, None)


def webdataset_batches(folder: Path) -> Iterator[object]:
    import webdataset
    from torchvision import transforms

    steps = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
    shards = webdataset.WebDataset(f"{folder}/{{0..{SHARDS - 1}}}.tar", shardshuffle=SHARDS)
    samples = shards.repeat().shuffle(200).decode("pil").to_tuple("jpg", "cls")
    batches = samples.map_tuple(transforms.Compose(steps), int).batched(BATCH)
    return iter(webdataset.WebLoader(batches, batch_size=None, num_workers=THREADS))


def turboloader_batches(folder: Path) -> Iterator[object]:
    import turboloader

    loader = turboloader.DataLoader(
        str(folder / "all.tar"),
        batch_size=BATCH,
        num_workers=THREADS,
        shuffle=True,
        transform=turboloader.ImageNetNormalize(),
        image_size=224,
        output_format="numpy_chw",
        train_aug=True,
    )
    for epoch in itertools.count():
        loader.set_epoch(epoch)
        yield from loader


def later_rate(kind: str, folder: Path, count: int) -> float:
    if kind == "webdataset":
        batches = webdataset_batches(folder)
    elif kind == "turboloader":
        batches = turboloader_batches(folder)
    else:
        batches = pipeline_batches("nvidia.dali" if kind == "dali" else "feedline", kind, folder)
    ends = []
    for _ in range(2 if kind in PEER_KINDS else EPOCHS):
        for _ in range(count // BATCH):
            next(batches)
        ends.append(seconds_less_the_servers())
    return count * (len(ends) - 1) / (ends[-1] - ends[0])


def measure(kind: str, folder: Path, count: int) -> float:
    python = PEERS if kind in PEER_KINDS else sys.executable
    preload = str(folder.parent / "slow.so") if kind.startswith("slow") else ""
    command: list[Any] = [python, __file__, folder, "--count", str(count), "--only", kind]
    environment = os.environ | {"LD_PRELOAD": preload}
    return float(subprocess.check_output(command, env=environment).split()[-1])


def seconds_to_first_batch(paths: Path) -> float:
    import feedline

    start, pipe = time.perf_counter(), feedline.Pipeline(BATCH, THREADS, None)
    pipe.set_outputs(*feedline.fn.readers.webdataset(paths=paths, ext=["jpg", "cls"]))
    pipe.run()
    return time.perf_counter() - start


def seconds_to_open(folder: Path) -> float:
    """1,000 links to a shard of 10,000 samples, each of which gets an index of its own."""
    with tarfile.open(folder / "many.tar", "w") as tar:
        for number in range(10_000):
            for extension in "jpg", "cls":
                tar.addfile(tarfile.TarInfo(f"{number:09}.{extension}"))
    for number in range(1000):
        (folder / f"many-{number}.tar").hardlink_to(folder / "many.tar")
    for name in "Indexing", "Opening":
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            seconds: float = fresh.apply(seconds_to_first_batch, [folder / "many-{0..999}.tar"])
        print(f"{name} 10 million samples: {seconds:.2f} s")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder with JPEG files at any depth")
    parser.add_argument("--count", type=int, default=1280)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        print(later_rate(options.only, options.images, options.count))
        return
    kinds = ["files", "shards", "slow_files", "slow_shards", "http_shards", "s3_shards"]
    kinds += ["s3_blocks", *PEER_KINDS * options.peers]
    images = sorted(p for p in options.images.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"], folder = scratch, Path(scratch, "samples")
        write_data(images, options.count, folder)
        start_server(folder)
        command = ["cc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-xc", "-", "-o", "slow.so"]
        subprocess.run(command, input=SLOW_OPEN, text=True, check=True, cwd=scratch)
        rounds = [
            {kind: measure(kind, folder, options.count) for kind in kinds}
            for _ in range(options.rounds)
        ]
        has_missed = seconds_to_open(folder) > 2
    for kind in kinds:
        print(f"{kind}: {statistics.median(each[kind] for each in rounds):,.0f} images a second")
    for (first, second), target in TARGETS.items():
        if second in kinds:
            ratio = statistics.median(each[first] / each[second] for each in rounds)
            print(f"{first} / {second}: {ratio:.2f} (target {target})")
            has_missed |= ratio < target
    sys.exit(has_missed)


if __name__ == "__main__":
    main()
