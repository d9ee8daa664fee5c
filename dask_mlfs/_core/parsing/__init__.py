"""Parsers from the bytes of whole lines to plain arrays."""


class BadLine(Exception):
    """What is wrong with a line of a block of text. The block's first line is 0."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause
