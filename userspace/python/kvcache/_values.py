# SPDX-License-Identifier: MIT
"""Python objects as values: an int in decimal, so that the kernel can add to it, or a pickle."""

import pickle
from typing import Any

# Fixed, so that programs on different versions of Python can share a cache.
_PROTOCOL = 5
_PICKLE_START = 0x80


def dumps(value: Any) -> bytes:
    if type(value) is int and value.bit_length() < 64:
        return b"%d" % value
    return pickle.dumps(value, _PROTOCOL)


def loads(data: bytes) -> Any:
    return pickle.loads(data) if data and data[0] == _PICKLE_START else int(data)
