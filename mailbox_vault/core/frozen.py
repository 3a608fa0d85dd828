"""Frozen dataclasses that import `dataclasses` only once they are used as more than a record.

That import takes as long as starting Python, and a command only makes its results and reads them.
Comparing, hashing, `repr`, `fields`, `replace` and the rest are the real dataclass's own.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")

# What is taken over from a real dataclass, when any of it is first asked for.
_BORROWED = (
    "__dataclass_fields__",
    "__dataclass_params__",
    "__eq__",
    "__hash__",
    "__repr__",
    "__replace__",
)


@dataclass_transform(frozen_default=True)
def frozen(*, kw_only: bool = False) -> Callable[[type[T]], type[T]]:
    """Stand in for `@dataclass(frozen=True)` on a class with no inherited fields.

    Its defaults must be plain values. `vars()` of an instance holds its fields, in order.
    """
    return lambda cls: _prepare(cls, kw_only)


def _prepare(cls: type[T], kw_only: bool) -> type[T]:
    names = tuple(cls.__annotations__)
    positional_names = () if kw_only else names
    defaults = {name: vars(cls)[name] for name in names if name in vars(cls)}

    def become_dataclass() -> Any:
        """Have `dataclasses` make a twin of the class, take over its methods, and return it."""
        import dataclasses

        body = {**defaults, "__annotations__": cls.__annotations__, "__module__": cls.__module__}
        twin = type(cls.__name__, (), body)
        dataclasses.dataclass(frozen=True, kw_only=kw_only)(twin)
        generated = {"__replace__": dataclasses.replace, **vars(twin)}
        for name in (*_BORROWED, "__init__"):
            setattr(cls, name, generated[name])
        return twin

    def initialize(self: Any, /, *positional: object, **named: object) -> None:
        given = dict(zip(positional_names, positional, strict=False), **named)
        values = defaults | given
        if len(given) != len(positional) + len(named) or values.keys() != set(names):
            twin = become_dataclass()
            twin(*positional, **named)  # raises the usual TypeError
        vars(self).update({name: values[name] for name in names})

    # As with a dataclass, an instance of a subclass may change attributes that are not fields.
    def set_attribute(self: Any, name: str, value: object) -> None:
        if type(self) is cls or name in names:
            _refuse(f"cannot assign to field {name!r}")
        object.__setattr__(self, name, value)

    def delete_attribute(self: Any, name: str) -> None:
        if type(self) is cls or name in names:
            _refuse(f"cannot delete field {name!r}")
        object.__delattr__(self, name)

    members = {
        "__init__": initialize,
        "__setattr__": set_attribute,
        "__delattr__": delete_attribute,
        "__match_args__": positional_names,
    }
    for name, member in members.items():
        setattr(cls, name, member)
    for name in _BORROWED:
        setattr(cls, name, _OnFirstUse(cls, name, become_dataclass))
    return cls


def _refuse(message: str) -> NoReturn:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(message)


class _OnFirstUse:
    """A placeholder for a member of a dataclass. Reading it puts the real members in place."""

    def __init__(self, cls: type, name: str, become_dataclass: Callable[[], object]) -> None:
        self._cls = cls
        self._name = name
        self._become_dataclass = become_dataclass

    def __get__(self, instance: object, owner: type) -> object:
        self._become_dataclass()
        member = vars(self._cls)[self._name]
        if hasattr(member, "__get__"):  # a method, which has to be bound
            return member.__get__(instance, owner)
        return member
