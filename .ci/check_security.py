"""Starts a server jar with TLS and keys, and calls it with curl and Python's grpcio.

Usage: check_security.py SERVER_JAR
"""

import contextlib
import json
import os
import pathlib
import socket
import subprocess
import sys
import tempfile

import grpc

KEY = "a-key-for-this-check"
METADATA = "/inference.GRPCInferenceService/ServerMetadata"
PREDICT = "/v1/models/echo:predict"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def certify(name: str) -> tuple[pathlib.Path, pathlib.Path]:
    key, certificate = scratch / f"{name}.key", scratch / f"{name}.crt"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return key, certificate


def channel(port: int, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    address, options = f"127.0.0.1:{port}", [("grpc.max_reconnect_backoff_ms", 500), ("grpc.enable_http_proxy", 0)]
    return grpc.secure_channel(address, credentials, options) if credentials else grpc.insecure_channel(address, options)


def call(port: int, credentials: grpc.ChannelCredentials | None, method: str = METADATA, key: str = "") -> str:
    with channel(port, credentials) as opened:
        try:
            opened.unary_unary(method)(b"", timeout=60, metadata=[("authorization", f"Bearer {key}")] if key else [])
            return "OK"
        except grpc.RpcError as failure:
            return failure.code().name


def curl(url: str, *options) -> str:
    """Returns the status, which is 000 if there was no answer."""
    command = ["curl", "-s", "--noproxy", "*", "-m", "60", "-o", os.devnull, "-w", "%{http_code}", *options, url]
    return subprocess.run(command, capture_output=True, text=True).stdout


@contextlib.contextmanager
def server(credentials: grpc.ChannelCredentials, flags: list[str], variables: dict[str, str]):
    port, log = free_port(), scratch / "server.log"
    model = ["--model_name=echo", "--model_base_path=testdata/models/echo_f32", "--tensorflux.repository.remember-live=false"]
    with log.open("w") as output:
        command = ["java", "-jar", sys.argv[1], "--server.address=127.0.0.1", f"--port={port}", *model, *flags]
        process = subprocess.Popen(command, env=os.environ | variables, stdout=output, stderr=output)
    try:
        with channel(port, credentials) as opened:
            grpc.channel_ready_future(opened).result(300)
        yield port
        assert process.poll() is None
    except BaseException:
        print(log.read_text())
        raise
    finally:
        process.terminate()
        process.wait()
    assert KEY not in log.read_text() and "PRIVATE KEY" not in log.read_text()


with tempfile.TemporaryDirectory() as folder:
    scratch = pathlib.Path(folder)
    (server_key, server_cert), (client_key, client_cert) = certify("server"), certify("client")
    anonymous = grpc.ssl_channel_credentials(server_cert.read_bytes())
    known = grpc.ssl_channel_credentials(server_cert.read_bytes(), client_key.read_bytes(), client_cert.read_bytes())

    fields = {"server_key": server_key, "server_cert": server_cert, "custom_ca": client_cert}
    config = scratch / "ssl.cfg"
    config.write_text("".join(f"{name}: {json.dumps(pem.read_text())}\n" for name, pem in fields.items()) + "client_verify: true\n")
    rest = free_port()
    with server(known, [f"--ssl_config_file={config}", f"--rest_api_port={rest}"], {"TENSORFLUX_SECURITY_API_KEYS": f"other,{KEY}"}) as port:
        rows = ["-d", '{"instances": [[1]]}', "-H", f"Authorization: Bearer {KEY}"]
        mutual = ["--cacert", server_cert, "--cert", client_cert, "--key", client_key]
        assert curl(f"https://127.0.0.1:{rest}{PREDICT}", *mutual, *rows) == "200"
        assert curl(f"https://127.0.0.1:{rest}{PREDICT}", *mutual, *rows[:2]) == "401"
        assert curl(f"https://127.0.0.1:{rest}{PREDICT}", *mutual[:2], *rows) == "000"
        assert curl(f"http://127.0.0.1:{rest}{PREDICT}", *rows) != "200"
        assert curl(f"https://127.0.0.1:{rest}/v2/health/live", *mutual) == "200"
        assert call(port, known, key=KEY) == "OK"
        assert call(port, known) == "UNAUTHENTICATED"
        assert call(port, known, "/grpc.health.v1.Health/Check") == "OK"
        assert call(port, anonymous, key=KEY) == "UNAVAILABLE"
        assert call(port, None, key=KEY) == "UNAVAILABLE"

    variables = {"SERVER_PORT": str(rest), "SERVER_SSL_CERTIFICATE": str(server_cert), "SERVER_SSL_CERTIFICATE_PRIVATE_KEY": str(server_key)}
    with server(anonymous, ["--rest_api_port=0"], variables) as port:
        assert call(port, anonymous) == "OK"
        assert call(port, None) == "UNAVAILABLE"
        assert curl(f"https://127.0.0.1:{rest}/v2", "--cacert", server_cert) == "000"
print(f"TLS, keys and --rest_api_port=0 work in {sys.argv[1]}.")
