"""The error for a file that cannot be read, and the one that a parser raises on the way to it."""


class ReadError(ValueError):
    """A file is malformed, is cut short, or does not fit the options that it was read with.

    Attributes
    ----------
    file : str
    line : int or None
        Counted from 1, or None if the fault is not on one line.
    cause : str
    """

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file = file
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}"


class BadLine(Exception):
    """What is wrong with a line of a block of text. The block's first line is 0."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause
