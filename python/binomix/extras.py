"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which extra provides it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this feature needs {module.partition('.')[0]}: "
            f'install it with pip install "binomix[{extra}]"',
            name=module,
        ) from error
