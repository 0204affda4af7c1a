"""Hosts as network namespaces on one bridge, and the ways in which their links can fail.

All of it lives inside the namespaces that `enter_sandbox` makes. None has a route to anywhere else.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from harness.deployment import eventually

DELAY_MILLISECONDS = 20
# These addresses are reserved for examples. The first is the driver's own.
_SUBNET = "192.0.2"
DRIVER = f"{_SUBNET}.1"
_PACKAGES = {
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "mount": "mount",
    "ip": "iproute2",
    "ss": "iproute2",
    "nft": "nftables",
    "vde_switch": "vde-switch",
    "wirefilter": "vde-wirefilter",
}

# Says how many packets a fault has met so far.
PacketCount = Callable[[], int]


def find_libfaketime() -> Path | None:
    """Find Debian's library that gives one process a clock of its own."""
    return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


def enter_sandbox() -> None:
    """Start this command again as the first process of new namespaces, unless it is that already.

    When that process ends, however it ends, the kernel ends all that it started, and removes every
    namespace, link and rule that it made.
    """
    if os.getpid() == 1 and len(Path("/proc/net/route").read_text().splitlines()) <= 1:
        # `ip netns` keeps its names here.
        _run("mount -t tmpfs tmpfs /run")
        return
    missing = {package for program, package in _PACKAGES.items() if not shutil.which(program)}
    if not find_libfaketime():
        missing.add("libfaketime")
    if missing:
        sys.exit(f"Some programs are missing: apt install {' '.join(sorted(missing))}")
    if os.geteuid():
        sys.exit("Only root can make network namespaces: run this with sudo.")
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
    os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]])


class Network:
    """The bridge and its hosts. No rule drops the driver's packets, so it can always watch."""

    def __init__(self, hosts: Sequence[str], folder: Path) -> None:
        self.addresses = {host: f"{_SUBNET}.{at}" for at, host in enumerate(hosts, 11)}
        self._folder, self._tables = folder, count()
        self._wires: list[subprocess.Popen[bytes]] = []
        _run("ip link set lo up")
        _run("ip link add net up type bridge")
        _run(f"ip address add {DRIVER}/24 dev net")
        # A bridge otherwise takes the hardware address of a port, and ports come and go.
        _run("ip link set net address 02:00:00:00:00:01")
        for host, address in self.addresses.items():
            _run(f"ip netns add {host}")
            _run(f"ip link add {host} up master net type veth peer name eth0 netns {host}")
            _run(f"ip -netns {host} address add {address}/24 dev eth0")
            _run(f"ip -netns {host} link set eth0 up")
            _run(f"ip -netns {host} link set lo up")
            self._lay_slow_link(host)

    def on(self, host: str) -> list[str]:
        """Give the words that make the command after them run on this host."""
        return ["nsenter", f"--net=/run/netns/{host}"]

    @contextmanager
    def dropping(self, *matches: str) -> Iterator[PacketCount]:
        """Drop in silence the packets between hosts that fit any of these nftables matches."""
        spare_the_driver = [f"ip saddr {DRIVER} accept", f"ip daddr {DRIVER} accept"]
        with self._rules(*spare_the_driver, *(f"{match} counter drop" for match in matches)) as met:
            yield met

    @contextmanager
    def counting_requests(self, host: str, port: int) -> Iterator[PacketCount]:
        """Count a host's requests to a port, as the packets with which its writes end."""
        with self._rules(f"iifname {host} tcp dport {port} tcp flags psh counter") as met:
            yield met

    @contextmanager
    def delaying(self, host: str) -> Iterator[PacketCount]:
        """Add `DELAY_MILLISECONDS` to every round trip of this host, half in each direction."""
        before = _packets_through(f"{host}-b")
        _run(f"ip link set {host} master {host}-br")
        _run(f"ip link set {host}-b master net")
        try:
            yield lambda: _packets_through(f"{host}-b") - before
        finally:
            _run(f"ip link set {host}-b nomaster")
            _run(f"ip link set {host} master net")

    def connections(self, host: str) -> list[str]:
        """Give nftables matches for the connections that this host has open now, both ways."""
        sockets = _run(f"ss --net={host} -4 --tcp --numeric --no-header state established")
        sockets += _run(f"ss --net={host} -6 --tcp --numeric --no-header state established")
        matches = []
        for line in sockets.replace("[::ffff:", "").replace("]", "").splitlines():
            near, far = (end.split(":") for end in line.split()[2:4])
            for (source, source_port), (target, target_port) in ((near, far), (far, near)):
                matches.append(
                    f"ip saddr {source} ip daddr {target} "
                    f"tcp sport {source_port} tcp dport {target_port}"
                )
        return matches

    @contextmanager
    def _rules(self, *rules: str) -> Iterator[PacketCount]:
        table = f"bridge table{next(self._tables)}"
        chain = "\n".join(["type filter hook forward priority 0", *rules])
        _run("nft --file -", f"table {table} {{\nchain forward {{\n{chain}\n}}\n}}\n")

        def met() -> int:
            listed = json.loads(_run(f"nft --json list table {table}"))["nftables"]
            steps = (step for one in listed if "rule" in one for step in one["rule"]["expr"])
            return sum(step["counter"]["packets"] for step in steps if "counter" in step)

        try:
            yield met
        finally:
            _run(f"nft delete table {table}")

    def _lay_slow_link(self, host: str) -> None:
        """Lay a detour for the host's link: a bridge, tap A, wirefilter, and tap B.

        It does the work of netem, which not every kernel has.
        """
        hub = self._folder / f"{host}.hub"
        _run(f"ip link add {host}-br up type bridge ageing_time 0")
        for tap in (f"{host}-a", f"{host}-b"):
            _run(f"ip tuntap add {tap} mode tap")
            _run(f"ip link set {tap} up txqueuelen 10000")
        _run(f"ip link set {host}-a master {host}-br")
        self._start_wire(f"vde_switch --hub --tap {host}-a --sock {hub}")
        eventually((hub / "ctl").exists)
        self._start_wire(f"wirefilter -v {hub}:tap://{host}-b -d {DELAY_MILLISECONDS // 2}")

    def _start_wire(self, command: str) -> None:
        # Both programs end when their input does, so it is kept open.
        with (self._folder / "wires.txt").open("ab") as log:
            wire = subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=log, stderr=log)
        self._wires.append(wire)


def _packets_through(link: str) -> int:
    [listed] = json.loads(_run(f"ip -json -statistics link show {link}"))
    return int(listed["stats64"]["rx"]["packets"])


def _run(command: str, text: str = "") -> str:
    return subprocess.run(
        command.split(), input=text, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
