"""Honest intervals and tests for success counts that come in blocks."""

# Public names are listed in __init__.pyi and load on first use, which keeps `import binomix`
# and `binomix --help` from paying for SciPy.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
