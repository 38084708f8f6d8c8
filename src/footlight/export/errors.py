"""What stops an export."""


class ExportError(Exception):
    def __init__(self, message: str, fix: str) -> None:
        super().__init__(f"error: {message}\n  fix: {fix}")


class OutputError(Exception):
    """The export would replace files that no export wrote."""
