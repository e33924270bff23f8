"""A data loading engine with DALI's interface: `import feedline as dali`."""

from feedline import (
    distributed,
    evaluate,
    fn,
    math,
    ops,
    pipeline,
    plugin,
    tensors,
    tfrecord,
    types,
)
from feedline._auditing.assertion import assert_audit_passes
from feedline._auditing.recording import record
from feedline.pipeline import Pipeline, pipeline_def

# Scripts compare this with DALI's versions, so it leads with the one whose interface we follow.
__version__ = "1.53.0+feedline"

__all__ = [
    "Pipeline",
    "assert_audit_passes",
    "distributed",
    "evaluate",
    "fn",
    "math",
    "ops",
    "pipeline",
    "pipeline_def",
    "plugin",
    "record",
    "tensors",
    "tfrecord",
    "types",
]
