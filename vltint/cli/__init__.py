"""The command line. Its commands and options are public; its functions are not."""

__all__: list[str] = []
