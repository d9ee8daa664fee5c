"""Jobs through the very commands that the files in deploy/ hold."""

import csv
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
import s3fs
import trustme
from deploy_files import CLUSTERS, DEPLOY, MANIFESTS, SERVICES, container
from moto.server import ThreadedMotoServer

import dask_mlfs as mlfs

COMPOSE = [SERVICES[role]["command"] for role in ("scheduler", "worker")]
COLUMNS = ["--text", "text", "--labels", "labels"]
LOOPBACK = ("127.0.0.1", ())


def commands(kind):
    return [container(CLUSTERS[kind][role])["args"] for role in ("scheduler", "worker")]


def expand(image, command, environment):
    """A container's command, with its paths, $(VARIABLES) and scheduler as they are here."""
    address = environment["DASK_SCHEDULER_ADDRESS"]
    words = (image.mounted(word).replace("tcp://scheduler:8786", address) for word in command)
    return [re.sub(r"\$\((\w+)\)", lambda name: environment[name[1]], word) for word in words]


@contextmanager
def running(image, scheduler, worker, environment=(), protocol="tcp", hosts=(LOOPBACK,) * 2):
    """Give the address of a cluster on `hosts`, each an address and a prefix to run there."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address = f"{protocol}://{hosts[0][0]}:{port}"
    starts = [[*scheduler, "--port", str(port), "--protocol", protocol]]
    starts += [worker] * (len(hosts) - 1)
    with ExitStack() as stack:
        for command, (host, under) in zip(starts, hosts, strict=True):
            own = dict(environment, DASK_SCHEDULER_ADDRESS=address, DASK_WORKER_NAME=host)
            here = ["--host", host, "--dashboard-address", f"{host}:0"]
            stack.enter_context(image.start(expand(image, command, own) + here, own, under))
        yield address


def compose_client(image, address, *arguments, environment=(), **options):
    client = SERVICES["client"]
    own = {name: image.mounted(value) for name, value in client["environment"].items()}
    command = [*client["entrypoint"], "--scheduler", address, "--wait", 60, *arguments[1:]]
    command.insert(1, arguments[0])
    return image.run(command, own | dict(environment), **options)


def ask(image, address, question, n_workers=1, **options):
    """The value of an expression about `client`."""
    script = f"""
import distributed, json, os
with distributed.Client({address!r}) as client:
    client.wait_for_workers({n_workers})
    print(json.dumps({question}))
