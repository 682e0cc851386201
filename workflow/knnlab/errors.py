"""The error that users see: one message with the cause and the fix, and no traceback."""


class KnnlabError(ValueError):
    """A fault in the config, the data or the stored results that the user can mend."""


def explain_error(error: KnnlabError | OSError | MemoryError) -> str:
    """The message for a fault that is the user's or the machine's, not knnlab's."""
    if isinstance(error, KnnlabError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer cores, rows, repeats or a smaller k."
    place = f"{error.filename}: " if error.filename else ""
    return (
        f"{place}{error.strerror or error}. Check that the disk has space and that the file "
        "is yours to use and not open in another program, then run again."
    )


# What the entry points report through `explain`. Anything else is a bug and keeps its traceback.
USER_ERRORS = (KnnlabError, OSError, MemoryError)
