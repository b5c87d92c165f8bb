# SPDX-License-Identifier: MIT
"""The types of arguments."""

from datetime import timedelta
from typing import Union

Data = Union[str, bytes, bytearray, memoryview]
"""A key or a value. A str stands for its UTF-8."""

TTL = Union[float, timedelta, None]
"""A time to live, in seconds if it is a number. None is for ever."""
