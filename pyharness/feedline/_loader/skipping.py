"""`on_error="skip"`: which failures are a sample's own, and when there are too many."""

import errno

from feedline._engine.exceptions import warn
from feedline._engine.statistics import SkippedSample
from feedline._loader.jobs import Outcome

_MOST_WARNINGS = 10
#: Other numbers are failures of the storage or of the process. Decoders raise with none.
_ERRORS_OF_A_FILE = {
    None,
    *(errno.EACCES, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG),
    *(errno.ENOENT, errno.ENOTDIR, errno.EPERM),
}
_NEVER_A_SAMPLES = (ConnectionError, ImportError, MemoryError, NameError, TimeoutError)
#: Those of requests, urllib3, httpx, botocore and aiohttp descend from none of the above.
_WORDS_FOR_THE_NETWORK = ("Connect", "Timeout", "URLError")


def is_fault_of_sample(error: BaseException | None) -> bool:
    for _ in range(10):
        if error is None:
            break
        if isinstance(error, _NEVER_A_SAMPLES) or "can't allocate memory" in str(error):
            return False
        if isinstance(error, OSError) and error.errno not in _ERRORS_OF_A_FILE:
            return False
        name = type(error).__name__
        if name != "HTTPError" and any(word in name for word in _WORDS_FOR_THE_NETWORK):
            return False
        error = error.__cause__ or error.__context__
    return True


class SkipLog:
    def __init__(self, most: int, most_fraction: float) -> None:
        if most < 0 or not most_fraction >= 0:
            raise ValueError("`max_skipped` and `max_skipped_fraction` must not be negative")
        self._most, self._most_fraction = most, most_fraction
        self.samples: dict[str, SkippedSample] = {}
        self._read = self._failed = 0
        #: Of the latest batch.
        self.is_filler = False

    def review(self, outcome: Outcome, rows: int, size: int) -> None:
        """`size` is that of the data set, so that many good epochs cannot dilute a large loss."""
        self.is_filler = outcome.has_batch and len(outcome.skipped) == rows > 0
        self._read += rows
        self._failed += len(outcome.skipped)
        for sample in outcome.skipped:
            if sample.file not in self.samples:
                self.samples[sample.file] = sample
                if len(self.samples) <= _MOST_WARNINGS:
                    warn(f"skipped {sample.file!r} ({sample.reason!r}); skipped() lists them all")
        share = max(self._failed / max(self._read, 1), len(self.samples) / max(size, 1))
        if outcome.skipped and len(self.samples) > self._most and share > self._most_fraction:
            raise RuntimeError(
                f"too many samples have failed to go on skipping them: {len(self.samples)} "
                f"distinct ones in {self._read} read. Check the data, or raise `max_skipped` or "
                f"`max_skipped_fraction`. The latest is {tuple(outcome.skipped[-1])}"
            )
