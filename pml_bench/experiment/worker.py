"""A supervised process for runs: a hang, a crash or a lack of memory costs only the run in hand."""

import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle
import numpy as np
import psutil
from scipy import sparse
from threadpoolctl import threadpool_limits

from pml_bench.core.memory import GIB, memory_limit
from pml_bench.core.sharing import SharedWork
from pml_bench.experiment.execution import execute
from pml_bench.experiment.fitting import fit_built_in
from pml_bench.experiment.models import Model
from pml_bench.experiment.tasks import Problem, Task
from pml_bench.methods.registry import make_method
from pml_bench.store.runs import Outcome

#: A forked worker starts with the libraries imported and the solvers compiled. Only Linux is safe.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
POLL_SECONDS = 0.2

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS")
_PR_SET_PDEATHSIG = 1
_STARTED = "started"
_warmed: set[str] = set()


class Worker:
    """The parent's handle on one process, which is started on demand and replaced if it dies."""

    def __init__(self, workers_on_machine: int = 1, start_method: str = START_METHOD) -> None:
        self._context: Any = multiprocessing.get_context(start_method)
        self._cache_bytes = min(3 * GIB, memory_limit() // (2 * workers_on_machine))
        self._process: Any = None
        self._problem_hash = ""
        self._time_limit: float | None = None
        self._started_at: float | None = None

    def submit(self, task: Task, problem: Problem) -> None:
        """Begin a run. The dataset is sent only if the process does not hold it."""
        if self._process is None or not self._process.is_alive():
            self._start()
        news = None if problem.hash == self._problem_hash else problem
        self._problem_hash, self._time_limit, self._started_at = problem.hash, task.time_limit, None
        with suppress(ConnectionError):  # it died just now, which `poll` will report
            self.connection.send((cloudpickle.dumps(task), news))

    def poll(self) -> Outcome | None:
        """Return the outcome of the submitted run, or None while it goes on."""
        alive = self._process.is_alive()
        try:
            while self.connection.poll():
                message = self.connection.recv()
                if message != _STARTED:
                    return message
                self._started_at = time.monotonic()
        except (EOFError, OSError):
            alive = False
        elapsed = 0.0 if self._started_at is None else time.monotonic() - self._started_at
        if not alive:
            self._process.join(timeout=5)
            cause = _describe_exit(self._process.exitcode)
        elif self._time_limit is not None and elapsed > self._time_limit:
            cause = f"Stopped at the time limit of {self._time_limit:g} s."
        else:
            return None
        self.close()
        return Outcome("failed", cause, seconds=elapsed)

    def run(self, task: Task, problem: Problem) -> Outcome:
        """Submit a run and wait for it."""
        self.submit(task, problem)
        while (outcome := self.poll()) is None:
            wait([self.connection], POLL_SECONDS)
        return outcome

    def close(self) -> None:
        """End the process, and any that it started."""
        if self._process is not None:
            self._stop()
            self._process = None

    def _start(self) -> None:
        self.close()
        self.connection, far_end = self._context.Pipe()
        arguments = (far_end, self._cache_bytes, os.getpid())
        process = self._context.Process(target=_serve, args=arguments, name="pml-bench worker")
        with warnings.catch_warnings():
            # Python warns of forking beside threads; BLAS's idle ones handle a fork themselves.
            warnings.simplefilter("ignore", DeprecationWarning)
            process.start()
        far_end.close()
        self._process, self._problem_hash = process, ""
        self._stop = weakref.finalize(self, _kill, process, self.connection, os.getpid())


def warm_up(task: Task, problem: Problem) -> None:
    """Import a method and compile its solvers on a tiny problem, so that no run is timed on it."""
    model = task.recipe.source
    if not isinstance(model, Model):
        return
    with suppress(Exception), warnings.catch_warnings():  # the run itself will report any fault
        warnings.simplefilter("ignore")
        for source in model.classes.values():
            source.load()
        if not model.built_in:
            model.load()
            return
        # Words choose the code path. Numbers only size the work, so they keep their defaults.
        options = [model.params, *({k: v} for k, vs in task.recipe.grid.items() for v in vs)]
        for option in options:
            words = {
                k: v for k, v in {**model.params, **option}.items() if isinstance(v, str | bool)
            }
            _fit_tiny(str(model.name), words, sparse.issparse(problem.X))


def _fit_tiny(name: str, params: dict[str, Any], is_sparse: bool) -> None:
    if (variant := repr((name, params, is_sparse))) in _warmed:
        return
    _warmed.add(variant)
    X = np.random.default_rng(0).random((40, 6))
    candidates = X[:, :4] > 0.5
    X = sparse.csr_matrix(X * (X > 0.5)) if is_sparse else X
    fit_built_in(make_method(name, **params, random_state=0), X, candidates, X)


def _serve(connection: Connection, cache_bytes: int, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us
    _die_with(parent)
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    work, group, modules, problem = SharedWork(cache_bytes), "", 0, None
    while True:
        try:
            packed, news = connection.recv()
        except EOFError:
            return
        task, problem = pickle.loads(packed), news or problem
        if task.group != group:
            work, group = SharedWork(cache_bytes), task.group
        warm_up(task, problem)
        # One thread, whatever --jobs is: threads change the order of sums, and so the figures.
        if len(sys.modules) != modules:  # finding the libraries takes milliseconds
            threadpool_limits(1)
            modules = len(sys.modules)
        connection.send(_STARTED)
        outcome = execute(task, problem, work)
        with suppress(OSError, ValueError, AttributeError):
            sys.stdout.flush()
        connection.send(outcome)


def _die_with(parent: int) -> None:
    """Leave no orphan, even if the parent is killed outright while a solver holds the GIL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        return

    def watch() -> None:
        with suppress(psutil.Error):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _kill(process: Any, connection: Connection, owner: int) -> None:
    if os.getpid() != owner:  # a forked sibling holds a copy of the handle
        return
    descendants = []
    if process.is_alive():
        with suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    process.join()
    connection.close()


def _describe_exit(code: int | None) -> str:
    if code is None or code >= 0:
        return f"The worker process crashed: it ended with exit status {code}."
    if code == -signal.SIGKILL:
        return "The worker process was killed (SIGKILL), most likely for lack of memory."
    return f"The worker process crashed: {signal.strsignal(-code)} (signal {-code})."
