"""Readers take s3:// addresses, here of a real server."""

import json
import random
import tarfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
import real_servers
from pipelines import flat, pipeline
from shard_files import write_tar
from typer.testing import CliRunner

from feedline import Order, fn, types
from feedline._tools.cli import app
from feedline.plugin.numpy import DALIGenericIterator

pytestmark = pytest.mark.peers
MEMBERS = {f"{number}.x": b"%d" % number * (number + 1) for number in range(8)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    with pytest.MonkeyPatch.context() as patch, real_servers.minio(folder, patch.setenv) as proxy:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield proxy


class Bucket:
    """The engine keeps what it has learnt of a bucket, so each test has a new one."""

    def __init__(self, server):
        self.name, self.client = uuid.uuid4().hex, server.client("s3")
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)
        return f"s3://{self.name}/{key}"


@pytest.fixture
def bucket(server):
    server.fault = lambda: None
    return Bucket(server)


def contents(node, size=1, **options):
    (batch,) = pipeline(node, size, prefetch_queue_depth=1, **options).run()
    return [batch.at(row).tobytes() for row in range(size)]


def read(path, **options):
    return contents(fn.readers.file(files=path)[0], **options)[0]


def test_a_folder_of_classes_is_listed_as_on_disk(bucket, tmp_path):
    names = ["b/2.JPG", "b/deep/x.jpg", "b/z.png", "b-2/é ?#%+&=(1)*~.jpg", "a/1.txt", "top.jpg"]
    names += [".git/x.jpg", "b/._2.JPG", *(f"c/{number}.jpg" for number in range(1010))]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: bucket.put(f"train/{name}", name.encode()), names))
    bucket.put("train-2/a/other.jpg", b"other")

    def listed(root):
        pipe = pipeline(fn.readers.file(file_root=root, name="Reader"), 8)
        files, labels = pipe.run()
        return pipe.epoch_size("Reader"), [files.at(i).tobytes() for i in range(8)], flat(labels)

    assert listed(f"s3://{bucket.name}/train") == listed(tmp_path)
    assert listed(tmp_path)[0] == 1014


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 500), marks=pytest.mark.full)])
def test_epochs_are_exact_through_faults(seeds, server, bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", server.url)
    local = write_tar(tmp_path / "a.tar", MEMBERS)
    remote, met = bucket.put("a.tar", Path(local).read_bytes()), set()
    for seed in seeds:

        def fault(dice=random.Random(seed)):  # noqa: B008
            met.add(chosen := dice.choice([None] * 12 + ["reset", "short", 503, 0.01]))
            return chosen

        server.fault = fault
        ours, expected = (
            contents(fn.readers.webdataset(paths=path, ext="x", random_shuffle=True, seed=seed), 16)
            for path in (remote, local)
        )
        assert ours == expected
    assert len(met) == 5


@pytest.mark.parametrize("ranks", [1, 4])
def test_blocks_make_few_requests_for_few_bytes(ranks, server, bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", server.url)
    samples, size = 48_000, 0
    for shard in range(4):
        members = {f"{n}.id": n.to_bytes(8, "little") for n in range(shard, samples, 4)}
        data = Path(write_tar(tmp_path / "a.tar", members, tarfile.GNU_FORMAT)).read_bytes()
        size += len(data)
        bucket.put(f"{shard}.tar", data)

    def loader(rank):
        how = {"ext": "id", "dtypes": types.INT64}
        order = Order(rank=rank, world_size=ranks, block=128)
        ids = fn.readers.webdataset(paths=f"s3://{bucket.name}/{{0..3}}.tar", order=order, **how)
        return DALIGenericIterator(pipeline(ids, 64), ["id"])

    def replies_to_an_epoch():
        """With the start of the next, which is fetched ahead."""
        server.reply_sizes.clear()
        ids = [i for each in loaders for (batch,) in each for i in batch["id"].ravel().tolist()]
        assert sorted(ids) == list(range(samples))
        time.sleep(0.5)
        return server.reply_sizes

    loaders = list(map(loader, range(ranks)))
    replies_to_an_epoch()
    replies = replies_to_an_epoch()
    print(samples / len(replies), sum(replies) / size)
    assert len(replies) <= samples / 100
    assert 0.9 < sum(replies) / size <= 1.1


def test_a_folder_is_scanned(bucket):
    bucket.put("train/a/1.pgm", b"P5 1 1 255\n\0")
    bucket.put("train/b/2.jpg", b"text")
    result = CliRunner().invoke(app, ["scan", f"s3://{bucket.name}/train"])
    assert (result.exit_code, "b/2.jpg" in result.output) == (1, True)
    assert "Scanned 2 samples" in result.output


def test_a_shard_that_is_replaced_is_an_error(bucket, tmp_path):
    data = Path(write_tar(tmp_path / "a.tar", MEMBERS)).read_bytes()
    pipe = pipeline(fn.readers.webdataset(paths=bucket.put("a.tar", data), ext="x"), 8)
    pipe.run()
    path = bucket.put("a.tar", data.replace(b"7777", b"0000"))
    with pytest.raises(RuntimeError, match=f"{path} has changed"):
        [pipe.run() for _ in range(500)]


def test_only_a_missing_key_is_a_bad_sample(bucket, server, monkeypatch):
    there = bucket.put("a", b"a")
    with pytest.warns(match="404"):
        contents(fn.readers.file(files=[there + "b", there])[0], on_error="skip")
    with pytest.raises(RuntimeError, match=r"cannot reach s3://no-such-bucket: .*404"):
        read("s3://no-such-bucket/a", on_error="skip")
    path = Bucket(server).put("a", b"a")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(RuntimeError, match=f"{path}: the status is 403") as raised:
        read(path, on_error="skip")
    assert "mistyped" not in str(raised.value)

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", real_servers.SECRET)
    time.sleep(1.1)
    assert read(path) == b"a"


def test_no_module_is_taken_from_the_working_folder(bucket, tmp_path, monkeypatch):
    (tmp_path / "logging.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert read(bucket.put("a", b"a")) == b"a"


def test_a_public_bucket_needs_no_credentials(bucket, monkeypatch):
    path = bucket.put("a", b"a")
    rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    rule["Resource"] = f"arn:aws:s3:::{bucket.name}/*"
    policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    bucket.client.put_bucket_policy(Bucket=bucket.name, Policy=policy)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert read(path) == b"a"


def test_a_roles_credentials_are_renewed_before_they_end(bucket, server, tmp_path, monkeypatch):
    path = bucket.put("a", b"a")
    role = {"RoleArn": "arn:aws:iam::000000000000:role/any", "RoleSessionName": "test"}
    granted = server.client("sts").assume_role(**role)["Credentials"]
    granted["Expiration"] = (datetime.now(timezone.utc) + timedelta(seconds=100)).isoformat()
    (tmp_path / "granted").write_text(json.dumps(granted | {"Version": 1}))
    command = f"sh -c 'cd {tmp_path} && echo >> asked && cat granted'"
    (tmp_path / "config").write_text(f"[default]\ncredential_process = {command}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert read(path) == b"a"
    (tmp_path / "asked").unlink()
    time.sleep(1.1)
    assert read(path) == b"a"
    assert (tmp_path / "asked").exists()
