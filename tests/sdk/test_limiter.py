"""The Python `Limiter` by itself: options, permits, threads, loops, signals and forks."""

import asyncio
import gc
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from unittest import mock

from quotapace import Limiter, Rejected

PATIENCE = 30


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def load(limiter):
    status = limiter.status()
    return status.queued, status.in_flight


def call(limiter, **ask):
    with limiter.acquire(**ask):
        return time.monotonic()


async def call_async(limiter, **ask):
    async with limiter.acquire(**ask):
        return time.monotonic()


def paused(seconds):
    limiter = Limiter("api")
    with limiter.acquire() as permit:
        permit.report("throttled", seconds)
    return limiter


class Options(unittest.TestCase):
    def test_options_are_those_of_a_settings_file(self):
        limiter = Limiter(
            "api",
            controller="aimd",
            limits=["2 in flight"],
            initial_units_per_minute=1000,
            max_units_per_minute=float("inf"),
            max_pause=timedelta(seconds=7),
            max_wait=None,
            aimd={"decrease_factor": 0.5},
        )
        with self.assertLogs("quotapace", "INFO") as log, limiter.acquire() as permit:
            permit.report("throttled", retry_after=60)
        self.assertIn('INFO:quotapace:limiter "api": rate cut from 1000 to 500', log.output[0])
        self.assertIn("paused for 7.0s", log.output[1])
        self.assertRegex(log.output[2], "^WARNING.*MaxPause")
        cap, pace = limiter.status().limits
        self.assertEqual(
            (cap.source, cap.counts, cap.amount, pace.amount), ("set", "in flight", 2, 500)
        )
        self.assertIn("2 in flight (set)", str(limiter.status()))

    def test_bad_input_names_its_cause(self):
        for attempt, message in [
            (lambda: Limiter(" "), "name"),
            (lambda: Limiter("api", max_wiat=1), "did you mean MaxWait"),
            (lambda: Limiter("api", limits="fast"), "500 requests/min"),
            (lambda: Limiter("api", reserve=float("nan")), "Reserve"),
            (lambda: call(Limiter("api"), cost=-1), "the cost is -1"),
            (lambda: call(Limiter("api"), priority="high"), "normal or interactive"),
            (lambda: call(Limiter("api"), max_wait=-1), "max_wait is -1"),
        ]:
            self.assertRaisesRegex(ValueError, message, attempt)
        self.assertRaisesRegex(RuntimeError, "inside its block", Limiter("api").acquire().settle, 1)

    def test_a_settings_file_is_read_with_the_environment_on_top(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "appsettings.json")
        section = '{"Limits": "3 in flight", "Brust": 1, /* as .NET allows */}'
        text = '{"AdaptiveRateLimiting": {"Limiters": {"Search": ' + section + "}}}"
        variable = {"AdaptiveRateLimiting__Limiters__search__InitialUnitsPerMinute": "90"}
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            path.write_text(text, encoding)
            with mock.patch.dict(os.environ, variable), self.assertLogs("quotapace") as log:
                limiter = Limiter.from_file(path)
            amounts = [limit.amount for limit in limiter.status().limits]
            self.assertEqual((limiter.name, amounts), ("Search", [3, 90]))
            self.assertIn("did you mean Burst", log.output[0])
        path.write_text("{")
        self.assertRaisesRegex(ValueError, "cannot use .*appsettings.json", Limiter.from_file, path)


class Permits(unittest.TestCase):
    def test_a_rejection_says_why_and_when_and_can_be_pickled(self):
        with self.assertRaises(Rejected) as caught:
            call(paused(30), max_wait=2)
        rejected = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(rejected.reason, "paused")
        self.assertTrue(20 < rejected.retry_after < 32)
        self.assertRegex(str(rejected), '^the limiter "api" rejected')

    def test_a_call_leaves_the_queue_after_its_max_wait(self):
        limiter = Limiter("api", limits="1 in flight")
        with limiter.acquire():
            self.assertRaisesRegex(Rejected, "waited for 50ms", call, limiter, max_wait=0.05)
            self.assertEqual(load(limiter), (0, 1))

    def test_a_block_counts_as_accepted_unless_it_raises(self):
        limiter = Limiter("api", controller="aimd", burst=0.1, aimd={"increase_interval": 0})
        for _ in range(3):
            with self.assertRaises(KeyError), limiter.acquire():
                raise KeyError
        self.assertEqual((limiter.status().limits[0].amount, load(limiter)), (600, (0, 0)))
        for _ in range(3):
            call(limiter)
        self.assertGreater(limiter.status().limits[0].amount, 600)

    def test_a_permit_is_settled_and_reads_a_response(self):
        limiter = Limiter("api", limits="100 units/min")
        with limiter.acquire(80) as permit:
            permit.settle(9.5)
            permit.report_response(429, {"Retry-After": 20})
        status = limiter.status()
        self.assertEqual(status.limits[0].used, 10)
        self.assertGreater(status.paused_for, 10)

    def test_resume_wakes_a_sleeping_thread(self):
        limiter = paused(600)
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(call, limiter)
            until(lambda: load(limiter) == (1, 0))
            limiter.resume()
            waiting.result(PATIENCE)


