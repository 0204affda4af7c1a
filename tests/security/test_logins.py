"""OAuth, Kerberos and the least rights, on a real broker, with an issuer and a KDC on loopback."""

import base64
import json
import os
import secrets
import signal
import subprocess
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
)

from callprint.settings import Settings
from callprint.stack import Stack, ports
from callprint.stack.processes import Process
from callprint_detector.errors import InputError, Outage
from callprint_ingest.kafka import Cluster, Producer, read_topic
from harness.deployment import Deployment, eventually
from harness.feed import call
from tests.faults.test_outbox import queue

pytestmark = pytest.mark.slow
REALM = "CALLPRINT.TEST"
SECURITY = "org.apache.kafka.common.security"
DEPLOY_PAGE = Path(__file__).parents[2] / "docs/deploy.md"


def _base64(content):
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


class Issuer(ThreadingHTTPServer):
    """A token endpoint, whose signatures the broker checks."""

    def __init__(self, secret):
        self.key, self.down = rsa.generate_private_key(65537, 2048), False
        login, issuer = base64.b64encode(f"fraud:{secret}".encode()).decode(), self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
                known = self.headers["Authorization"] == f"Basic {login}"
                granted = known and form["grant_type"] == ["client_credentials"]
                self.send_response(503 if issuer.down else 200 if granted else 401)
                self.end_headers()
                if granted:
                    token = issuer.token(audience=form["scope"][0], life=6)
                    self.wfile.write(json.dumps({"access_token": token, "expires_in": 6}).encode())

            def log_message(self, *_):
                pass

        super().__init__((ports.HOST, 0), Handler)
        Thread(target=self.serve_forever, daemon=True).start()

    def token(self, audience="kafka", life=600):
        now = int(time.time())
        self.last_expiry = now + life
        claims = {"sub": "fraud", "aud": audience, "iat": now, "exp": now + life}
        parts = ({"alg": "RS256", "kid": "one"}, claims)
        text = ".".join(_base64(json.dumps(part).encode()) for part in parts)
        return (
            f"{text}.{_base64(self.key.sign(text.encode(), padding.PKCS1v15(), hashes.SHA256()))}"
        )

    def public_keys(self):
        modulus = _base64(self.key.public_key().public_numbers().n.to_bytes(256))
        return {"keys": [{"kty": "RSA", "kid": "one", "alg": "RS256", "n": modulus, "e": "AQAB"}]}


def start_kdc(folder, port):
    """Gives the process, and the variables that reach it. Keytabs are NAME.keytab."""
    address = f"{ports.HOST}:{port}"
    (folder / "krb5.conf").write_text(
        f"[libdefaults]\ndefault_realm = {REALM}\ndns_lookup_kdc = false\nrdns = false\n"
        'dns_canonicalize_hostname = false\nqualify_shortname = ""\n'
        f"[kdcdefaults]\nkdc_listen = {address}\nkdc_tcp_listen = {address}\n"
        f"[realms]\n{REALM} = {{\nkdc = {address}\ndatabase_name = {folder}/principals\n"
        f"key_stash_file = {folder}/stash\n}}\n"
    )
    variables = dict.fromkeys(("KRB5_CONFIG", "KRB5_KDC_PROFILE"), str(folder / "krb5.conf"))
    commands = [["kdb5_util", "create", "-s", "-P", secrets.token_hex(12)]]
    for name, principal in (("broker", f"kafka/{ports.HOST}"), ("fraud", "fraud")):
        commands += [
            ["kadmin.local", "addprinc", "-randkey", principal],
            ["kadmin.local", "ktadd", "-k", f"{folder}/{name}.keytab", principal],
        ]
    environment = os.environ | variables | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
    for command in commands:
        subprocess.run(command, env=environment, check=True, capture_output=True)
    kdc = Process.spawn(["krb5kdc", "-n"], environment, folder / "kdc.log")
    eventually(lambda: ports.accepts(port))
    return kdc, variables


