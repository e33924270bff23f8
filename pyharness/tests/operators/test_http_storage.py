"""Readers take http and https URLs."""

import gc
import random
import subprocess
import sys
from pathlib import Path

import pytest
import real_servers
from file_server import serving
from pipelines import pipeline
from shard_files import write_recordio, write_tar, write_tfrecord

from feedline import fn, tfrecord

CONTENTS = [b"%d" % number * (number + 1) for number in range(8)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for number, content in enumerate(CONTENTS):
        (tmp_path / str(number)).write_bytes(content)
    write_tar(tmp_path / "a.tar", {f"{number}.x": each for number, each in enumerate(CONTENTS)})
    with serving(tmp_path) as served:
        yield served


def files(root, **arguments):
    return fn.readers.file(file_root=root, files=list("01234567"), **arguments)[0]


def shards(root, query="", **arguments):
    return fn.readers.webdataset(paths=f"{root}/a.tar{query}", ext="x", **arguments)


def contents(node, size=8, **options):
    (batch,) = pipeline(node, size, prefetch_queue_depth=1, **options).run()
    return [batch.at(row).tobytes() for row in range(size)]


def test_every_reader_gives_what_it_gives_from_disk(server, tmp_path):
    write_recordio(tmp_path / "a.rec", [(each, 0) for each in CONTENTS])
    write_tfrecord(tmp_path / "a é", [{"x": each} for each in CONTENTS])
    features = {"x": tfrecord.FixedLenFeature((), tfrecord.string, "")}
    for node in (
        files(server.url),
        shards(server.url),
        fn.readers.mxnet(path=f"{server.url}/a.rec", index_path=f"{server.url}/a.rec.idx")[0],
        fn.readers.tfrecord(path=f"{server.url}/a é", features=features)["x"],
    ):
        assert contents(node) == CONTENTS


@pytest.mark.peers
@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 500), marks=pytest.mark.full)])
def test_epochs_from_nginx_are_exact_through_faults(seeds, server):
    with real_servers.nginx(server.folder) as proxy:
        for seed in seeds:
            dice = random.Random(seed)
            proxy.fault = lambda dice=dice: dice.choice([None] * 12 + ["reset", "short", 503, 0.01])
            reader = shards if seed % 2 else files
            expected = contents(reader(server.folder, random_shuffle=True, seed=seed), 16)
            assert contents(reader(proxy.url, random_shuffle=True, seed=seed), 16) == expected
        assert len(proxy.reply_sizes) > 16 * len(seeds)


def test_a_listed_name_stays_text_and_keeps_the_lists_query(server, tmp_path):
    (tmp_path / "é #1?%20+").write_bytes(b"odd")
    (tmp_path / "list").write_text(f"é #1?%20+ 0\n{server.url}/1 1\n")
    node = fn.readers.file(file_list=f"{server.url}/list?key=a/b")[0]
    assert contents(node, 2) == [b"odd", CONTENTS[1]]
    assert "/%C3%A9%20%231%3F%2520%2B?key=a/b" in server.requests


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 500), marks=pytest.mark.full)])
def test_epochs_are_exact_through_resets_errors_stalls_and_short_bodies(seeds, server):
    for seed in seeds:
        dice = random.Random(seed)
        faults = [None] * 12 + ["reset", "short", 503, 429, 0.01]
        server.fault = lambda path, dice=dice, faults=faults: dice.choice(faults)
        reader = shards if seed % 2 else files
        expected = contents(reader(server.folder, random_shuffle=True, seed=seed), 16)
        assert contents(reader(server.url, random_shuffle=True, seed=seed), 16) == expected


@pytest.mark.parametrize(
    ("reader", "fault", "words"),
    [
        (files, 403, "status is 403; check the credentials"),
        (files, "no length", "gives no length"),
        (files, "file:///", "cannot fetch"),
        (shards, 404, "status is 404"),
        (shards, "no ranges", "answers requests for a range"),
        (shards, "other range", "gave other bytes"),
        pytest.param(files, 503, "in 13 attempts: the status is 503", marks=pytest.mark.full),
    ],
)
def test_a_servers_failure_is_never_skipped_and_shows_no_secret(reader, fault, words, server):
    server.fault = lambda path: fault
    root = server.url.replace("://", "://me:secret@")
    node = files(f"{root}?secret") if reader is files else shards(root, "?secret")
    with pytest.raises(RuntimeError, match=f"(?=.*{server.url}/).*{words}") as raised:
        contents(node, on_error="skip")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("fault", [503, 20.0])