class Sharing(unittest.TestCase):
    def test_threads_and_several_loops_keep_one_limit_with_no_thread_of_ours(self):
        limiter = Limiter("api", limits="3 in flight, 50 requests/250ms")
        threads, inside, most = threading.active_count(), [], []

        def note():
            inside.append(None)
            most.append((len(inside), threading.active_count() - threads))

        def block():
            for _ in range(10):
                with limiter.acquire():
                    note()
                    time.sleep(0.001)
                    inside.pop()

        async def task():
            async with limiter.acquire():
                note()
                await asyncio.sleep(0.001)
                inside.pop()

        async def tasks():
            await asyncio.wait_for(asyncio.gather(*(task() for _ in range(50))), PATIENCE)

        began = time.monotonic()
        with ThreadPoolExecutor(8) as pool:
            jobs = [pool.submit(block) for _ in range(5)]
            jobs += [pool.submit(asyncio.run, tasks()) for _ in range(3)]
            [job.result(PATIENCE) for job in jobs]
        self.assertGreaterEqual(time.monotonic() - began, 0.75)
        self.assertEqual((len(most), load(limiter)), (200, (0, 0)))
        self.assertLessEqual(max(calls for calls, _ in most), 3)
        self.assertLessEqual(max(more for _, more in most), 8)

    def test_cancelled_tasks_cost_nothing_and_stall_nobody(self):
        limiter = Limiter("api", limits="1 requests/300ms")

        async def main():
            await call_async(limiter)
            tasks = [asyncio.create_task(call_async(limiter)) for _ in range(200)]
            await asyncio.sleep(0)
            self.assertEqual(load(limiter), (200, 0))
            kept = tasks.pop(100)
            [task.cancel() for task in tasks]
            await asyncio.wait_for(kept, PATIENCE)

        asyncio.run(main())
        self.assertEqual(load(limiter), (0, 0))

    def test_a_task_cancelled_as_its_turn_comes_gives_the_turn_back(self):
        limiter = Limiter("api", limits="1 in flight, 2 requests/h")

        async def main():
            async with limiter.acquire():
                late = asyncio.create_task(call_async(limiter))
                await asyncio.sleep(0.2)
            self.assertEqual(load(limiter), (0, 1))
            late.cancel()
            await asyncio.wait_for(call_async(limiter), PATIENCE)

        asyncio.run(main())

    def test_a_loop_that_is_blocked_or_closed_stalls_no_thread(self):
        for closes in (False, True):
            limiter, loop = paused(0.2), asyncio.new_event_loop()
            loop.set_exception_handler(lambda *_: None)
            task = loop.create_task(call_async(limiter))
            loop.run_until_complete(asyncio.sleep(0))
            if closes:
                loop.close()
            call(limiter, priority="normal" if closes else "interactive", max_wait=PATIENCE)
            if not closes:
                loop.run_until_complete(asyncio.wait_for(task, PATIENCE))
                loop.close()
            self.assertEqual(load(limiter), (0, 0))
            del task
            gc.collect()

    def test_ctrl_c_ends_a_wait_and_leaves_the_queue(self):
        script = """if True:
            import asyncio, signal, quotapace
            signal.signal(signal.SIGINT, signal.default_int_handler)
            limiter = quotapace.Limiter("api", limits="1 requests/h")
            def block():
                with limiter.acquire(): pass
            async def wait():
                async with limiter.acquire(): pass
            block()
            for run in (block, lambda: asyncio.run(wait())):
                try:
                    print("waiting", flush=True)
                    run()
                except KeyboardInterrupt:
                    print(limiter.status().queued, flush=True)
        """
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
            self.addCleanup(child.kill)
            for _ in range(2):
                self.assertEqual(child.stdout.readline(), b"waiting\n")
                time.sleep(0.3)
                child.send_signal(signal.SIGINT)
                self.assertEqual(child.stdout.readline(), b"0\n")
            self.assertEqual(child.wait(PATIENCE), 0)

    def test_a_forked_child_has_none_of_its_parents_calls(self):
        limiter = Limiter("api", limits="1 in flight, 10 requests/h")
        with ThreadPoolExecutor() as pool, limiter.acquire():
            waiting = pool.submit(call, limiter)
            until(lambda: load(limiter) == (1, 1))
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                child = os.fork()
            if child == 0:
                try:
                    call(limiter, max_wait=PATIENCE)
                    os._exit(int(limiter.status().limits[1].used))
                finally:
                    os._exit(99)
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 2)
            self.assertEqual(load(limiter), (1, 1))
        waiting.result()
