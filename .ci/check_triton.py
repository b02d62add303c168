"""Starts a server jar on the test models, and calls it with Triton's own client in each mode.

Usage: check_triton.py SERVER_JAR
"""

import itertools
import json
import pathlib
import socket
import subprocess
import sys
import time

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import triton_to_np_dtype


def check_models(client: triton.InferenceServerClient) -> None:
    for name, binary, packing in itertools.product(["payment_risk", "text_embed"], [False, True], [None, "gzip", "deflate"]):
        golden = json.loads(pathlib.Path(f"testdata/golden/{name}.json").read_text("utf-8"))
        inputs = []
        for spec in client.get_model_metadata(name)["inputs"]:
            values = np.array(golden["request"]["inputs"][spec["name"]], triton_to_np_dtype(spec["datatype"]))
            inputs.append(triton.InferInput(spec["name"], values.shape, spec["datatype"]).set_data_from_numpy(values, binary))
        expected = golden["response"]["outputs"]
        outputs = [triton.InferRequestedOutput(key, binary) for key in expected]
        result = client.infer(name, inputs, outputs=outputs, request_compression_algorithm=packing, response_compression_algorithm=packing)
        for key, values in expected.items():
            np.testing.assert_allclose(result.as_numpy(key), values, atol=1e-5)

    strings = np.array([b"\xff\x00", b""], object)
    echoed = client.infer("echo_str", [triton.InferInput("x", [2], "BYTES").set_data_from_numpy(strings)])
    assert list(echoed.as_numpy("y")) == list(strings)

    scores = triton.InferInput("x", [1, 3], "FP32").set_data_from_numpy(np.float32([[1, 3, 2]]))
    top = client.infer("echo_f32", [scores], outputs=[triton.InferRequestedOutput("y", class_count=2)])
    assert top.as_numpy("y").tolist() == [[b"3.000000:1", b"2.000000:2"]]
    assert client.get_inference_statistics("echo_f32")["model_stats"][0]["inference_count"] == 1
    client.load_model("echo_f32", config=json.dumps({**client.get_model_config("echo_f32"), "max_batch_size": 8}))
    assert client.get_model_config("echo_f32")["max_batch_size"] == 8

    client.unload_model("echo_f32")
    assert not client.is_model_ready("echo_f32")
    client.load_model("echo_f32")
    assert {"name": "echo_f32", "version": "1", "state": "READY", "reason": ""} in client.get_model_repository_index()


def connect(port: int) -> triton.InferenceServerClient:
    client = triton.InferenceServerClient(f"127.0.0.1:{port}")
    for _ in range(600):
        try:
            if client.is_server_ready():
                return client
        except OSError:
            pass
        time.sleep(0.2)
    sys.exit("The server did not become ready.")


def main(jar: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--server.address=127.0.0.1", f"--server.port={port}", "--port=0", "--tensorflux.repository.path=testdata/models"]
    server = subprocess.Popen(["java", "-jar", jar, *flags, "--tensorflux.web.load-enabled=true", "--logging.level.root=warn"])
    try:
        check_models(connect(port))
        print(f"tritonclient works with {jar} in JSON, binary, gzip and deflate modes.")
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    main(sys.argv[1])
