"""A data loading engine with DALI's interface: `import feedline as dali`."""

from feedline import distributed, fn, ops, pipeline, plugin, tensors, types
from feedline.pipeline import Pipeline, pipeline_def

# Scripts compare this with DALI's versions, so it leads with the one whose interface we follow.
__version__ = "1.53.0+feedline"

__all__ = [
    "Pipeline",
    "distributed",
    "fn",
    "ops",
    "pipeline",
    "pipeline_def",
    "plugin",
    "tensors",
    "types",
]
