"""`sayso serve`, and its two halves."""

import errno
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sayso.cli.server import installation
from sayso.errors import Conflict, Invalid
from sayso.monitoring.logs import log_what_python_would_print

_BACKLOG = 2048


def serve(host: str, port: int, workers: int) -> None:
    listener = _prepare(host, port)
    with _kept_running(["worker", "--workers", str(workers), "--parent", str(os.getpid())]) as stop:
        _run_daphne(listener, on_stop=stop)


def web(host: str, port: int) -> None:
    _run_daphne(_prepare(host, port), on_stop=lambda: None)


def worker(workers: int, parent: int | None) -> None:
    # django-q2 forks, which macOS allows after some of its libraries have loaded only with this.
    os.environ.setdefault("OBJC_DISABLE_INITIALIZE_FORK_SAFETY", "YES")
    os.environ["SAYSO_IS_WORKER"] = "1"  # Leaves out Django admin.
    installation.load()
    if parent is None:
        installation.migrate()
    from sayso.runs.cluster import run_cluster

    log_what_python_would_print()
    gc.freeze()  # Keeps the pages that the forked processes share from being copied.
    run_cluster(workers, parent=parent)


def _prepare(host: str, port: int) -> socket.socket:
    listener = _listen(host, port)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    if not os.environ.get("SAYSO_PUBLIC_URL"):
        os.environ["SAYSO_PUBLIC_URL"] = f"http://{shown}:{port}"
    installation.load()
    installation.migrate()
    return listener


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            hint = "Stop the program that has it, or choose another with --port."
            raise Conflict(f"Port {port} is in use. {hint}") from None
        hint = "Check --host and --port."
        raise Invalid(f"Sayso cannot listen on {host}:{port}: {error.strerror}. {hint}") from None
    # Connections inherit this. Without it a reply's body waits for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setblocking(False)
    return listener


def _run_daphne(listener: socket.socket, on_stop: Callable[[], None]) -> None:
    from django.conf import settings

    from sayso.accounts.services.accounts import setup_token
    from sayso.cli.server.listening import run

    print(f"Sayso is at {settings.PUBLIC_URL}, with its data in {settings.SAYSO_HOME}", flush=True)
    if token := setup_token():
        print(f"Create the first owner at {settings.PUBLIC_URL}/setup/{token}/", flush=True)
    log_what_python_would_print()
    run(listener, on_stop)


@contextmanager
def _kept_running(command: list[str]) -> Iterator[Callable[[], None]]:
    """Run another `sayso` command, again if it dies. At the end, let it drain."""
    stopping = threading.Event()
    running: list[subprocess.Popen[bytes]] = []

    def keep() -> None:
        while not stopping.is_set():
            with subprocess.Popen([sys.executable, "-P", "-m", "sayso", *command]) as process:
                running[:] = [process]
                if stopping.is_set():
                    process.terminate()
            stopping.wait(1)

    def stop() -> None:
        stopping.set()
        for process in running:
            process.send_signal(signal.SIGTERM)

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield stop
    finally:
        stop()
        keeper.join()
