"""Applies both kustomizations to a real API server, under the restricted Pod Security level.

    python -m benchmarks.deployment.kubernetes

It needs etcd, kube-apiserver, kube-controller-manager, kubectl and openssl on the PATH. Pod
Security only warns of a Deployment, and refuses its pods later, so the real controllers run too and
the pods are counted. There is no node, so no pod starts.
"""

import json
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from callprint.stack.ports import HOST, free_port
from harness.deployment import eventually

_DEPLOY = Path(__file__).parents[2] / "deploy"
_CONTROLLERS = "deployment,replicaset,statefulset,serviceaccount,disruption"


class Kubectl:
    """kubectl, bound to the one cluster that a file of settings names."""

    def __init__(self, config: Path) -> None:
        self._command = ["kubectl", f"--kubeconfig={config}", f"--cache-dir={config.parent}/cache"]

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run a command that may fail."""
        return subprocess.run([*self._command, *arguments], capture_output=True, text=True)

    def run(self, *arguments: str) -> str:
        """Run a command and return its output. A failure ends the program."""
        done = self.attempt(*arguments)
        if done.returncode:
            sys.exit(f"kubectl {' '.join(arguments)} failed:\n{done.stderr}")
        return done.stdout

    def objects(self, namespace: str, kinds: str) -> Any:
        """The objects of these kinds in a namespace."""
        return json.loads(self.run("get", kinds, "--namespace", namespace, "-o", "json"))["items"]


@contextmanager
def control_plane(folder: Path) -> Iterator[Kubectl]:
    """Run etcd, an API server and the controllers that create pods, on loopback."""
    ports: list[int] = []
    for _ in range(3):
        ports.append(free_port(ports))
    client_url, peer_url = (f"http://{HOST}:{port}" for port in ports[:2])
    key, tokens, config = (folder / name for name in ("accounts.key", "tokens.csv", "kubeconfig"))
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    token = secrets.token_hex(16)
    tokens.write_text(f"{token},admin,admin,system:masters\n")
    cluster = {
        "server": f"https://{HOST}:{ports[2]}",
        "certificate-authority": str(folder / "apiserver.crt"),
    }
    settings = {
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "local",
    }
    config.write_text(json.dumps(settings))
    kubectl = Kubectl(config)

    with ExitStack() as running:

        def start(*command: str) -> None:
            log = running.enter_context((folder / f"{command[0]}.log").open("wb"))
            process = running.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            running.callback(process.kill)

        start(
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={client_url}",
            f"--advertise-client-urls={client_url}",
            f"--listen-peer-urls={peer_url}",
        )
        start(
            "kube-apiserver",
            f"--etcd-servers={client_url}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--secure-port={ports[2]}",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={folder}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=callprint",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=10.0.0.0/24",
        )
        eventually(lambda: kubectl.attempt("get", "--raw", "/readyz").returncode == 0)
        start(
            "kube-controller-manager",
            f"--kubeconfig={config}",
            f"--controllers={_CONTROLLERS}",
            "--secure-port=0",
            "--leader-elect=false",
        )
        yield kubectl


def check(kubectl: Kubectl, name: str) -> None:
    """Apply one kustomization to a restricted namespace of its name, and wait for all its pods."""
    within = f"--namespace={name}"
    kubectl.run("create", "namespace", name)
    levels = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
    kubectl.run("label", "namespace", name, *levels)
    eventually(lambda: kubectl.objects(name, "serviceaccounts"))
    if "violates PodSecurity" not in kubectl.attempt("run", "plain", "--image=none", within).stderr:
        sys.exit("A pod with no security context was not refused, so this would prove nothing.")

    apply = ["apply", within, "--kustomize", str(_DEPLOY / name), "--validate=strict"]
    applied = kubectl.run(*apply, "--warnings-as-errors").splitlines()
    workloads = kubectl.objects(name, "deployments,statefulsets")
    wanted = sum(workload["spec"]["replicas"] for workload in workloads)

    def all_admitted() -> bool:
        for event in kubectl.objects(name, "events"):
            if event["reason"] == "FailedCreate":
                sys.exit(event["message"])
        return len(kubectl.objects(name, "pods")) == wanted

    eventually(all_admitted)
    # An upgrade applies the manifests over what is there.
    kubectl.run(*apply, "--warnings-as-errors")
    print(f"deploy/{name}: {len(applied)} objects applied twice, and all {wanted} pods admitted")


def main() -> None:
    with TemporaryDirectory() as folder, control_plane(Path(folder)) as kubectl:
        version = json.loads(kubectl.run("get", "--raw", "/version"))["gitVersion"]
        print(f"Kubernetes {version}")
        for kustomization in sorted(_DEPLOY.glob("*/kustomization.yaml")):
            check(kubectl, kustomization.parent.name)


if __name__ == "__main__":
    main()
