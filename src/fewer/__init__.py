"""Find the few columns of a table that matter, with a score you can trust."""

from fewer.lazy import exports

__version__ = "0.1.0"

_MODULE_OF = {
    "InputError": "errors",
    "read_table": "tables",
}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
