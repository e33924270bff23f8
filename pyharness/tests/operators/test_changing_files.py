import os
from pathlib import Path

import pytest
from PIL import Image
from pipelines import flat, pipeline

from feedline import fn


def replace_with_folder(path):
    path.unlink()
    path.mkdir()


def replace_with_pipe(path):
    path.unlink()
    os.mkfifo(path)


def images(folder, **options):
    """Eight files of one pixel, whose shade is their id. The pipeline has delivered the first."""
    files = [folder / f"{shade}.png" for shade in range(8)]
    for shade, file in enumerate(files):
        Image.new("RGB", (1, 1), (shade,) * 3).save(file)
    data, _ = fn.readers.file(files=files)
    pipe = pipeline(fn.decoders.image(data), batch_size=1, **options)
    assert shades(pipe, 1) == [0]
    return files, pipe


def shades(pipe, steps):
    return [flat(pipe.run()[0])[0] for _ in range(steps)]


damages = pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 40),
        replace_with_folder,
        replace_with_pipe,
    ],
    ids=["vanishes", "emptied", "shrinks", "folder", "pipe"],
)


@damages
def test_a_file_damaged_mid_run_is_named_and_can_be_put_back(tmp_path, damage):
    files, pipe = images(tmp_path)
    content = files[5].read_bytes()
    damage(files[5])
    assert shades(pipe, 4) == [1, 2, 3, 4]
    with pytest.raises(RuntimeError, match=r"5\.png"):
        pipe.run()
    files[5].rmdir() if files[5].is_dir() else files[5].unlink(missing_ok=True)
    files[5].write_bytes(content)
    assert shades(pipe, 3) == [5, 6, 7]


@damages
@pytest.mark.filterwarnings("ignore:skipped ")
def test_a_file_damaged_mid_run_can_be_skipped(tmp_path, damage):
    files, pipe = images(tmp_path, on_error="skip")
    damage(files[5])
    seen = shades(pipe, 7)
    assert (seen[:4], seen[5:]) == ([1, 2, 3, 4], [6, 7])
    assert [name for name, _ in pipe.skipped()] == [str(files[5])]


def test_a_file_replaced_mid_run_is_read_as_it_now_is(tmp_path):
    files, pipe = images(tmp_path)
    Image.new("RGB", (50, 50), (99,) * 3).save(tmp_path / "new.png")
    (tmp_path / "new.png").replace(files[5])
    assert shades(pipe, 7) == [1, 2, 3, 4, 99, 6, 7]
