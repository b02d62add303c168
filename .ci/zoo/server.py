"""Runs a server jar on loopback, and calls it with the binary tensors of the Open Inference Protocol."""

import contextlib
import http.client
import json
import pathlib
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from awkward import Tensors
from outcomes import Outcome

TYPES = {"BOOL": "bool", "UINT8": "uint8", "INT32": "int32", "INT64": "int64", "FP32": "float32", "FP64": "float64", "BYTES": "object"}
TYPE_NAMES = {dtype: name for name, dtype in TYPES.items()}
JSON_LENGTH = "Inference-Header-Content-Length"


class ServerFault(Exception):
    """The server gave neither an answer nor a refusal of the inputs, which no input excuses."""


@contextlib.contextmanager
def expecting_a_reply() -> Iterator[None]:
    try:
        yield
    except (OSError, http.client.HTTPException) as error:
        raise ServerFault(f"no reply: {error!r}") from error


def pack(tensor: np.ndarray) -> bytes:
    return b"".join(len(text).to_bytes(4, "little") + text for text in tensor.flat) if tensor.dtype == object else tensor.tobytes()


def unpack(data: bytes, dtype: str) -> np.ndarray:
    if dtype != "object":
        return np.frombuffer(data, dtype)
    texts = []
    while data:
        end = 4 + int.from_bytes(data[:4], "little")
        texts.append(data[4:end])
        data = data[end:]
    return np.array(texts, object)


def send(connection: http.client.HTTPConnection, model: str, inputs: Tensors) -> None:
    packed = {name: pack(tensor) for name, tensor in inputs.items()}
    described = [{"name": name, "shape": tensor.shape, "datatype": TYPE_NAMES[tensor.dtype.name], "parameters": {"binary_data_size": len(packed[name])}}
                 for name, tensor in inputs.items()]
    head = json.dumps({"inputs": described, "parameters": {"binary_data_output": True}}).encode()
    connection.request("POST", f"/v2/models/{model}/infer", b"".join([head, *packed.values()]), {JSON_LENGTH: len(head)})


def receive(connection: http.client.HTTPConnection) -> Outcome:
    reply = connection.getresponse()
    body = reply.read()
    if reply.status == 400:
        return json.loads(body)["error"]
    if reply.status != 200:
        raise ServerFault(f"status {reply.status}: {body[:400].decode(errors='replace')}")
    start, outputs = int(reply.getheader(JSON_LENGTH, len(body))), {}
    for output in json.loads(body[:start])["outputs"]:
        end = start + output["parameters"]["binary_data_size"]
        outputs[output["name"]] = unpack(body[start:end], TYPES[output["datatype"]]).reshape(output["shape"])
        start = end
    return outputs


class Server:
    def __init__(self, port: int, log: pathlib.Path) -> None:
        self.port, self.log, self.idle = port, log, []

    def log_tail(self) -> str:
        return self.log.read_text(errors="replace")[-3000:]

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def get(self, path: str) -> dict:
        with expecting_a_reply(), contextlib.closing(self.connect()) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            if reply.status != 200:
                raise ServerFault(f"status {reply.status} for {path}")
            return json.load(reply)

    def call_at_once(self, model: str, calls: list[Tensors]) -> list[Outcome]:
        """Sends every call on a connection of its own before it reads any answer, so that the calls meet in the queue."""
        connections = [self.idle.pop() if self.idle else self.connect() for _ in calls]
        with expecting_a_reply():
            for connection, inputs in zip(connections, calls):
                send(connection, model, inputs)
            outcomes = [receive(connection) for connection in connections]
        self.idle += connections
        return outcomes

    def call(self, model: str, inputs: Tensors) -> Outcome:
        return self.call_at_once(model, [inputs])[0]

    def describe(self, model: str) -> dict:
        """Returns what the actuator says of the model's default signature."""
        version = self.get(f"/actuator/tensorflow/models/{model}")["versions"][0]
        if "serving_default" not in version["signatures"]:
            raise ServerFault(f"it is not served: {version}")
        return version["signatures"]["serving_default"]

    def is_ready(self) -> bool:
        with contextlib.suppress(ServerFault):
            return self.get("/actuator/health/readiness")["status"] == "UP"
        return False


@contextlib.contextmanager
def serving(jar: pathlib.Path, models: pathlib.Path, flags: list[str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["java", "-Xmx1g", "-jar", jar.resolve(), "--server.address=127.0.0.1", f"--server.port={port}", "--port=0",
               f"--tensorflux.repository.path={models.resolve()}", "--management.endpoints.web.exposure.include=health,tensorflow", *flags]
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/log", "wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, cwd=scratch)
        try:
            server, deadline = Server(port, pathlib.Path(log.name)), time.monotonic() + 300
            while not server.is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{server.log_tail()}\nThe server did not become ready.")
                time.sleep(0.2)
            yield server
        finally:
            process.terminate()
            process.wait()