class Broker:
    """Its SASL port enforces ACLs. The user `fraud` may do anything, and others nothing yet."""

    def __init__(self, folder, resources):
        self.folder, self.secret, self.port = folder, secrets.token_hex(12), ports.free_port([])
        self.issuer = resources.enter_context(Issuer(self.secret))
        resources.callback(self.issuer.shutdown)
        kdc, self.kerberos = start_kdc(folder, ports.free_port([self.port]))
        resources.callback(kdc.signal, signal.SIGKILL)
        (keys := folder / "keys.json").write_text(json.dumps(self.issuer.public_keys()))
        stack = Stack(folder / "stack", kafka_settings=self._settings(keys.as_uri()))
        resources.callback(lambda: [stack.kill(name) for name in stack.pids()])
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(
                "JAVA_TOOL_OPTIONS",
                f"-Djava.security.krb5.conf={folder}/krb5.conf "
                f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys.as_uri()}",
            )
            self.as_admin = stack.up()

    def variables(self, **settings):
        where = {"kafka_servers": f"{ports.HOST}:{self.port}", "kafka_protocol": "SASL_PLAINTEXT"}
        return {f"CALLPRINT_{name.upper()}": str(v) for name, v in (where | settings).items()}

    def oauth(self, **changes):
        settings = {
            "kafka_mechanism": "OAUTHBEARER",
            "kafka_token_url": f"http://{ports.HOST}:{self.issuer.server_port}/token",
            "kafka_user": "fraud",
            "kafka_password": self.secret,
            "kafka_scope": "kafka",
        }
        return Settings.load(environment=self.variables(**settings | changes)).kafka

    def _settings(self, keys):
        users = " ".join(f'user_{name}="{self.secret}"' for name in ("service", "operator"))
        ours = f"CLIENT://{ports.HOST}:{{kafka_port}},IN://{ports.HOST}:{self.port}"
        mechanisms = {
            "sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER,GSSAPI",
            "plain.sasl.jaas.config": f"{SECURITY}.plain.PlainLoginModule required {users};",
            "oauthbearer.sasl.jaas.config": (
                f"{SECURITY}.oauthbearer.OAuthBearerLoginModule required;"
            ),
            "oauthbearer.sasl.server.callback.handler.class": (
                f"{SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler"
            ),
            "oauthbearer.connections.max.reauth.ms": "60000",
            "gssapi.sasl.jaas.config": (
                "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true "
                f'storeKey=true keyTab="{self.folder}/broker.keytab" '
                f'principal="kafka/{ports.HOST}@{REALM}";'
            ),
        }
        return {f"listener.name.in.{name}": value for name, value in mechanisms.items()} | {
            "listeners": f"{ours},CONTROLLER://{ports.HOST}:{{controller_port}}",
            "advertised.listeners": ours,
            "listener.security.protocol.map": (
                "CLIENT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT,IN:SASL_PLAINTEXT"
            ),
            "sasl.kerberos.service.name": "kafka",
            "sasl.oauthbearer.jwks.endpoint.url": keys,
            "sasl.oauthbearer.expected.audience": "kafka",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:callprint;User:fraud",
        }


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with ExitStack() as resources:
        yield Broker(tmp_path_factory.mktemp("logins"), resources)


def there_and_back(kafka, between=lambda: None):
    kafka = kafka.model_copy(update={"topic_prefix": secrets.token_hex(4)})
    with Cluster(kafka) as cluster, Producer(kafka) as producer:
        cluster.create_missing(["alerts"])
        producer.send("alerts", b"before")
        producer.confirm()
        between()
        producer.send("alerts", b"after")
        producer.confirm()
        found = [record.value for batch in read_topic(cluster, "alerts") for record in batch]
    assert found == [b"before", b"after"]


def test_oauth_clients_outlive_their_first_token(broker):
    def until_every_token_so_far_has_expired():
        expiry = broker.issuer.last_expiry
        eventually(lambda: time.time() > expiry + 1)

    there_and_back(broker.oauth(), until_every_token_so_far_has_expired)


def test_a_token_may_come_from_a_file(broker, tmp_path):
    (path := tmp_path / "token").write_text(f"{broker.issuer.token()}\n")
    variables = broker.variables(
        kafka_mechanism="OAUTHBEARER", kafka_token_file=path, kafka_extensions="pool=fraud"
    )
    there_and_back(kafka := Settings.load(environment=variables).kafka)
    path.write_text(expired := broker.issuer.token(life=-600))
    with pytest.raises(InputError, match="refused the token") as caught:
        Cluster(kafka)
    assert expired not in str(caught.value)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"kafka_password": "not-the-secret"}, "refused the client 'fraud'"),
        ({"kafka_scope": "billing"}, "refused the token"),
        ({"kafka_token_url": ""}, "needs kafka_token_url or kafka_token_file"),
        ({"kafka_token_url": "http://issuer.example/token"}, "CALLPRINT_KAFKA_TOKEN_URL"),
        ({"kafka_mechanism": "PLAIN"}, "make it OAUTHBEARER"),
    ],
)
def test_an_oauth_mistake_is_named(broker, mistake, words):
    with pytest.raises(InputError, match=words) as caught:
        Cluster(broker.oauth(**mistake))
    assert "not-the-secret" not in str(caught.value)


def test_an_issuer_that_is_down_is_an_outage(broker, monkeypatch, closed_port):
    monkeypatch.setattr(broker.issuer, "down", True)
    with pytest.raises(Outage, match="HTTP 503"):
        Cluster(broker.oauth(kafka_scope="unused"))
    with pytest.raises(Outage, match="cannot reach the token issuer"):
        Cluster(broker.oauth(kafka_token_url=f"http://{ports.HOST}:{closed_port}/token"))


