# SPDX-License-Identifier: GPL-2.0-only
"""Cache.aget_or_compute()."""

import asyncio
import gc
import os
from unittest import mock

from kvcache import OwnKeyError
from support import LONG_LEASE, CacheTest, descriptors, in_thread, never, wait_queues, wait_until

QUEUE_WAITS_MAX = 16384


async def ours():
    await asyncio.sleep(0)
    return "ours"


class Asyncio(CacheTest):
    async def start(self, count, compute=never):
        """Return tasks that have each asked for the key."""
        tasks = [asyncio.create_task(self.cache.aget_or_compute("k", compute, lease=LONG_LEASE))
                 for _ in range(count)]
        await asyncio.sleep(0)
        return tasks

    def test_one_task_computes_for_all(self):
        async def compute():
            self.cache.incr("computed")
            return await ours()

        async def main():
            return await asyncio.gather(*await self.start(50, compute))

        self.assertEqual(asyncio.run(main()), [b"ours"] * 50)
        self.assertEqual(self.cache.get("computed"), b"1")

    def test_the_loop_runs_while_its_tasks_wait_in_one_queue(self):
        async def main():
            tasks = await self.start(20)
            self.assertEqual(wait_queues(), 1)
            self.let_go()
            self.assertEqual(await asyncio.gather(*tasks), [b"theirs"] * 20)
            self.assertEqual(wait_queues(), 0)

        self.hold_key("k")
        asyncio.run(main())

    def test_loops_in_several_threads(self):
        self.hold_key("k")
        futures = [in_thread(asyncio.run, self.cache.aget_or_compute("k", never)) for _ in "123"]
        wait_until(lambda: wait_queues() == 3)
        self.let_go()
        self.assertEqual([future.result() for future in futures], [b"theirs"] * 3)

    def test_a_task_takes_over_from_a_killed_holder(self):
        async def main():
            tasks = await self.start(3, ours)
            self.kill(holder)
            return await asyncio.gather(*tasks)

        holder = self.hold_key("k")
        self.assertEqual(asyncio.run(main()), [b"ours"] * 3)

    def test_cancelling_a_holder_and_the_next_in_line_strands_nobody(self):
        async def main():
            holder, = await self.start(1, asyncio.Event().wait)
            first, second = await self.start(2, ours)
            holder.cancel()
            await asyncio.sleep(0)
            first.cancel()
            return await second, holder.cancelled(), first.cancelled()

        self.assertEqual(asyncio.run(main()), (b"ours", True, True))

    def test_a_timeout_leaves_no_queue(self):
        async def main():
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(self.cache.aget_or_compute("k", never), 0.05)
            self.assertEqual(wait_queues(), 0)

        self.hold_key("k")
        asyncio.run(main())

    def test_a_task_that_finds_the_queue_full_still_waits(self):
        async def main():
            first, = await self.start(1)
            queue = next(int(name) for name in os.listdir("/proc/self/fd")
                         if "anon_inode:[kvcache" in os.path.realpath(f"/proc/self/fd/{name}"))
            filler = self.cache._claim("k", None, 1)
            for wait_id in range(QUEUE_WAITS_MAX):
                filler.ask(queue, 1000 + wait_id)
            self.assertFalse(filler.is_queued)
            late, = await self.start(1)
            self.let_go()
            return await first, await late

        self.hold_key("k")
        self.assertEqual(asyncio.run(main()), (b"theirs", b"theirs"))

    def test_asking_for_its_own_key_is_an_error(self):
        def compute():
            return asyncio.create_task(self.cache.aget_or_compute("k", never))

        self.assertRaises(OwnKeyError, asyncio.run, self.cache.aget_or_compute("k", compute))

    def test_abandoned_tasks_give_up_their_lease_and_queue(self):
        before = descriptors()
        loop = asyncio.new_event_loop()
        loop.set_exception_handler(lambda *_: None)
        loop.run_until_complete(self.start(3, lambda: asyncio.Event().wait()))
        self.assertEqual(wait_queues(), 1)
        with mock.patch("sys.unraisablehook") as complaint:
            loop.close()
            del loop
            gc.collect()
        complaint.assert_not_called()
        self.assertEqual(descriptors(), before)
        self.assertEqual(self.cache.get_or_compute("k", lambda: "v"), b"v")

    def test_a_child_leaves_its_parents_waits_alone(self):
        def child(tasks):
            for task in tasks:
                task.get_coro().close()
            self.assertEqual(wait_queues(), 0)
            self.let_go()
            self.assertEqual(asyncio.run(self.cache.aget_or_compute("k", never)), b"theirs")

        async def main():
            tasks = await self.start(2)
            self.join(self.fork(child, tasks))
            return await asyncio.gather(*tasks)

        self.hold_key("k")
        self.assertEqual(asyncio.run(main()), [b"theirs"] * 2)
