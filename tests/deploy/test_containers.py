"""What can be known of the image, the Compose file and the manifests without running them."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from callprint.cli import callprint
from callprint.settings import Settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
IMAGE_VARIABLES = dict(re.findall(r"(CALLPRINT_\w+)=(\S+)", DOCKERFILE))
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())
MANIFESTS = [
    manifest
    for name in KUSTOMIZATION["resources"]
    for manifest in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())
]


def of_kind(kind):
    return [manifest for manifest in MANIFESTS if manifest["kind"] == kind]


def accepted(arguments, variables):
    """The settings of a container with this command line and these variables."""
    name, *rest = arguments
    callprint.get_command(None, name).make_context(name, rest)
    return Settings.load(environment=IMAGE_VARIABLES | variables)


def port_of(arguments, settings):
    if arguments[0] == "console":
        return settings.console.console_port
    return settings.service.metrics_port


@pytest.fixture
def folder(tmp_path):
    """A copy of deploy/, as a fresh clone has it."""
    own = shutil.ignore_patterns(".env", "secrets")
    return shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=own)


def set_up(folder, *arguments):
    return subprocess.run([folder / "setup", *arguments], capture_output=True, text=True)


def test_the_image_is_given_all_that_the_wheel_needs_and_nothing_else():
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    folders = (package.split("/")[0] for package in packages)
    needed = {*folders, "LICENSE", "README.md", "constraints.txt", "pyproject.toml"}
    copies = re.findall(r"^COPY (?!--from)(.*) \S+$", DOCKERFILE, re.MULTILINE)
    assert set(" ".join(copies).split()) == needed
    assert set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)) == needed
    assert KUSTOMIZATION["images"][0]["newTag"] == PROJECT["project"]["version"]


def test_setup_needs_a_date_and_makes_its_secrets_once(folder):
    refused = set_up(folder, "yesterday")
    assert (refused.returncode, (folder / ".env").exists()) == (2, False)
    assert "YYYY-MM-DD" in refused.stderr

    def secrets():
        return {path.name: path.read_text() for path in (folder / "secrets").iterdir()}

    assert set_up(folder, "2025-01-01").returncode == 0
    made = secrets()
    assert made["neo4j_auth"] == f"neo4j/{made['neo4j_password']}"
    assert len(set(made.values())) == 9 and min(map(len, made.values())) >= 32
    assert (folder / "secrets").stat().st_mode & 0o777 == 0o700
    assert set_up(folder).returncode == 0
    assert secrets() == made


@pytest.mark.compose
@pytest.mark.parametrize(
    "overrides", [(), ("--file", "compose.shards.yaml")], ids=["one", "shards"]
)
def test_compose_accepts_its_file_and_callprint_its_settings(folder, overrides):
    set_up(folder, "2025-01-01")
    with (folder / ".env").open("a") as own:
        own.write("CALLPRINT_TRIM_AFTER=0\nCALLPRINT_LOG_FORMAT=text\n")
    command = ["docker-compose", "--file", "compose.yaml", *overrides, "config"]
    printed = subprocess.check_output(command, cwd=folder, timeout=60)
    config = yaml.safe_load(printed)
    assert all((folder / secret["file"]).exists() for secret in config["secrets"].values())
    for service in config["services"].values():
        assert service["healthcheck"]["test"]
        assert all("127.0.0.1" in str(port) for port in service["ports"])
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+", service["image"])
        variables = service.get("environment", {})
        mounted = {f"/run/secrets/{secret['source']}" for secret in service.get("secrets", ())}
        assert (
            set(re.findall(r"/run/secrets/\w+", f"{variables}{service['healthcheck']}")) == mounted
        )
        if "build" in service:
            here = {k: v.replace("/run/", f"{folder}/") for k, v in variables.items()}
            settings = accepted(service["command"], here)
            assert str(settings.service.start) == "2025-01-01"
            assert (settings.kafka.trim_after, settings.service.log_format) == (0, "text")
            further = [name for name in config["services"] if name.startswith("neo4j-")]
            assert settings.neo4j.neo4j_shards == tuple(f"bolt://{n}:7687" for n in further)
            assert len(further) == 2 * bool(overrides)
            port = port_of(service["command"], settings)
            assert f":{port}/" in service["healthcheck"]["test"][-1]


def test_the_manifests_fit_the_schemas_of_kubernetes():
    for manifest in MANIFESTS:
        assert kubernetes_validate.validate(manifest, "1.32", strict=True)


def test_the_sharded_manifests_name_each_server_in_order():
    def read(name):
        return list(yaml.safe_load_all((DEPLOY / "kubernetes-shards" / name).read_text()))

    [overlay], [patch], (servers, service) = map(
        read, ("kustomization.yaml", "settings.yaml", "neo4j.yaml")
    )
    assert overlay["resources"] == ["../kubernetes", "neo4j.yaml"]
    for manifest in (patch, servers, service):
        assert kubernetes_validate.validate(manifest, "1.32", strict=True)
    assert service["spec"]["selector"] == servers["spec"]["template"]["metadata"]["labels"]
    assert "NEO4J_AUTH" not in str(servers)
    neo4j = accepted(["run"], patch["data"]).neo4j
    name, domain = servers["metadata"]["name"], service["metadata"]["name"]
    hosts = [f"bolt://{name}-{n}.{domain}:7687" for n in range(servers["spec"]["replicas"])]
    assert [neo4j.neo4j_uri, *neo4j.neo4j_shards] == hosts


def test_each_selector_finds_its_pods():
    pods = {d["metadata"]["name"]: d["spec"]["template"] for d in of_kind("Deployment")}
    for manifest in (*of_kind("Deployment"), *of_kind("PodDisruptionBudget"), *of_kind("Service")):
        name, selector = manifest["metadata"]["name"], manifest["spec"]["selector"]
        wanted = selector.get("matchLabels", selector).items()
        found = {pod for pod in pods if wanted <= pods[pod]["metadata"]["labels"].items()}
        scraped = {"callprint-ingest", "callprint-detect"}
        assert found == (scraped if name == "callprint-metrics" else {name})


@pytest.mark.parametrize("manifest", of_kind("Deployment"), ids=lambda m: m["metadata"]["name"])
def test_callprint_accepts_each_pods_settings(manifest, tmp_path):
    pod = manifest["spec"]["template"]["spec"]
    [container], [shared] = pod["containers"], of_kind("ConfigMap")
    assert pod["enableServiceLinks"] is False
    assert f"USER {pod['securityContext']['runAsUser']}:" in DOCKERFILE

    variables = shared["data"] | {v["name"]: v["value"] for v in container.get("env", ())}
    mounts = {Path(mount["mountPath"]) for mount in container["volumeMounts"]}
    for name, value in variables.items():
        if value.startswith("/"):
            assert Path(value).parent in mounts
            (tmp_path / name).write_text("s" * 32)
            variables[name] = str(tmp_path / name)
    settings = accepted(container["args"], variables)
    assert container["ports"][0]["containerPort"] == port_of(container["args"], settings)
