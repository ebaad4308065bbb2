"""The refusals that several readers give."""

from marginline.errors import InvalidInput, UnsupportedFormat


def unknown_format(what: str) -> UnsupportedFormat:
    return UnsupportedFormat(
        f"The file is {what}. Send delimited text such as CSV, xlsx, Parquet, LIBSVM text or JSON."
    )


def unreadable(format: str, reason: object, *, is_damaged: bool) -> InvalidInput:
    """`reason` is a library's own error, which may run to many lines."""
    fault = f"is damaged, or is not {format}" if is_damaged else "cannot be read"
    first_line = str(reason).partition("\n")[0][:200]
    return InvalidInput(f"The file {fault} ({first_line}). Save it again.")
