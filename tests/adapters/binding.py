"""Drive Skua through ctypes alone, as a binding would: no header, no compiler.

Usage: binding.py LIBRARY
"""

import ctypes
import faulthandler
import sys
import threading
import unittest
from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
    sizeof,
)
from pathlib import Path

WATCHDOG_SECONDS = 60

OK, FULL, TIMEOUT, FAILED, INVALID = 0, 1, 3, 6, 8
DEFAULT, FIXED, CACHED, CPU, IO = range(5)
ABORT, BLOCK = 0, 4
FOREVER = 2**63 - 1
UNBOUNDED = c_size_t(-1).value
AUTO = UNBOUNDED - 1


class Config(ctypes.Structure):
    """The leading fields of skua_config. A binding need declare no more than it uses."""

    _fields_ = (
        ("private", c_uint64),
        ("core_threads", c_size_t),
        ("max_threads", c_size_t),
        ("queue_capacity", c_size_t),
        ("keep_alive_ns", c_int64),
        ("spin_ns", c_int64),
        ("block_timeout_ns", c_int64),
        ("stack_size", c_size_t),
        ("name", c_char_p),
        ("policy", c_int),
        ("core_timeout", c_bool),
        ("grow_first", c_bool),
    )


class Stats(ctypes.Structure):
    _fields_ = (
        ("core_threads", c_size_t),
        ("max_threads", c_size_t),
        ("keep_alive_ns", c_int64),
        ("core_timeout", c_bool),
        ("policy", c_int),
        ("threads", c_size_t),
        ("peak_threads", c_size_t),
        ("active_jobs", c_size_t),
        ("waiting_jobs", c_size_t),
        ("start_failure", c_int),
        ("completed", c_uint64),
        ("done", c_uint64),
        ("failed", c_uint64),
    )


class LoopOptions(ctypes.Structure):
    _fields_ = (("private", c_size_t), ("grain", c_size_t))


class ReduceOptions(ctypes.Structure):
    _fields_ = (("private", c_size_t), ("block", c_size_t))


class StreamConfig(ctypes.Structure):
    _fields_ = (
        ("private", c_size_t),
        ("callbacks_and_arg", c_void_p * 4),
        ("item_size", c_size_t),
        ("window", c_size_t),
    )


Task = CFUNCTYPE(None, c_void_p)
Job = CFUNCTYPE(c_int, c_void_p)
Body = CFUNCTYPE(None, c_size_t, c_size_t, c_void_p)
BodyWith = CFUNCTYPE(c_int, c_size_t, c_size_t, c_size_t, c_void_p)
Fold = CFUNCTYPE(None, c_size_t, c_size_t, c_void_p, c_void_p)
Combine = CFUNCTYPE(None, c_void_p, c_void_p, c_void_p)


class Reducer(ctypes.Structure):
    _fields_ = (
        ("value_size", c_size_t),
        ("identity", POINTER(c_uint64)),
        ("fold", Fold),
        ("combine", Combine),
    )


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    pointer, size = c_void_p, c_size_t
    prototypes: dict[str, tuple[type | None, ...]] = {
        "skua_config_init_sized": (c_int, pointer, size, c_int, size),
        "skua_config_error": (c_char_p, pointer),
        "skua_pool_create": (c_int, pointer, pointer),
        "skua_pool_destroy": (c_int, pointer),
        "skua_pool_stats_sized": (None, pointer, pointer, size),
        "skua_run": (None, pointer, Task, pointer),
        "skua_task_size": (size,),
        "skua_spawn": (None, pointer, Task, pointer),
        "skua_sync": (None, pointer),
        "skua_join": (None, Task, pointer, Task, pointer),
        "skua_for": (None, pointer, size, size, Body, pointer),
        "skua_loop_options_init_sized": (c_int, pointer, size),
        "skua_for_with": (c_int, pointer, size, size, BodyWith, pointer, pointer),
        "skua_reduce_options_init_sized": (c_int, pointer, size),
        "skua_reduce": (c_int, pointer, size, size, pointer, pointer, pointer, pointer),
        "skua_stream_config_init_sized": (c_int, pointer, size),
        "skua_submit": (c_int, pointer, Job, pointer, pointer),
        "skua_future_get": (c_int, pointer, c_int64, pointer),
        "skua_future_release": (None, pointer),
    }
    for name, (result, *arguments) in prototypes.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


