"""One file for each network. `--arch some-name` is the subclass of Network in some_name.py."""

import pkgutil
from importlib import import_module

from lipread.errors import ModelError
from lipread.training.network import Network


def names() -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))


def find(name: str) -> type[Network]:
    if name not in names():
        raise ModelError(f"no network is called {name!r}: choose from {', '.join(names())}")
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    classes = (each for each in vars(module).values() if isinstance(each, type))
    return next(c for c in classes if issubclass(c, Network) and c.__module__ == module.__name__)
