import enum
from collections.abc import Iterator as _Iterator
from typing import Any

from numpy.typing import NDArray

class DALIDataType(enum.IntEnum):
    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11

class DALIImageType(enum.IntEnum):
    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4

class DALIInterpType(enum.IntEnum):
    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5

class LastBatchPolicy(enum.Enum):
    FILL = 0
    DROP = 1
    PARTIAL = 2

def dtype_name(dtype: DALIDataType) -> str: ...

class TensorCPU:
    def __init__(self, data: object, layout: str = "") -> None: ...
    def shape(self) -> list[int]: ...
    def layout(self) -> str: ...
    @property
    def dtype(self) -> DALIDataType: ...
    def as_cpu(self) -> TensorCPU: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class TensorListCPU:
    def __init__(self, data: object, layout: str = "") -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> TensorCPU: ...
    def __iter__(self) -> _Iterator[TensorCPU]: ...
    def at(self, index: int) -> NDArray[Any]: ...
    def shape(self) -> list[tuple[int, ...]]: ...
    def layout(self) -> str: ...
    @property
    def dtype(self) -> DALIDataType: ...
    def is_dense_tensor(self) -> bool: ...
    def as_cpu(self) -> TensorListCPU: ...
    def as_tensor(self) -> TensorCPU: ...
    def as_array(self) -> NDArray[Any]: ...

class Node:
    name: str
    on_gpu: bool
    def gpu(self) -> Node: ...
    def cpu(self) -> Node: ...

class ArgumentSchema:
    name: str
    type: str
    doc: str
    default: object
    required: bool
    per_sample: bool
    alias: str

class Schema:
    name: str
    doc: str
    aliases: list[str]
    arguments: list[ArgumentSchema]
    hints: list[str]
    random: bool

def schemas() -> list[Schema]: ...
def find_schema(name: str) -> Schema: ...
def call(name: str, inputs: list[Node], arguments: dict[str, object]) -> list[Node]: ...

class SampleInfo:
    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int
    def __init__(
        self, idx_in_epoch: int, idx_in_batch: int, iteration: int, epoch_idx: int
    ) -> None: ...

class BatchInfo:
    iteration: int
    epoch_idx: int
    def __init__(self, iteration: int, epoch_idx: int) -> None: ...

class SampleSpec:
    def __init__(self, layout: str, dtype: DALIDataType | None, ndim: int | None) -> None: ...

def external_source(
    source: object,
    *,
    name: str,
    num_outputs: int,
    parallel: bool,
    prefetch_queue_depth: int,
    drop_last: bool,
    blocking: bool,
    on_gpu: bool,
    outputs: list[SampleSpec],
) -> list[Node]: ...
def serve_sources(socket: int, find: object) -> None: ...

class Pipeline:
    def __init__(
        self,
        nodes: list[Node],
        *,
        batch_size: int,
        num_threads: int,
        seed: int,
        prefetch_queue_depth: int,
        num_workers: int,
        fuse: bool,
        outputs: list[SampleSpec],
        launcher: object,
        before_batch: object,
    ) -> None: ...
    def start_workers(self) -> None: ...
    def build(self) -> None: ...
    def run(self) -> list[TensorListCPU] | None: ...
    def reset(self) -> None: ...
    def feed_input(self, name: str, batch: object, layout: str) -> None: ...
    def reader_names(self) -> list[str]: ...
    def reader(self, name: str) -> dict[str, int]: ...
    def seed(self) -> int: ...
    def worker_pids(self) -> list[int]: ...
    def stop_workers(self) -> None: ...

class StepPart:
    outputs: list[TensorCPU]
    pad: int

class Iterator:
    def __init__(
        self,
        pipelines: list[Pipeline],
        *,
        size: int,
        reader_name: str,
        policy: LastBatchPolicy,
        last_batch_padded: bool,
        auto_reset: bool,
        trim: bool,
        prepare_first_batch: bool,
    ) -> None: ...
    def next(self) -> list[StepPart] | None: ...
    def reset(self) -> None: ...
    def steps(self) -> int: ...
    def size(self) -> int: ...