def test_a_silent_server_times_out_and_leaves_no_thread(fault, server):
    def engine_threads():
        command = ["grep", "-rs", "^feedline", *Path("/proc/self/task").resolve().glob("*/comm")]
        return len(subprocess.run(command, capture_output=True).stdout.splitlines())

    gc.collect()
    before, server.fault = engine_threads(), lambda path: fault
    with pytest.raises(TimeoutError, match=f"{server.url}/0"):
        contents(files(server.url), timeout=0.1)
    gc.collect()
    assert engine_threads() <= before


def test_a_file_that_is_not_there_is_a_bad_sample(server, tmp_path):
    (tmp_path / "3").unlink()
    pipe = pipeline(files(f"{server.url}?secret"), 8, on_error="skip")
    with pytest.warns(match="404"):
        pipe.run()
    ((name, reason),) = pipe.skipped()
    assert (name, "secret" in reason) == (f"{server.url}/3", False)


def test_a_shard_that_changes_is_an_error(server, tmp_path):
    pipe = pipeline(shards(server.url), 8)
    pipe.run()
    write_tar(tmp_path / "a.tar", {f"{n}.x": each[::-1] for n, each in enumerate(CONTENTS)})
    with pytest.raises(RuntimeError, match=r"a\.tar has changed"):
        [pipe.run() for _ in range(500)]


def test_a_checkpoint_restores_under_a_new_signature_and_holds_none(server):
    saved = pipeline(shards(server.url, "?secret"), 3, enable_checkpointing=True)
    saved.run()
    state = saved.checkpoint()
    assert b"secret" not in (state.encode() if isinstance(state, str) else state)
    resumed = pipeline(shards(server.url, "?new"), 3, checkpoint=state, enable_checkpointing=True)
    assert resumed.run()[0].at(0).tobytes() == CONTENTS[3]


def test_files_that_are_signed_anew_are_the_same_data(server):
    def signed(query, **options):
        node = fn.readers.file(files=[f"{server.url}/{n}?{query}{n}" for n in range(8)])[0]
        return pipeline(node, 3, enable_checkpointing=True, **options)

    saved = signed("old")
    saved.run()
    assert signed("new", checkpoint=saved.checkpoint()).run()[0].at(0).tobytes() == CONTENTS[3]


def test_an_index_is_kept_across_signatures_but_not_without_a_version(server, tmp_path):
    server.fault = lambda path: "no tag"
    assert contents(shards(server.url)) == CONTENTS
    assert not (tmp_path / "cache").exists()
    server.fault = lambda path: None
    assert contents(shards(server.url, "?a")) == contents(shards(server.url, "?b"))
    assert len(list((tmp_path / "cache/feedline/shards").iterdir())) == 1


def test_a_name_under_a_server_is_never_a_local_file(server):
    assert contents(fn.readers.file(file_root=server.url, files="/1")[0], 1) == [CONTENTS[1]]


def test_a_mistyped_address_shows_no_secret(server, tmp_path):
    (tmp_path / "list").write_text(f"{server.url}/1?secret\n")
    unescaped = server.url.replace("://", "://127.0.0.1:secret/secret@")
    for arguments in {"file_list": tmp_path / "list"}, {"file_root": unescaped}:
        with pytest.raises(RuntimeError, match=server.url) as raised:
            contents(fn.readers.file(**arguments)[0])
        assert "secret" not in str(raised.value).replace(str(tmp_path), "")


def test_a_folder_and_other_schemes_are_refused_with_the_fix(server):
    with pytest.raises(RuntimeError, match="cannot be listed; name its files with `file_list`"):
        contents(fn.readers.file(file_root=server.url)[0])
    with pytest.raises(RuntimeError, match="cannot read gs:// addresses; mount"):
        contents(shards("gs://bucket"))


def test_certificates_are_verified_and_https_never_leads_to_http(server, tmp_path, monkeypatch):
    own = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout pem -out pem"
    command = f"openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 {own}"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    script = (
        "import sys, feedline as f; p = f.Pipeline(1, 1, None);"
        "p.set_outputs(f.fn.readers.file(files=sys.argv[1])[0]); print(p.run()[0].at(0).tobytes())"
    )

    def fetch(url):
        done = subprocess.run([sys.executable, "-c", script, url], capture_output=True, text=True)
        return done.stdout + done.stderr

    with serving(tmp_path, tmp_path / "pem") as secure:
        assert "name that in SSL_CERT_FILE" in fetch(f"{secure.url}/1")
        monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "pem"))
        server.fault = lambda path: f"{secure.url}/2"
        assert fetch(f"{server.url}/1") == "b'222'\n"
        server.requests.clear()
        secure.fault = lambda path: f"{server.url}/1"
        assert "cannot fetch" in fetch(f"{secure.url}/1")
        assert server.requests == []
