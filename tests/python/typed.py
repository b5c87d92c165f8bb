# SPDX-License-Identifier: GPL-2.0-only
"""What mypy must accept and refuse in a program that uses the installed package."""

import kvcache

cache = kvcache.Cache()


@cache.memoize(60)
async def length(text: str) -> int:
    return len(text)


async def main() -> int:
    cache.set_many({"a": "text", "b": b"bytes"}, ttl=1.5)
    cache.set("k", 1)  # type: ignore[arg-type]
    cache.get("k").decode()  # type: ignore[union-attr]
    length.invalidate(1)  # type: ignore[arg-type]
    return await length("text")
