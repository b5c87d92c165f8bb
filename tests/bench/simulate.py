# SPDX-License-Identifier: GPL-2.0-only
"""Published policies, simulated on objects of one size. Each returns its hits."""

import random
from collections import Counter, OrderedDict
from collections.abc import Callable

Queue = OrderedDict[int, int]


def oldest(queue: Queue) -> int:
    return queue.popitem(last=False)[0]


def exact_lru(requests: list[int], capacity: int) -> int:
    cache: Queue = OrderedDict()
    hits = 0
    for key in requests:
        hits += cache.pop(key, 0)
        cache[key] = 1
        if len(cache) > capacity:
            oldest(cache)
    return hits


def sampled(requests: list[int], capacity: int, rng: random.Random,
            worth: Callable[[int | None, int], int]) -> int:
    """Redis's way: 5 samples feed a pool of 16, whose least worthy key goes."""
    cache: dict[int, int] = {}
    slots: list[int] = []
    pool: list[tuple[int, int]] = []  # a key's worth when it was sampled, and its slot
    hits = 0
    for time, key in enumerate(requests):
        if key in cache:
            hits += 1
        elif len(slots) < capacity:
            slots.append(key)
        else:
            drawn = dict.fromkeys(rng.choices(range(capacity), k=5))
            pool = [entry for entry in pool if entry[1] not in drawn]
            pool = sorted([(cache[slots[slot]], slot) for slot in drawn] + pool,
                          key=lambda entry: entry[0])[:16]
            _, slot = pool.pop(0)
            del cache[slots[slot]]
            slots[slot] = key
        cache[key] = worth(cache.get(key), time)
    return hits


def sampled_lru(requests: list[int], capacity: int) -> int:
    return sampled(requests, capacity, random.Random(0), lambda _, time: time)


def sampled_lfu(requests: list[int], capacity: int) -> int:
    rng = random.Random(0)

    def counter(old: int | None, _: int) -> int:
        return 5 if old is None else min(255, old + (rng.random() < 1 / ((old - 5) * 10 + 1)))

    return sampled(requests, capacity, rng, counter)


def s3fifo(requests: list[int], capacity: int) -> int:
    small: Queue = OrderedDict()
    main: Queue = OrderedDict()
    ghosts: Queue = OrderedDict()
    hits = 0

    def evict_or_move() -> None:
        if len(small) > capacity // 10 or not main:
            key, uses = small.popitem(last=False)
            (main if uses > 1 else ghosts)[key] = 0
            if len(ghosts) > capacity * 9 // 10:
                oldest(ghosts)
        else:
            key, uses = main.popitem(last=False)
            if uses:
                main[key] = uses - 1

    for key in requests:
        queue = small if key in small else main
        if key in queue:
            hits += 1
            queue[key] = min(3, queue[key] + 1)
            continue
        queue = small if ghosts.pop(key, None) is None else main
        while len(small) + len(main) >= capacity:
            evict_or_move()
        queue[key] = 0
    return hits


def arc(requests: list[int], capacity: int) -> int:
    once: Queue = OrderedDict()
    often: Queue = OrderedDict()
    once_ghosts: Queue = OrderedDict()
    often_ghosts: Queue = OrderedDict()
    goal, hits = 0.0, 0  # the size that `once` should have

    def make_room(for_often_ghost: bool) -> None:
        if len(once) + len(often) < capacity:
            return
        if once and (len(once) > goal or not often or for_often_ghost and len(once) == goal):
            once_ghosts[oldest(once)] = 1
        else:
            often_ghosts[oldest(often)] = 1

    for key in requests:
        if once.pop(key, 0) or often.pop(key, 0):
            hits += 1
        elif key in once_ghosts:
            goal = min(capacity, goal + max(1, len(often_ghosts) / len(once_ghosts)))
            del once_ghosts[key]
            make_room(False)
        elif key in often_ghosts:
            goal = max(0, goal - max(1, len(once_ghosts) / len(often_ghosts)))
            del often_ghosts[key]
            make_room(True)
        else:
            if len(once) + len(once_ghosts) >= capacity:
                oldest(once_ghosts or once)
            elif len(once) + len(often) + len(once_ghosts) + len(often_ghosts) >= 2 * capacity:
                oldest(often_ghosts)
            make_room(False)
            once[key] = 1
            continue
        often[key] = 1
    return hits


def wtinylfu(requests: list[int], capacity: int) -> int:
    """A window of 1% before a segmented LRU, with exact counts in place of a sketch."""
    window: Queue = OrderedDict()
    probation: Queue = OrderedDict()
    protected: Queue = OrderedDict()
    window_size = max(1, capacity // 100)
    main_size = capacity - window_size
    counts: Counter[int] = Counter()
    hits = 0

    def admit(candidate: int) -> None:
        probation[candidate] = 1
        if len(probation) + len(protected) > main_size:
            victim = next(iter(probation))
            del probation[victim if counts[candidate] > counts[victim] else candidate]

    for time, key in enumerate(requests, 1):
        counts[key] = min(15, counts[key] + 1)
        if time % (10 * capacity) == 0:
            counts = Counter({each: count // 2 for each, count in counts.items() if count > 1})
        if probation.pop(key, 0) or protected.pop(key, 0):
            hits += 1
            protected[key] = 1
            if len(protected) > main_size * 4 // 5:
                probation[oldest(protected)] = 1
        else:
            hits += window.pop(key, 0)
            window[key] = 1
            if len(window) > window_size:
                admit(oldest(window))
    return hits


POLICIES = {policy.__name__: policy
            for policy in (exact_lru, sampled_lru, sampled_lfu, s3fifo, arc, wtinylfu)}
