"""Systems: all that can be a row of a table, from a trained variant to a class of your own."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