skua = load(sys.argv.pop(1))


def in_parallel(here: Callable[[], object], spawned: Callable[[], object]) -> None:
    task = (c_void_p * (skua.skua_task_size() // sizeof(c_void_p)))()
    callback = Task(lambda _: spawned())  # kept alive until the sync
    skua.skua_spawn(task, callback, None)
    here()
    skua.skua_sync(task)


class Binding(unittest.TestCase):
    def config(self, preset: int, threads: int = 0) -> Config:
        config = Config()
        status = skua.skua_config_init_sized(byref(config), sizeof(config), preset, threads)
        self.assertEqual(status, OK)
        return config

    def pool(self, config: Config | None = None) -> c_void_p:
        pool = c_void_p()
        config = config or self.config(FIXED, 2)
        self.assertEqual(skua.skua_pool_create(byref(pool), byref(config)), OK)
        self.addCleanup(skua.skua_pool_destroy, pool)
        return pool

    def stats(self, pool: c_void_p) -> Stats:
        stats = Stats()
        skua.skua_pool_stats_sized(pool, byref(stats), sizeof(stats))
        return stats

    def test_presets(self) -> None:
        for preset, expected in {
            DEFAULT: (AUTO, AUTO, AUTO, ABORT, False),
            FIXED: (5, 5, UNBOUNDED, ABORT, False),
            CACHED: (0, 5, 0, ABORT, False),
            CPU: (AUTO, AUTO, AUTO, BLOCK, False),
            IO: (0, 5, AUTO, BLOCK, True),
        }.items():
            config = self.config(preset, 5)
            sizes = config.core_threads, config.max_threads, config.queue_capacity
            self.assertEqual((*sizes, config.policy, config.grow_first), expected)
            self.assertEqual(self.stats(self.pool(config)).policy, config.policy)

    def test_initialisers_keep_to_the_size_given(self) -> None:
        filler, size = b"\xaa" * 4096, Config.max_threads.offset
        memory = ctypes.create_string_buffer(filler, len(filler))
        for bad_size, preset in (0, DEFAULT), (size + 1, DEFAULT), (4096, DEFAULT), (size, IO):
            self.assertEqual(skua.skua_config_init_sized(memory, bad_size, preset, 1), INVALID)
        for preset in -1, IO + 1:
            status = skua.skua_config_init_sized(memory, sizeof(Config), preset, 1)
            self.assertEqual(status, INVALID)
        self.assertEqual(skua.skua_config_init_sized(None, size, DEFAULT, 0), INVALID)
        for struct in "loop_options", "reduce_options", "stream_config":
            initialise = getattr(skua, f"skua_{struct}_init_sized")
            for target, bad_size in (None, size), (memory, 0), (memory, 3), (memory, 4096):
                self.assertEqual(initialise(target, bad_size), INVALID)
        self.assertEqual(memory.raw, filler)

        self.assertEqual(skua.skua_config_init_sized(memory, size, DEFAULT, 0), OK)
        self.assertEqual(memory.raw[size:], filler[size:])
        self.assertIsNone(skua.skua_config_error(memory))

    def test_stream_defaults(self) -> None:
        config = StreamConfig(item_size=1)
        self.assertEqual(skua.skua_stream_config_init_sized(byref(config), sizeof(config)), OK)
        self.assertEqual((config.item_size, config.window), (0, AUTO))

    def test_a_bad_config_is_explained(self) -> None:
        config = self.config(FIXED, 2)
        config.max_threads = 1
        self.assertEqual(skua.skua_pool_create(byref(c_void_p()), byref(config)), INVALID)
        self.assertIn(b"max_threads", skua.skua_config_error(byref(config)))

    def test_spawn_and_sync_nest(self) -> None:
        leaves: list[int] = []

        def split(node: int) -> None:
            if node >= 256:
                leaves.append(node)
            else:
                in_parallel(lambda: split(2 * node), lambda: split(2 * node + 1))

        skua.skua_run(self.pool(), Task(lambda _: split(1)), None)
        self.assertCountEqual(leaves, range(256, 512))

    def test_a_worker_of_the_pool_steals(self) -> None:
        config = self.config(FIXED, 2)
        config.name = b"python"
        meeting = threading.Barrier(2)
        names: list[str] = []

        def meet(_: int | None) -> None:
            meeting.wait()
            names.append(Path("/proc/thread-self/comm").read_text(encoding="utf-8"))

        join = Task(lambda _: skua.skua_join(Task(meet), None, Task(meet), None))
        skua.skua_run(self.pool(config), join, None)
        self.assertCountEqual([name.startswith("python-") for name in names], [False, True])

    def test_loop(self) -> None:
        seen: list[int] = []
        body = Body(lambda begin, end, _: seen.extend(range(begin, end)))
        skua.skua_for(self.pool(), 3, 5000, body, None)
        self.assertCountEqual(seen, range(3, 5000))

    def test_loop_with_options(self) -> None:
        options = LoopOptions()
        self.assertEqual(skua.skua_loop_options_init_sized(byref(options), sizeof(options)), OK)
        self.assertEqual(options.grain, 1)
        options.grain = 300
        lengths: list[int] = []

        def body(begin: int, end: int, _participant: int, _arg: int | None) -> int:
            lengths.append(end - begin)
            return 0

        code = skua.skua_for_with(self.pool(), 0, 1000, BodyWith(body), None, byref(options))
        self.assertEqual((code, sum(lengths)), (0, 1000))
        self.assertGreaterEqual(min(lengths), 300)

    def test_reduce_with_options(self) -> None:
        options = ReduceOptions()
        self.assertEqual(skua.skua_reduce_options_init_sized(byref(options), sizeof(options)), OK)
        options.block = 125
        starts: list[int] = []

        def fold(begin: int, end: int, value: int, _: int | None) -> None:
            starts.append(begin)
            c_uint64.from_address(value).value += sum(range(begin, end))

        def combine(value: int, following: int, _: int | None) -> None:
            c_uint64.from_address(value).value += c_uint64.from_address(following).value

        total = c_uint64()
        adder = Reducer(sizeof(total), ctypes.pointer(c_uint64(0)), Fold(fold), Combine(combine))
        arguments = byref(adder), None, byref(total), byref(options)
        self.assertEqual(skua.skua_reduce(self.pool(), 0, 1000, *arguments), OK)
        self.assertEqual(total.value, sum(range(1000)))
        self.assertCountEqual(starts, range(0, 1000, 125))

    def test_submit_get_and_statistics(self) -> None:
        config = self.config(FIXED, 1)
        config.queue_capacity = 1
        pool = self.pool(config)
        go = threading.Event()
        self.addCleanup(go.set)

        def return_argument(argument: int | None) -> int:
            go.wait()
            return argument or 0

        job = Job(return_argument)
        good, bad, refused, code = c_void_p(), c_void_p(), c_void_p(), c_int()
        self.assertEqual(skua.skua_submit(pool, job, 0, byref(good)), OK)
        self.assertEqual(skua.skua_submit(pool, job, 17, byref(bad)), OK)
        self.assertEqual(skua.skua_submit(pool, job, 0, byref(refused)), FULL)
        self.assertEqual(skua.skua_future_get(good, 0, None), TIMEOUT)
        self.assertEqual(self.stats(pool).waiting_jobs, 1)

        go.set()
        self.assertEqual(skua.skua_future_get(good, FOREVER, None), OK)
        self.assertEqual(skua.skua_future_get(bad, FOREVER, byref(code)), FAILED)
        self.assertEqual(code.value, 17)
        skua.skua_future_release(good)
        skua.skua_future_release(bad)
        stats = self.stats(pool)
        self.assertEqual((stats.peak_threads, stats.done, stats.failed), (1, 1, 1))


if __name__ == "__main__":
    faulthandler.dump_traceback_later(WATCHDOG_SECONDS, exit=True)
    unittest.main()
