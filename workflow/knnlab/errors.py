"""The errors that users see: one message with the cause and the fix, and no traceback."""


class KnnlabError(ValueError):
    """An error in the config, the data or the stored results that the user can mend.

    Its message gives the cause and the fix.

    Examples
    --------
    >>> import knnlab
    >>> try:
    ...     knnlab.run(model={"wieghts": "uniform"})
    ... except knnlab.KnnlabError as error:
    ...     print("Did you mean model.weights?" in str(error))
    True
    """


# What the entry points report through `explain_error`. Anything else is a bug, and keeps its
# traceback.
USER_ERRORS = (KnnlabError, OSError, MemoryError)


def explain_error(error: KnnlabError | OSError | MemoryError) -> str:
    """Return the message for an error that is the user's or the machine's, and not knnlab's."""
    if isinstance(error, KnnlabError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer cores, rows, repeats or a smaller k."
    cause = str(error.strerror or error)
    if error.filename:
        cause = f"{error.filename}: {cause}"
    return (
        f"{cause}. Check that the disk has space and that the file "
        "is yours to use and not open in another program, then run again."
    )
