def is_seekable(body: object) -> bool:
    """Whether it is a file that can be read again, for another attempt."""
    seekable = getattr(body, "seekable", None)
    return bool(seekable and seekable())