"""
    return json.loads(image.run([sys.executable, "-c", script], **options))


def test_compose_from_a_read_only_wheel(image, news, finds_topics):
    facts = """*client.run(lambda: [
        os.getuid(), (package := __import__("dask_mlfs").__path__[0]),
        os.access(package, os.W_OK), os.access(os.environ["HOME"], os.W_OK),
    ]).values()"""
    with running(image, *COMPOSE) as address, finds_topics() as output:
        compose_client(image, address, "select", news, *COLUMNS, "-o", output)
        user, package, *writable = ask(image, address, facts)
    assert user != 0
    assert package == str(image.packages / "dask_mlfs")
    assert not any(writable)
    assert any(image.scratch.glob("numba/**/*.nbi"))


def test_kernels_compile_with_nowhere_to_cache_them(image):
    (image.data / "tiny.libsvm").write_text("0 1:1\n1 2:1\n")
    describe = ["dask-mlfs", "describe", image.data / "tiny.libsvm", "--json"]
    assert json.loads(image.run(describe, {"NUMBA_CACHE_DIR": ""}))["n_samples"] == 2


def test_the_kubernetes_job(image, finds_topics):
    job = container(MANIFESTS["DaskJob"]["spec"]["job"])
    with running(image, *commands("DaskJob")) as address, finds_topics():
        environment = {each["name"]: image.mounted(each["value"]) for each in job["env"]}
        environment["DASK_SCHEDULER_ADDRESS"] = address
        image.run(expand(image, job["args"], environment), environment)


def test_the_kubernetes_cluster_over_tls(image, news, finds_topics):
    def settings(name):
        authority, prefix = trustme.CA(), "DASK_DISTRIBUTED__COMM__"
        ca, key = image.data / f"{name}-ca.pem", image.data / f"{name}.pem"
        authority.cert_pem.write_to_path(ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(key)
        return {f"{prefix}REQUIRE_ENCRYPTION": "True", f"{prefix}TLS__CA_FILE": str(ca)} | {
            f"{prefix}TLS__{role}__{part}": str(key)
            for role in ("SCHEDULER", "WORKER", "CLIENT")
            for part in ("CERT", "KEY")
        }

    ours, other = settings("ours"), settings("other")
    select = ["select", news, *COLUMNS]
    with running(image, *commands("DaskCluster"), ours, "tls") as address, finds_topics() as output:
        compose_client(image, address, *select, "-o", output, environment=ours)
        refusal = compose_client(image, address, *select, "--wait", 2, environment=other, status=1)
    assert len(refusal.splitlines()) == 1
    assert f"Cannot reach a scheduler at {address}" in refusal


@pytest.fixture
def s3(monkeypatch):
    """The environment for a server on loopback, such that no other endpoint is looked for."""
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    yield environment
    server.stop()


def test_data_corpus_and_model_on_s3(image, news, s3):
    store = s3fs.S3FileSystem(endpoint_url=s3["AWS_ENDPOINT_URL"], use_listings_cache=False)
    store.mkdir("bucket")
    store.put(str(news), "bucket/news.csv")
    data, corpus, model = (f"s3://bucket/{name}" for name in ("news.csv", "corpus", "news.mlfs"))
    with running(image, *COMPOSE, s3) as address:
        for step in (
            ["prepare", data, *COLUMNS, "--block-size", "3kB", "-o", corpus],
            ["train", corpus, "-k", 3, "-o", model],
            ["predict", model, data, "--text", "text", "--json"],
        ):
            output = compose_client(image, address, *step, environment=s3)
    assert sorted(store.ls("bucket")) == ["bucket/corpus", "bucket/news.csv", "bucket/news.mlfs"]
    truth = [set(row["labels"].split("|")) for row in csv.DictReader(news.read_text().splitlines())]
    assert [set(row["labels"]) for row in json.loads(output)] == truth


def test_replacing_a_corpus_on_s3(s3):
    store = s3fs.S3FileSystem(endpoint_url=s3["AWS_ENDPOINT_URL"], use_listings_cache=False)
    store.mkdir("again")
    for n_rows in (30, 20):
        mlfs.write(mlfs.datasets.make_matrix(n_rows, 500, 3), "s3://again/corpus", overwrite=True)
    assert mlfs.read("s3://again/corpus").Y.compute().shape == (20, 3)
    assert store.ls("again") == ["again/corpus"]


@pytest.fixture
def hosts():
    """Three network namespaces, joined by a bridge in the first and to nothing else."""
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("making network namespaces needs root and ip")

    def ip(arguments):
        subprocess.run(["ip", *arguments.split()], check=True)

    hub, *_ = names = [f"dask-mlfs-{os.getpid()}-{number}" for number in range(3)]
    with ExitStack() as stack:
        for number, name in enumerate(names):
            ip(f"netns add {name}")
            stack.callback(ip, f"netns delete {name}")
            if name == hub:
                ip(f"-n {hub} link add eth0 type bridge")
            else:
                ip(f"-n {hub} link add to{number} type veth peer name eth0 netns {name}")
                ip(f"-n {hub} link set to{number} master eth0 up")
            ip(f"-n {name} address add 192.0.2.{number + 1}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
            ip(f"-n {name} link set lo up")
        yield [(f"192.0.2.{n}", ("ip", "netns", "exec", name)) for n, name in enumerate(names, 1)]


def test_workers_in_separate_network_namespaces(image, news, finds_topics, hosts):
    under = hosts[0][1]
    sent = "list(client.run(lambda dask_worker: dask_worker.transfer_outgoing_count_total).items())"
    with running(image, *COMPOSE, hosts=hosts) as address, finds_topics() as output:
        before = dict(ask(image, address, sent, n_workers=2, under=under))
        select = ["select", news, *COLUMNS, "--block-size", "3kB", "-o", output]
        compose_client(image, address, *select, under=under)
        after = dict(ask(image, address, sent, under=under))
    assert {each.split(":")[1] for each in after} == {"//192.0.2.2", "//192.0.2.3"}
    assert all(after[worker] > before[worker] for worker in after)


def test_the_slurm_job_script(tmp_path):
    with runpy.run_path(DEPLOY / "slurm.py")["make_cluster"](tmp_path, "lo", "short") as cluster:
        script = cluster.job_script()
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    for part in ("-p short", "--cpus-per-task=1", "--mem=2G", "--nthreads 1", "tls://127.0.0.1"):
        assert part in script


def test_the_slurm_example(image, news, finds_topics):
    """Stand-ins for sbatch and scancel run each job script here."""
    tools = image.root / "slurm"
    tools.mkdir()
    for name, body in {
        "sbatch": 'bash -c "$(cat "$1")" >/dev/null 2>&1 &\necho "Submitted batch job $!"',
        "scancel": 'kill "$1"',
    }.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    with finds_topics() as output:
        example = [sys.executable, DEPLOY / "slurm.py", news, output]
        path = {"PATH": f"{tools}:{image.environment['PATH']}"}
        image.run([*example, "--interface", "lo", "--workers", 1], path)
