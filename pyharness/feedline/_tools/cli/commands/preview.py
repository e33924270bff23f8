"""`feedline preview`: one batch of the user's pipeline or DataLoader, as a picture."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from feedline import _redirect
from feedline._engine import files
from feedline._engine.progress import progress_bar
from feedline._redirect.sitecustomize import in_this_interpreter
from feedline._tools.cli import inputs
from feedline._tools.cli.outputs import require_writable, writing
from feedline._tools.cli.targets import Keywords, PipelineTarget
from feedline._tools.common import targets
from feedline._tools.common.errors import CommandError
from feedline._tools.preview.batch import first_batch
from feedline._tools.preview.boxes import BoxFormat, BoxUnits
from feedline._tools.preview.images import Layout
from feedline._tools.preview.outputs import Choices, interpret
from feedline._tools.reports import printable


def _output(what: str) -> Any:
    return Option(metavar="OUTPUT", help=f"What holds {what}: a number from 0, or a key.")


def preview(
    target: PipelineTarget,
    arguments: Keywords = None,
    output: Annotated[Path, Option("--output", "-o", help="The PNG file.")] = Path("preview.png"),
    images: Annotated[str | None, _output("the images")] = None,
    boxes: Annotated[str | None, _output("the boxes")] = None,
    labels: Annotated[str | None, _output("a label for each box")] = None,
    no_boxes: Annotated[bool, Option("--no-boxes", help="Draw the images alone.")] = False,
    box_format: Annotated[BoxFormat | None, Option(help="What a box's numbers are.")] = None,
    box_units: Annotated[BoxUnits | None, Option(help="What they are measured in.")] = None,
    background: Annotated[
        int | None, Option(metavar="LABEL", help="Leave out these boxes: 0 after box_encoder.")
    ] = None,
    layout: Annotated[Layout | None, Option(help="For images that do not say.")] = None,
    bgr: Annotated[bool, Option("--bgr", help="The first channel is blue.")] = False,
) -> None:
    """Draw one batch of a pipeline or a DataLoader, with its labels.

    \b
    Example:
      feedline preview train.py:training folder=train -o batch.png
    """
    from feedline._tools.preview.sheet import as_png  # Here, so that other commands load no Pillow.

    choices = Choices(
        images, boxes, labels, no_boxes, box_format, box_units, background, layout, bgr
    )
    read = inputs.of_code([targets.Target.parse(target).path], arguments or [])
    require_writable([output], read, is_picture=True)
    _redirect.in_new_interpreters()
    in_this_interpreter()
    try:
        with progress_bar(animated=False) as progress:  # No thread, as the pipeline may fork.
            progress.add_task("Making a batch", total=None)
            batch = first_batch(targets.create_loader(target, arguments or []))
    except StopIteration:
        raise CommandError(f"{target} gave no batch; is its source empty?") from None
    except Exception as error:
        raise CommandError(targets.explain(target, error)) from error
    tiles, reading = interpret(batch, choices)
    with writing(output) as file:
        file.write(as_png(tiles))
    beside_the_picture = sys.stderr if files.is_stream(output) else sys.stdout
    print(printable(f"Wrote {output}: {reading}."), file=beside_the_picture)
