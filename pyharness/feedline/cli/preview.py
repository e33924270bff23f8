"""`feedline preview`: one batch of the user's pipeline, as a picture."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from feedline import _redirect, _targets
from feedline._preview.boxes import BoxFormat, BoxUnits
from feedline._preview.errors import CannotPreview
from feedline._preview.images import Layout
from feedline._preview.outputs import Choices, interpret
from feedline._redirect.sitecustomize import in_this_interpreter
from feedline._reports import printable
from feedline.cli.errors import CommandError


def _index(what: str) -> Any:
    return Option(metavar="N", min=0, help=f"The output that holds {what}, counted from 0.")


def preview(
    target: Annotated[
        str,
        Argument(metavar="FILE.py:PIPELINE", help="A function or class that makes a pipeline."),
    ],
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[NAME=VALUE]...", help="Its arguments: Python literals, or else text."),
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The PNG file.")] = Path("preview.png"),
    images: Annotated[int | None, _index("the images")] = None,
    boxes: Annotated[int | None, _index("the boxes")] = None,
    labels: Annotated[int | None, _index("a label for each box")] = None,
    no_boxes: Annotated[bool, Option("--no-boxes", help="Draw the images alone.")] = False,
    box_format: Annotated[BoxFormat | None, Option(help="What a box's numbers are.")] = None,
    box_units: Annotated[BoxUnits | None, Option(help="What they are measured in.")] = None,
    background: Annotated[
        int | None, Option(metavar="LABEL", help="Leave out these boxes: 0 after box_encoder.")
    ] = None,
    layout: Annotated[Layout | None, Option(help="For images that do not say.")] = None,
    bgr: Annotated[bool, Option("--bgr", help="The first channel is blue.")] = False,
) -> None:
    """Draw one batch of a pipeline as a contact sheet, with its boxes and labels."""
    from feedline._preview.sheet import draw  # Here, so that other commands do not load Pillow.

    choices = Choices(
        images, boxes, labels, no_boxes, box_format, box_units, background, layout, bgr
    )
    _redirect.in_new_interpreters()
    in_this_interpreter()
    try:
        pipeline = _targets.create(target, arguments or [])
        batch = [output.as_cpu() for output in pipeline.run()]
    except _targets.BadTarget as error:
        raise CommandError(printable(str(error))) from error
    except StopIteration:
        raise CommandError(printable(f"{target} gave no batch; is its source empty?")) from None
    except Exception as error:
        raise CommandError(printable(f"{target} raised {type(error).__name__}: {error}")) from error
    try:
        tiles, reading = interpret(batch, choices)
        draw(tiles).save(output, "PNG")
    except CannotPreview as error:
        raise CommandError(str(error)) from error
    except OSError as error:
        raise CommandError(printable(f"cannot write {output}: {error.strerror}")) from error
    print(printable(f"Wrote {output}: {reading}."))
