"""Runs the unpacked layers of the server's image with its own entrypoint, environment and user.

The root is read-only, and /tmp forbids execution, so no library that is unpacked at run time could load.
This machine's C and C++ libraries stand in for the base image. It runs as root, in a mount namespace of its own.

Usage: check_image.py IMAGE_TAR EMPTY_FOLDER
"""

import contextlib
import csv
import json
import os
import pathlib
import platform
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import time
import urllib.error
import urllib.request
import zipfile

NATIVE = re.compile(r"\.(so(\.\d+)*|dll|dylib|jnilib)$")
BASE = re.compile(r"/(ld-linux.*|lib(c|m|dl|rt|pthread|z|stdc\+\+|gcc_s)\.so\.\d+)$")
ELF_MACHINE = {"x86_64": 62, "aarch64": 183}[platform.machine()]

root = pathlib.Path(sys.argv[2])
home = root / "opt/tensorflux"
http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def unpack():
    """Returns the image's configuration."""
    with tarfile.open(sys.argv[1]) as image:
        manifest = json.load(image.extractfile("manifest.json"))[0]
        for layer in manifest["Layers"]:
            output_of("tar", "--warning=no-unknown-keyword", "-xzpC", root, input=image.extractfile(layer).read())
        return json.load(image.extractfile(manifest["Config"]))["config"]


def check_files():
    assert [path.name for path in root.iterdir()] == ["opt"], list(root.iterdir())
    for path in filter(pathlib.Path.is_file, home.rglob("*")):
        if path.suffix == ".jar":
            packed = list(filter(NATIVE.search, zipfile.ZipFile(path).namelist()))
            assert not packed, f"{path.name} still holds {packed}"
        elif NATIVE.search(path.name):
            with path.open("rb") as library:
                header = library.read(20)
            assert header[:4] == b"\x7fELF" and header[18] == ELF_MACHINE, f"{path.name} is for another platform"


def add_base_and_mounts():
    libraries = output_of("ldd", home / "java/bin/java", home / "java/lib/libtensorflow_cc.so.2", text=True)
    for library in set(filter(BASE.search, libraries.split())):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    shutil.copytree("/usr/lib/locale/C.utf8", root / "usr/lib/locale/C.utf8")
    for source in ["models/fashion_mlp", "models/payment_risk", "tables", "sources/pictures"]:
        shutil.copytree(f"testdata/{source}", root / source)
    shutil.copytree("testdata/models/fashion_mlp", root / "models/pinned")
    shutil.copytree("testdata/optimizer/convolutional", root / "convolutional")
    for folder in ["tmp", "proc", "dev"]:
        (root / folder).mkdir()
    for device in ["null", "random", "urandom"]:
        (root / "dev" / device).touch()
    output_of("chmod", "a+rx", root)
    output_of("chmod", "-R", "a+rX", *(path for path in root.iterdir() if path.name != "opt"))
    output_of("mount", "--bind", "-o", "ro", root, root)
    output_of("mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", root / "tmp")
    output_of("mount", "--rbind", "/proc", root / "proc")
    for device in (root / "dev").iterdir():
        output_of("mount", "--bind", f"/dev/{device.name}", device)


def start(*arguments, **variables):
    def enter():
        user, group = map(int, config["User"].split(":"))
        os.chroot(root)
        os.chdir(config["WorkingDir"])
        os.setgroups([])
        os.setgid(group)
        os.setuid(user)

    environment = dict(entry.split("=", 1) for entry in config["Env"]) | variables
    return subprocess.Popen([*config["Entrypoint"], *arguments], env=environment, preexec_fn=enter)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(*arguments, **variables):
    port, grpc_port = free_port(), free_port()
    server = start("--server.address=127.0.0.1", f"--rest_api_port={port}", f"--port={grpc_port}", *arguments, **variables)

    def ask(path, body=None, **headers):
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", body and json.dumps(body).encode(), headers)
        return json.load(http.open(request, timeout=60))

    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                ask("/actuator/health/readiness")
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline, "The server did not become ready."
                time.sleep(0.1)
        yield pathlib.Path(f"/proc/{server.pid}"), ask, grpc_port
    finally:
        server.terminate()
        server.wait()


