# SPDX-License-Identifier: MIT
"""The keys of memoized calls: the same in every process, and different for different calls.

Neither pickle nor repr() would do. A pickle depends on which objects are identical and on the
order of a set, and a repr() may hold an address or leave state out. So arguments are described by
type and content, and a type that is not known here is refused.
"""

import dataclasses
import datetime
import inspect
import marshal
import os
import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from hashlib import sha256
from pathlib import PosixPath, PurePosixPath
from types import FunctionType
from typing import Any
from urllib.parse import quote
from uuid import UUID

# The repr() of each of these names its type and all of its content.
_SCALARS = {type(None), bool, int, float, complex, str, bytes, bytearray, range, Decimal, UUID,
            Fraction, datetime.date, datetime.timedelta, PosixPath, PurePosixPath}


def describe(value: Any) -> str:
    kind = type(value)
    if kind in _SCALARS:
        # Unlike repr(), ascii() does not depend on the version of Unicode.
        return ascii(value)
    if kind in (tuple, list):
        return _join(kind, map(describe, value))
    if kind in (dict, OrderedDict, Counter):
        return _join(kind, map(describe, value.items()))
    if kind is defaultdict:
        return _join(kind, map(describe, (value.default_factory, *value.items())))
    if kind in (set, frozenset):
        return _join(kind, sorted(map(describe, value)))
    # A time zone of a class that has no repr() of its own shows as an address.
    if kind in (datetime.datetime, datetime.time) and " at 0x" not in repr(value):
        return ascii(value)
    if isinstance(value, type) and _owns_its_name(value):
        return _join(type, [_join(value, [])])
    # Classes that are made in a function can share a name.
    if "<locals>" not in kind.__qualname__:
        if isinstance(value, Enum):
            return _join(kind, [describe(value.name or value.value)])
        if isinstance(value, str) and not _has_attributes(value):
            return _join(kind, [ascii(str.__str__(value))])
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return _join(kind, map(describe, zip(kind._fields, value)))
        if "__dataclass_fields__" in vars(kind):
            return _join(kind, (describe((field.name, getattr(value, field.name)))
                                for field in dataclasses.fields(value)))
    raise TypeError(f"a {kind.__qualname__} cannot be part of a cache key: "
                    "give memoize() a key= function that returns what identifies it")


def _owns_its_name(kind: type) -> bool:
    """A factory can make any number of classes of one name. The module holds at most one."""
    found: object = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is kind


def _has_attributes(value: object) -> bool:
    return bool(getattr(value, "__dict__", None)
                or any(vars(base).get("__slots__") for base in type(value).__mro__))


def _join(kind: type, parts: Iterable[str]) -> str:
    return f"{kind.__module__}.{kind.__qualname__}({','.join(parts)})"


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _name_of(function: Callable[..., Any]) -> str:
    """Two programs on a host may both have app.load(), so the name also depends on the file.

    It depends on the text too, since results outlive the program and an edit makes them wrong.
    """
    if (not isinstance(function, FunctionType) or function.__name__ == "<lambda>"
            or set(function.__code__.co_freevars) - {"__class__"}):
        raise TypeError("a lambda, closure, wrapper or bound method cannot be told from others "
                        "that its code makes: give memoize() a name=")
    code = function.__code__
    file = None if code.co_filename.startswith("<") else os.path.realpath(code.co_filename)
    try:
        text: str | bytes = inspect.getsource(function)
    except (OSError, TypeError):
        text = marshal.dumps(code, 2)
    place = _digest(describe((file, code.co_firstlineno, text)))
    return f"{quote(function.__qualname__)}@{place[:32]}"


class CallKeys:
    """Makes the keys of one function. They all start with prefix, and no other function's do."""

    def __init__(self, function: Callable[..., Any], name: str | None,
                 key: Callable[..., Any] | None) -> None:
        self.prefix = f"memoize:{_name_of(function) if name is None else quote(name)}:"
        self._key = key
        if key is None:
            self._signature = inspect.signature(function, follow_wrapped=False)
            parameters = self._signature.parameters.values()
            is_plain = all(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
            self._plain_count = len(parameters) if is_plain else None

    def of(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        identity = self._key(*args, **kwargs) if self._key else self._in_order(args, kwargs)
        return self.prefix + _digest(describe(identity))

    def _in_order(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """Return a value for each parameter, so that f(1) and f(x=1) are the same call."""
        if not kwargs and len(args) == self._plain_count:
            return args
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return tuple(bound.arguments.values())
