"""Gives an epoch as many different files as it has images.

feedline is faster on a JPEG that it has seen. So a first epoch that wrapped around a small folder
would flatter it, and later epochs that went on through a large one would not be later epochs.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from feedline._tools.bench.contender.workload import Workload, list_images
from feedline._tools.bench.errors import BenchError

# About 550 MB of ImageNet.
_MOST_WITH_COPIES = 5000
_JPEG_START = b"\xff\xd8"


@contextmanager
def for_one_epoch(workload: Workload) -> Iterator[tuple[str, int]]:
    """A folder, and how many images it holds. Only a very long epoch wraps around it."""
    paths = [Path(path) for path, _ in list_images(workload.folder)]
    if len(paths) // workload.images_per_iteration == workload.iterations:
        yield workload.folder, len(paths)
        return
    wanted = workload.iterations * workload.images_per_iteration
    count = min(wanted, max(len(paths), _MOST_WITH_COPIES))
    with tempfile.TemporaryDirectory(prefix="feedline-") as scratch:
        for number in range(count):
            # Evenly spaced, so that every class has its share.
            original = paths[number * len(paths) // count]
            copy = Path(scratch, original.relative_to(workload.folder))
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                if copy.is_symlink():
                    content = _with_comment(original.read_bytes(), number)
                    copy.with_stem(f"{copy.stem} (copy {number})").write_bytes(content)
                else:
                    copy.symlink_to(original)
            except OSError as error:
                raise BenchError(
                    f"cannot copy {original} to {scratch} ({error.strerror}); if it is full, "
                    "lower --iterations or set TMPDIR"
                ) from error
        yield scratch, count


def _with_comment(image: bytes, number: int) -> bytes:
    """The same picture, and the same work to decode it. Other formats have no index to deceive."""
    if not image.startswith(_JPEG_START):
        return image
    comment_of_eight_bytes = b"\xff\xfe\x00\x0a"
    return _JPEG_START + comment_of_eight_bytes + b"%08d" % number + image[len(_JPEG_START) :]
