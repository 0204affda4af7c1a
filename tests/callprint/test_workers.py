"""Files on Dask give what one process gives."""

import re
import subprocess
import sys
from random import Random
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from distributed import Client, Security

from callprint.files import loading, workers
from callprint.files.checking.survey import survey
from callprint.files.holding import HeldHere
from callprint.files.intake import Intake
from callprint.files.scanning import close_all, read_graph
from callprint.files.workers import on_dask
from callprint_detector.closing import close_tick
from callprint_detector.errors import InputError
from callprint_detector.memory import MemoryGraph
from callprint_detector.memory.graph import LocalShards
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.memory.shard import MemoryShard
from callprint_detector.scoring.shards import homes
from harness.commands import cli
from harness.deployment import eventually
from harness.histories import History
from tests.callprint.service.test_loading import split


class Split(LocalShards):
    """A history's shards, all in this process."""

    def __init__(self, history, count, lines):
        self._lines, held = lines, HeldHere(count)
        for calls in history.batches():
            held.add(calls)
        where = homes([event.number for event in history.events], count)
        for at, share in enumerate(held.shares):
            own = (e for e, home in zip(history.events, where, strict=True) if home == at)
            self.append(MemoryShard(share, MemoryLines(own)))
        self.sketches = held.sketches

    def ask(self, questions):
        for shard in self:
            shard.lines.derive(self._lines.tick)
        return super().ask(questions)


@pytest.mark.parametrize("seed", range(12))
def test_any_number_of_shards_closes_every_tick_alike(seed):
    history, count = History(seed), Random(seed).choice((2, 3, 3, 7))
    if seed % 4 == 3:
        history.method = history.method.model_copy(update={"null": "chung-lu"})
    graph = MemoryGraph(history.start, lambda lines: Split(history, count, lines))
    history.add_to(graph)
    closings = [close_tick(graph, history.method, history.start, tick) for tick in history.ticks]
    assert closings == history.closings()


@pytest.mark.slow
def test_three_workers_scan_check_and_load_as_one_process_does(deployment, tmp_path, monkeypatch):
    history = History(2)
    calls, lines = history.write(tmp_path)
    files = split(calls, 5), [lines]
    monkeypatch.setattr(workers, "_BYTES_A_TASK", 1)
    with on_dask(3, None) as reader:
        scheduler = reader._client.cluster.scheduler
        # It trusts the scheduler, and has a key of its own.
        stranger = Security.temporary()
        stranger.tls_ca_file = reader._client.security.tls_ca_file
        stranger.require_encryption = False
        for address in (scheduler.address, scheduler.address.replace("tls:", "tcp:")):
            with pytest.raises(OSError):
                Client(address, security=stranger, timeout=1, set_as_default=False)
        with pytest.raises(HTTPError, match="404"):
            urlopen(f"http://127.0.0.1:{scheduler.http_server.port}/info/main/workers.html")
        graph, ticks = read_graph(Intake(*files), history.method, reader=reader)
        assert list(close_all(graph, history.method, ticks)) == history.closings()
        checked = survey(Intake(*files), history.method, workers=reader)
        assert checked == survey(Intake(*files), history.method)
        loading.load(deployment.settings, Intake(*files), reader=reader)
    assert deployment.contacts() == history.contacts()


@pytest.fixture
def cluster(deployment):
    """A scheduler and two workers, each started by Dask's own command."""
    dask, here = (sys.executable, "-m", "dask"), ("--host", "127.0.0.1")
    here += ("--dashboard-address", "127.0.0.1:0", "--no-dashboard")
    scheduler = deployment.spawn("scheduler", *here, "--port", 0, program=dask)
    said = eventually(lambda: re.search(r"Scheduler at: +(\S+)", scheduler.log.read_text()))
    flags = *here, "--no-nanny", "--nthreads", 1, "--memory-limit", 0
    started = [deployment.spawn("worker", said[1], *flags, program=dask) for _ in range(2)]
    eventually(lambda: all("Registered to" in worker.log.read_text() for worker in started))
    return said[1], started


@pytest.mark.slow
def test_a_worker_killed_in_mid_scan_changes_no_alert(cluster, tmp_path):
    (address, started), history = cluster, History(4)
    calls, lines = history.write(tmp_path)
    with on_dask(None, address) as reader:
        graph, ticks = read_graph(Intake([calls], [lines]), history.method, reader=reader)
        closings = []
        for closing in close_all(graph, history.method, ticks):
            closings.append(closing)
            if len(closings) == 12:
                started[0].kill()
    assert closings == history.closings()

    flags = (
        calls.name,
        "--lines",
        lines.name,
        "--format",
        "jsonl",
        "--leads",
        "--scheduler",
        address,
    )
    printed = cli("scan", *flags, env=history.variables(), cwd=tmp_path).stdout.encode()
    assert printed.splitlines() == [r.to_bytes() for c in closings for r in c.revisions]


@pytest.mark.slow
def test_a_worker_with_other_code_is_refused(cluster, deployment, tmp_path):
    (other := tmp_path / "other/callprint").mkdir(parents=True)
    (other / "__init__.py").touch()
    flags = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-nanny"
    program, path = (sys.executable, "-P", "-m", "dask"), {"PYTHONPATH": str(other.parent)}
    worker = deployment.spawn("worker", cluster[0], *flags, program=program, env=path)
    eventually(lambda: "Registered to" in worker.log.read_text())
    with pytest.raises(InputError, match=r"at [^,]+ have another"), on_dask(None, cluster[0]):
        pass


def test_without_dask_the_flags_say_what_to_install(sample):
    program = "import sys; sys.modules['dask'] = None; from callprint.cli import main; main()"
    line = [sys.executable, "-c", program, "scan", *map(str, sample.files), "--workers", "2"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "[dask]" in done.stderr
