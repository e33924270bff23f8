"""How a preview fails."""


class CannotPreview(Exception):
    """The batch cannot be drawn. The message names the cause and the option that settles it."""