def assert_close(actual, expected):
    assert len(actual) == len(expected) and all(abs(a - b) < 1e-5 for a, b in zip(actual, expected)), (actual, expected)


def check_answer(ask, model, **headers):
    golden = json.loads(pathlib.Path("testdata/golden/fashion_mlp.json").read_text())
    reply = ask(f"/v1/models/{model}:predict", golden["request"], **headers)
    assert_close(sum(reply["outputs"], []), sum(golden["response"]["outputs"], []))


def check_server():
    # With -Xshare:on, the JVM does not start unless the archive fits.
    with serving("--tensorflux.repository.path=/models", "--tensorflux.models.pinned.optimize.backend=onnx",
                 TENSORFLUX_OPTIMIZE_BACKEND="tensorflow",
                 JAVA_TOOL_OPTIONS="-Xshare:on -Xlog:class+load:file=/tmp/classes.log") as (process, ask, grpc_port):
        for model, backend in [("fashion_mlp", "tensorflow"), ("pinned", "onnx")]:
            check_answer(ask, model)
            report = json.dumps(ask(f"/actuator/tensorflow/models/{model}"))
            assert set(re.findall(r'"backend": "(\w+)"', report)) == {backend}, report
        health = output_of("curl", "-sS", "--noproxy", "*", "--http2-prior-knowledge", "--data-binary", "@-",
                           "-H", "Content-Type: application/grpc", "-H", "TE: trailers",
                           f"http://127.0.0.1:{grpc_port}/grpc.health.v1.Health/Check", input=bytes(5))
        assert health == b"\0\0\0\0\2\x08\1", f"gRPC is not SERVING: {health}"
        assert re.search(r"^Uid:(\s+[1-9]\d*){4}$", (process / "status").read_text(), re.MULTILINE), "It runs as root."
        mapped = (process / "maps").read_text()
        for name in ["server/classes.jsa", "libtensorflow_cc", "libonnxruntime.so", "libjnidispatch", "libnetty_transport_native_epoll"]:
            assert f"/opt/tensorflux/java/lib/{name}" in mapped, f"{name} is not mapped from the image."
    sources = dict(re.findall(r"\] (\S+) source: (.*)", (root / "tmp/classes.log").read_text()))
    for name in ["io.tensorflux.server.TensorfluxServer", "org.springframework.boot.SpringApplication"]:
        assert sources[name] == "shared objects file", f"{name} came from {sources[name]}"


def check_settings():
    with serving(MODEL_NAME="fashion_mlp", TENSORFLUX_SECURITY_APIKEYS="a-key-for-this-check-only",
                 JAVA_TOOL_OPTIONS="-Xmx200m -XX:+UseSerialGC") as (_, ask, _):
        key = {"Authorization": "Bearer a-key-for-this-check-only"}
        check_answer(ask, "fashion_mlp", **key)
        assert "Tenured Gen" in json.dumps(ask("/actuator/metrics/jvm.memory.max", **key))
        try:
            check_answer(ask, "fashion_mlp")
            raise AssertionError("A caller without the key was answered.")
        except urllib.error.HTTPError as refusal:
            assert refusal.code == 401, refusal


def check_commands():
    assert start("check", "/models/fashion_mlp").wait() == 0
    # Snappy and Zstandard are native libraries too, and so is the reader of JPEG.
    files = ["/tables/clean.csv", "/tmp/größe.parquet", "/tmp/scored.csv.zst", "/tmp/scored.csv"]
    for source, target in zip(files, files[1:]):
        assert start("score", "/models/payment_risk", source, target).wait() == 0
    with open(root / "tmp/scored.csv") as scored:
        assert_close([float(row["probability"]) for row in csv.DictReader(scored)],
                     json.loads(pathlib.Path("testdata/tables/answers.json").read_text())["probability"])
    assert start("score", "/convolutional", "/sources/pictures/turned1.jpg", "/tmp/picture.csv", "--pixels=0..1").wait() == 0


config = unpack()
check_files()
add_base_and_mounts()
check_server()
check_settings()
check_commands()
unpacked = [path for path in (root / "tmp").rglob("*") if NATIVE.search(path.name)]
assert not unpacked, unpacked
print("The image works.")
