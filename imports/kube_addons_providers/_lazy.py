"""Register a prebuilt provider package without running its ``__init__``, which imports every module."""

import importlib
import importlib.util
import pkgutil
import sys
from types import ModuleType


def register(package: str) -> None:
    """Make ``package`` importable module by module. It stays whole for the user's own imports."""
    if package in sys.modules:
        return
    spec = importlib.util.find_spec(package)
    if spec is None:
        extra = " with its [cdktn] extra" * package.startswith("cdktn")
        raise ModuleNotFoundError(f"No module named {package!r}; install cdktf-kube-addons{extra}.", name=package)
    module = importlib.util.module_from_spec(spec)

    def submodules() -> list[str]:
        return [found.name for found in pkgutil.iter_modules(module.__path__) if found.name[0] != "_"]

    def on_demand(name: str) -> ModuleType | list[str]:
        if name == "__all__":
            return submodules()
        if name not in submodules():
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return importlib.import_module(f"{package}.{name}")

    vars(module).update(__getattr__=on_demand, __dir__=submodules)
    sys.modules[package] = module
