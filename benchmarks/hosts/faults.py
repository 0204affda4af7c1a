"""The faults, and the random bursts in which they come."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from random import Random

from kafka import KafkaAdminClient

from benchmarks.hosts.network import Network, PacketCount
from benchmarks.hosts.servers import BROKERS, SHARDS, Servers
from benchmarks.hosts.site import PROGRAMS, SERVICES, Site

HOSTS = (*BROKERS, *SHARDS, *PROGRAMS)
_WEIGHTS = {
    "partition": 20,
    "cut_inbound": 14,
    "cut_outbound": 14,
    "cut_one_link": 10,
    "cut_from_brokers": 5,
    "lose_packets": 14,
    "delay": 14,
    "step_clock": 5,
    "kill_leader": 3,
    "forget_connections": 2,
}
_SHORT_SECONDS, _LONG_SECONDS = (1, 5), (22, 40)
_SECONDS_APART = 0.7
_SHARE_WITH_A_LONG_FAULT = 0.3


@dataclass(frozen=True)
class Fault:
    """One fault of a burst. `kind` names the method of `Saboteur` that causes it."""

    kind: str
    host: str
    begins: float
    lasts: float

    @property
    def is_long(self) -> bool:
        """Whether it outlasts the time-outs of callprint's clients."""
        return self.lasts >= _LONG_SECONDS[0]

    def __str__(self) -> str:
        return f"{self.kind} {self.host} at {self.begins:.0f} s for {self.lasts:.0f} s"


class Saboteur:
    """Each fault is a context manager, which repairs it at the end."""

    def __init__(self, network: Network, servers: Servers, site: Site, random: Random) -> None:
        self._network, self._servers, self._site = network, servers, site
        self._random = random

    def plan(self, count: int) -> list[Fault]:
        """Draw a burst of overlapping faults. No host gets one kind twice, and one broker dies."""
        random, faults = self._random, dict[tuple[str, str], Fault]()
        has_a_long_one, leader = random.random() < _SHARE_WITH_A_LONG_FAULT, self._a_leader()
        targets = {
            "kill_leader": [leader],
            "cut_from_brokers": BROKERS,
            "step_clock": SERVICES[1:],
            "forget_connections": (*SHARDS, *PROGRAMS),
        }
        while len(faults) < count:
            [kind] = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
            host = random.choice(targets.get(kind, HOSTS))
            seconds = _LONG_SECONDS if has_a_long_one and len(faults) < 2 else _SHORT_SECONDS
            begins, lasts = len(faults) * _SECONDS_APART, random.uniform(*seconds)
            faults.setdefault((kind, host), Fault(kind, host, begins, lasts))
        return list(faults.values())

    def partition(self, host: str) -> AbstractContextManager[PacketCount]:
        """Cut the host off in both directions."""
        address = self._network.addresses[host]
        return self._network.dropping(f"ip saddr {address}", f"ip daddr {address}")

    def cut_inbound(self, host: str) -> AbstractContextManager[PacketCount]:
        """Let the host be heard, but hear nothing."""
        return self._network.dropping(f"ip daddr {self._network.addresses[host]}")

    def cut_outbound(self, host: str) -> AbstractContextManager[PacketCount]:
        """Let the host hear, but not be heard."""
        return self._network.dropping(f"ip saddr {self._network.addresses[host]}")

    def cut_one_link(self, host: str) -> AbstractContextManager[PacketCount]:
        """Part the host from one of those that it talks to, while all others reach both."""
        if host in PROGRAMS:
            peers = [*BROKERS, *SHARDS]
        elif host in BROKERS:
            peers = [one for one in (*BROKERS, *SERVICES) if one != host]
        else:
            peers = list(SERVICES)
        one, other = (self._network.addresses[h] for h in (host, self._random.choice(peers)))
        return self._network.dropping(
            f"ip saddr {one} ip daddr {other}", f"ip saddr {other} ip daddr {one}"
        )

    def cut_from_brokers(self, host: str) -> AbstractContextManager[PacketCount]:
        """Part a broker from the other two, while clients still reach it and hear its old news."""
        addresses = self._network.addresses
        own, others = addresses[host], ", ".join(addresses[b] for b in BROKERS if b != host)
        return self._network.dropping(
            f"ip saddr {own} ip daddr {{ {others} }}", f"ip saddr {{ {others} }} ip daddr {own}"
        )

    def lose_packets(self, host: str) -> AbstractContextManager[PacketCount]:
        """Drop a random share of the host's packets."""
        address = self._network.addresses[host]
        chance = f"numgen random mod 100 < {self._random.choice((10, 30, 50))}"
        return self._network.dropping(
            f"ip saddr {address} {chance}", f"ip daddr {address} {chance}"
        )

    def forget_connections(self, host: str) -> AbstractContextManager[PacketCount]:
        """Drop all packets of the host's open connections, as a firewall does after a restart.

        New connections work, and nobody repairs the old ones.
        """
        return self._network.dropping(*self._network.connections(host))

    def delay(self, host: str) -> AbstractContextManager[PacketCount]:
        """Add 20 ms to the host's round trips."""
        return self._network.delaying(host)

    @contextmanager
    def step_clock(self, host: str) -> Iterator[None]:
        """Set the second service's clock some minutes ahead or behind, and leave it so."""
        self._site.set_clock(self._random.choice((-1, 1)) * self._random.randint(120, 900))
        yield

    @contextmanager
    def kill_leader(self, host: str) -> Iterator[None]:
        """Kill a broker that led a partition as the burst began, and start it again."""
        self._servers.kill(host)
        try:
            yield
        finally:
            self._servers.start(host)

    def _a_leader(self) -> str:
        kafka = self._site.settings.kafka
        topic = kafka.topic(self._random.choice(("calls", "calls", "lines", "alerts")))
        with closing(KafkaAdminClient(**kafka.client_options())) as admin:
            [described] = admin.describe_topics([topic])
        return BROKERS[self._random.choice(described["partitions"])["leader_id"] - 1]
