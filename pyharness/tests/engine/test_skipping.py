import io
import re

import numpy as np
import pytest
from image_files import PICTURE, saved
from PIL import Image
from pipelines import pipeline

from feedline import fn, types
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

pytestmark = pytest.mark.filterwarnings("ignore:skipped ")


def png(shade):
    file = io.BytesIO()
    Image.new("RGB", (6, 4), (shade,) * 3).save(file, "PNG")
    return file.getvalue()


def data_set(folder, size, damage):
    """Image i is of shade i. `damage` maps an id to other bytes, or to None for no file."""
    files = [folder / f"{i}.png" for i in range(size)]
    for i, file in enumerate(files):
        if (content := damage.get(i, png(i % 256))) is not None:
            file.write_bytes(content)
    return files


def loader(files, batch_size, policy=LastBatchPolicy.MASK, shard=(0, 1), **options):
    data, ids = fn.readers.file(files=files, shard_id=shard[0], num_shards=shard[1], name="Reader")
    images = fn.resize(fn.decoders.image(data), size=2)
    pipe = pipeline([images, ids], batch_size, on_error="skip", **options)
    names = ["image", "id"]
    return pipe, DALIGenericIterator(pipe, names, reader_name="Reader", last_batch_policy=policy)


DAMAGE = {0: b"", 3: None, 4: png(4)[:30], 5: b"<html>", 10: b"junk"}


@pytest.mark.parametrize("batch_size", [1, 2, 5])
def test_bad_samples_are_refilled_marked_and_listed(tmp_path, batch_size):
    files = data_set(tmp_path, 11, DAMAGE)
    runs = []
    for threads in (1, 4):
        ranks = [loader(files, batch_size, shard=(r, 2), num_threads=threads) for r in range(2)]
        epochs = [[step[0] for step in iterator] for _, iterator in ranks]
        assert len(epochs[0]) == len(epochs[1])
        rows = {key: np.concatenate([b[key] for e in epochs for b in e]) for key in epochs[0][0]}
        assert len(rows["id"]) == 2 * len(epochs[0]) * batch_size
        assert rows["id"][rows["valid"]].ravel().tolist() == [1, 2, 6, 7, 8, 9]
        assert (rows["image"][:, 0, 0, :1] == rows["id"]).all()
        skipped = dict(entry for pipe, _ in ranks for entry in pipe.skipped())
        assert list(skipped) == [str(files[i]) for i in DAMAGE]
        assert "No such file" in skipped[str(files[3])]
        runs.append(rows["id"].tolist())
    assert runs[0] == runs[1]


def test_valid_comes_under_any_policy_with_one_warning_per_sample(tmp_path):
    files = data_set(tmp_path, 3, {1: b"junk"})
    with pytest.warns(UserWarning, match=r"skipped .*1\.png") as caught:  # noqa: PT031
        pipe, iterator = loader(files, 3, LastBatchPolicy.PARTIAL)
        for _ in range(3):
            assert [step[0]["valid"].tolist() for step in iterator] == [[True, False, True]]
    assert len(caught) == len(pipe.skipped()) == 1


def test_skipping_ends_only_when_both_limits_are_passed(tmp_path):
    def epoch(size, every, **options):
        folder = tmp_path / f"{size}-{every}-{len(options)}"
        folder.mkdir()
        files = data_set(folder, size, dict.fromkeys(range(every - 1, size, every)))
        pipe, iterator = loader(files, 20, **options)
        list(iterator)
        return len(pipe.skipped())

    assert epoch(200, 2) == 100
    assert epoch(1020, 10) == 102
    with pytest.raises(RuntimeError, match=r"too many samples.*101 distinct.*201\.png"):
        epoch(202, 2)
    assert epoch(202, 2, max_skipped_fraction=0.6) == 101
    with pytest.raises(RuntimeError, match="too many samples"):
        epoch(20, 2, max_skipped=3)


def test_a_data_set_with_no_good_sample_is_an_error(tmp_path):
    with pytest.raises(RuntimeError, match=r"cannot skip.*0\.png"):
        loader(data_set(tmp_path, 3, dict.fromkeys(range(3))), 2)


@pytest.mark.parametrize("batch_size", [1, 2])
def test_an_external_sources_bad_image_is_skipped_but_its_exception_is_not(batch_size):
    def source(info):
        return np.frombuffer([png(9), png(9), b"junk", b"junk"][info.idx_in_epoch], np.uint8)

    images = fn.decoders.image(fn.external_source(source, batch=False))
    pipe = pipeline(images, batch_size, on_error="skip")
    iterator = DALIGenericIterator(pipe, ["image"])
    batches = [next(iterator)[0] for _ in range(4 // batch_size)]
    assert np.concatenate([batch["valid"] for batch in batches]).tolist() == [1, 1, 0, 0]
    assert all((batch["image"] == 9).all() for batch in batches)
    assert pipe.skipped()[0].file.startswith("sample 2 ")
    with pytest.raises(IndexError):
        next(iterator)


def skipping(graph, files):
    data, ids = fn.readers.file(files=files)
    return pipeline(graph(data, ids), len(files), on_error="skip", prefetch_queue_depth=1)


def test_an_image_that_does_not_suit_an_operator_is_skipped(tmp_path):
    files = data_set(tmp_path, 3, {0: saved(PICTURE, "PNG"), 2: saved(PICTURE, "JPEG")})
    pipe = skipping(lambda data, _: fn.crop(fn.decoders.image(data), crop=(9, 9)), files)
    pipe.run()
    assert [each.file for each in pipe.skipped()] == [str(files[1])]
    pipe = skipping(lambda data, _: fn.crop(fn.decoders.image(data), crop=(99, 99)), files)
    with pytest.raises(RuntimeError, match=r"cannot skip.*does not fit"):
        pipe.run()


@pytest.mark.parametrize("first_wrong", [0, 2])
def test_a_wrong_argument_is_an_error_however_few_samples_it_fails_on(tmp_path, first_wrong):
    def graph(_, ids):
        return fn.random.coin_flip(probability=fn.cast(ids, dtype=types.FLOAT) + 1.5 - first_wrong)

    pipe = skipping(graph, data_set(tmp_path, 3, {}))
    with pytest.raises(ValueError, match="`probability` must be from 0 to 1"):
        pipe.run()
    assert not pipe.skipped()


@pytest.mark.parametrize("content", [None, b"junk"], ids=["missing", "damaged"])
def test_a_name_is_shown_as_text_and_listed_as_it_is(tmp_path, content):
    file = tmp_path / "\x1b[2J\n\x9b\u202eé.png"
    shown = re.escape(r"/\x1b[2J\x0a\x9b\u202eé.png")
    if content:
        file.write_bytes(content)
    files = [*data_set(tmp_path, 1, {}), file]

    def decoding(**options):
        return pipeline(fn.decoders.image(fn.readers.file(files=files)[0]), **options)

    pipe = decoding(on_error="skip")
    with pytest.warns(UserWarning, match=shown) as caught:
        pipe.run()
    assert str(caught[0].message).isprintable()
    assert pipe.skipped()[0].file == str(file)
    for options in {}, {"on_error": "skip", "max_skipped": 0}:
        with pytest.raises(RuntimeError, match=shown) as raised:
            decoding(**options).run()
        assert str(raised.value).isprintable()
