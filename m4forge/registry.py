"""Finds plug-ins by name: our own by importing a package, others' through entry points."""

import pkgutil
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar

from m4forge.errors import InputError, suggest

Plugin = TypeVar("Plugin")
Registered = TypeVar("Registered")


class Registry(Generic[Plugin]):
    def __init__(self, noun: str, entry_point_group: str, *packages: str) -> None:
        self._noun = noun
        self._packages = packages
        self._entry_point_group = entry_point_group
        self._plugins: dict[str, Plugin] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def add(plugin: Any) -> Any:
            if self._plugins.setdefault(name, plugin) is not plugin:
                raise ValueError(f"Two {self._noun}s are registered as '{name}'.")
            return plugin

        return add

    def get(self, name: str) -> Plugin:
        if name not in self._loaded:
            raise InputError(f"Unknown {self._noun} '{name}'. {suggest(name, self._loaded)}")
        return self._loaded[name]

    def all(self) -> dict[str, Plugin]:
        return dict(sorted(self._loaded.items()))

    @cached_property
    def _loaded(self) -> dict[str, Plugin]:
        for package in self._packages:
            for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
                import_module(module.name)
        for entry in entry_points(group=self._entry_point_group):
            self.register(entry.name)(entry.load())
        return self._plugins