def test_the_service_logs_in_with_a_keytab_and_names_its_mistakes(broker, tmp_path, closed_port):
    login = broker.variables(kafka_mechanism="GSSAPI", kafka_user="", kafka_password="")
    login |= broker.kerberos
    login |= {"KRB5_CLIENT_KTNAME": f"{broker.folder}/fraud.keytab", "KRB5CCNAME": "MEMORY:test"}
    with Deployment(broker.as_admin, tmp_path) as deployment:
        deployment.producer.send("calls", call("a", "b", "2025-01-02T10:00:00Z"))
        deployment.producer.confirm()
        deployment.cli("run", "--start", "2025-01-01", "--through", "2025-01-02", env=login)
        assert len(deployment.contacts()) == 1

        def failure(status=2, **changes):
            [line] = deployment.cli(
                "alerts", env=login | changes, status=status
            ).stderr.splitlines()
            return line

        assert "No Kerberos credentials" in failure(KRB5_CLIENT_KTNAME=f"{tmp_path}/absent")
        assert "not found in Kerberos database" in failure(CALLPRINT_KAFKA_SERVICE="other")
        (away := tmp_path / "krb5.conf").write_text(
            f"[libdefaults]\ndefault_realm = {REALM}\ndns_canonicalize_hostname = false\n"
            f"[realms]\n{REALM} = {{\nkdc = {ports.HOST}:{closed_port}\n}}\n"
        )
        assert "Cannot contact any KDC" in failure(status=1, KRB5_CONFIG=str(away))


def documented_rights(prefix):
    """The table of docs/deploy.md, as ACLs for the users `service` and `operator`."""
    table = DEPLOY_PAGE.read_text().split("## Kafka's rights")[1].split("\n## ")[0]
    for row in (line for line in table.splitlines() if "`callprint." in line and line[0] == "|"):
        resource, *cells = (cell.strip() for cell in row.strip("|").split("|"))
        kind, name = resource.replace("`", "").replace("callprint", prefix).split()
        pattern = ResourcePattern(ResourceType[kind.upper()], name)
        for user, cell in zip(("service", "operator"), cells, strict=True):
            for right in filter(None, cell.upper().split(", ")):
                operation = ACLOperation[right]
                yield ACL(f"User:{user}", "*", operation, ACLPermissionType.ALLOW, pattern)


def test_everything_works_under_exactly_the_documented_rights(broker, tmp_path):
    service, operator = (
        broker.variables(kafka_user=name, kafka_password=broker.secret)
        for name in ("service", "operator")
    )
    with Deployment(broker.as_admin, tmp_path) as deployment:
        kafka = deployment.settings.kafka
        deployment.cluster.create_missing()
        deployment.cluster.create_missing(["replayed"])
        assert "does not allow" in deployment.cli("alerts", env=operator, status=2).stderr
        with closing(KafkaAdminClient(**kafka.client_options())) as admin:
            assert not admin.create_acls(list(documented_rights(kafka.topic_prefix)))["failed"]

        (calls := tmp_path / "calls.csv").write_text("caller,callee,start\na,b,2025-01-02T10:00Z\n")
        (lines := tmp_path / "lines.csv").write_text("number,event,time\na,connected,2024-01-01\n")
        deployment.cli("send", calls, "--lines", lines, env=operator)
        deployment.producer.send("calls", call("a", "c", "02/01/2025 10:00"))
        deployment.producer.confirm()
        run = ("run", "--start", "2025-01-01", "--through", "2025-01-02")
        deployment.cli(*run, env=service)
        replay = ("dead-letters", "--replay", "--time-format", "%d/%m/%Y %H:%M")
        assert "Replayed: 1" in deployment.cli(*replay, env=operator).stderr
        for kind in ("alerts", "leads", "verdicts", "lines"):
            queue(deployment, kind, ["{}"])
        deployment.cli(*run, env=service)
        assert not deployment.store.unsent(1)
        with Cluster(Settings.load(environment=deployment.variables | service).kafka) as cluster:
            assert [len(batch) for batch in read_topic(cluster, "verdicts") if batch] == [1]
        for command in (["status"], ["alerts", "--leads"], ["forget", "a"]):
            deployment.cli(*command, env=operator)

        # Kafka hides a group that the service may not describe, and gives no sign of it.
        dead = TopicPartition(kafka.topic("dead-letters"), 0)
        with closing(KafkaConsumer(**kafka.client_options(), group_id="crm")) as reader:
            reader.commit({dead: OffsetAndMetadata(0, "", -1)})
        trimming = Settings.load(environment=deployment.variables | service).kafka
        for resource, name, words in (
            ("CLUSTER", "kafka-cluster", "Describe on the cluster"),
            ("GROUP", "*", "Describe on the group"),
        ):
            with Cluster(trimming) as cluster, pytest.raises(InputError, match=words):
                cluster.trim(0, {})
            pattern = ResourcePattern(ResourceType[resource], name)
            right = ACL(
                "User:service", "*", ACLOperation.DESCRIBE, ACLPermissionType.ALLOW, pattern
            )
            with closing(KafkaAdminClient(**kafka.client_options())) as admin:
                admin.create_acls([right])
        assert deployment.records("dead-letters")[0].offset == 0
