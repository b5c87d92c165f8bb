# SPDX-License-Identifier: MIT
"""One cache in the Linux kernel for all the processes of a host.

The back ends for frameworks are in kvcache.django, kvcache.flask and kvcache.limits.
"""

from ._cache import Cache
from ._compute import OwnKeyError
from ._kvcache import WrongTypeError
from ._memoize import Memoized
from ._types import TTL, Data

__all__ = ["TTL", "Cache", "Data", "Memoized", "OwnKeyError", "WrongTypeError"]
__version__ = "1.0.0"
