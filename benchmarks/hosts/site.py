"""callprint itself on its hosts: two services, and a console from whose host commands are run."""

import os
import secrets
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.hosts.network import Network, find_libfaketime
from harness.commands import CALLPRINT
from harness.deployment import Deployment

SERVICES = ("service1", "service2")
CONSOLE = "console"
PROGRAMS = (*SERVICES, CONSOLE)
_SKEWED, _PORT = SERVICES[1], 8000
_COMMAND_SECONDS, _COMMAND_ATTEMPTS = 600, 30
# libfaketime 0.9.10 makes Python's `time.sleep` fail, so that service sleeps on an event.
_WITH_ANOTHER_SLEEP = (
    "import threading, time; time.sleep = lambda seconds: threading.Event().wait(seconds); "
    "import callprint.__main__"
)


class Site(Deployment):
    """Every time-out is callprint's default. `crashes` has each exit that should not have been."""

    def __init__(self, network: Network, variables: dict[str, str], folder: Path) -> None:
        self._token = secrets.token_hex(16)
        super().__init__(variables, folder)
        self._network, self._clock = network, folder / "clock"
        self._programs: dict[str, subprocess.Popen[bytes]] = {}
        self._web = self.enter_context(requests.Session())
        self._web.trust_env = False
        self.crashes: list[str] = []
        self.set_clock(0)

    def set_clock(self, seconds: int) -> None:
        """Put the second service's clock so far ahead of all the others."""
        draft = self._clock.with_suffix(".draft")
        draft.write_text(f"{seconds:+d}\n")
        draft.replace(self._clock)

    def start(self, host: str, *options: str) -> None:
        """Start the service or the console that belongs on this host."""
        address, program = self._network.addresses[host], CALLPRINT
        variables = {
            "CALLPRINT_METRICS_HOST": address,
            "CALLPRINT_METRICS_PORT": str(_PORT),
            "CALLPRINT_CONSOLE_HOST": address,
            "CALLPRINT_CONSOLE_PORT": str(_PORT),
            "CALLPRINT_CONSOLE_TOKEN": self._token,
        }
        if host == _SKEWED:
            program = (sys.executable, "-c", _WITH_ANOTHER_SLEEP)
            variables |= {
                "LD_PRELOAD": str(find_libfaketime()),
                "FAKETIME_TIMESTAMP_FILE": str(self._clock),
                "FAKETIME_CACHE_DURATION": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                # With this fix, a thread that waits for the interpreter's lock spins.
                "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            }
        command = "console" if host == CONSOLE else "run"
        on_host = (*self._network.on(host), *program)
        self._programs[host] = self.spawn(command, *options, env=variables, program=on_host)

    def stop_all(self) -> None:
        """Stop the services and the console, as an operator does before a restore."""
        self.restart_the_dead()
        stopping, self._programs = self._programs, {}
        for process in stopping.values():
            process.terminate()
        for process in stopping.values():
            process.wait(60)

    def restart_the_dead(self) -> None:
        """Do as a supervisor would. Only a program that is still starting has a right to exit."""
        for host, process in list(self._programs.items()):
            if process.poll() is not None:
                log = process.log.read_text()
                if process.returncode != 1 or f":{_PORT}/" in log:
                    self.crashes.append(f"{host} exited {process.returncode}: {log[-500:]}")
                self.start(host)

    def cli(self, *arguments: object) -> None:
        """Run a command on the console's host, and again for as long as an outage stops it."""
        command = [*self._network.on(CONSOLE), *CALLPRINT, *map(str, arguments)]
        for attempt in range(_COMMAND_ATTEMPTS):
            done = subprocess.run(
                command,
                env=os.environ | self.variables,
                capture_output=True,
                text=True,
                timeout=_COMMAND_SECONDS,
            )
            with (self.folder / "commands.log").open("a") as log:
                print(*arguments, f"exited {done.returncode}\n{done.stderr}", file=log)
            # An attempt that lost its answer may have done the work, and the next then refuses.
            if done.returncode == 0 or (attempt and done.returncode == 2):
                return
            assert done.returncode == 1, done.stderr
        raise AssertionError(f"{arguments[0]} never succeeded: {done.stderr}")

    def ask(self, host: str, path: str, body: object = None, seconds: float = 5) -> str | None:
        """Get a page, or post a body to it. Returns None unless it succeeds in that time."""
        with suppress(requests.RequestException):
            answer = self._web.request(
                "POST" if body else "GET",
                f"http://{self._network.addresses[host]}:{_PORT}{path}",
                json=body,
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=seconds,
            )
            return answer.text if answer.ok else None
        return None

    def metric(self, host: str, name: str, **labels: str) -> float | None:
        """Read one of a service's metrics. Returns None if the service does not answer."""
        for family in text_string_to_metric_families(self.ask(host, "/metrics") or ""):
            for sample in family.samples:
                if sample.name == f"callprint_{name}" and sample.labels == labels:
                    return sample.value
        return None
