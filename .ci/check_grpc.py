"""Starts a server jar on the test models, and calls it over gRPC with other projects' clients.

Usage: check_grpc.py SERVER_JAR GRPCURL [TF_SERVING_CHECKOUT]
With a checkout of TF Serving, it also makes stubs from upstream's own .proto files, which needs conda-forge's TensorFlow: that brings protoc and its gRPC plugin.
"""

import contextlib
import json
import pathlib
import queue
import socket
import subprocess
import sys
import tempfile

import grpc
import numpy as np


def golden(name: str) -> tuple[dict, dict]:
    record = json.loads(pathlib.Path(f"testdata/golden/{name}.json").read_text("utf-8"))
    return record["request"]["inputs"], record["response"]["outputs"]


def check_triton(address: str) -> None:
    import tritonclient.grpc as triton
    from tritonclient.utils import triton_to_np_dtype

    client = triton.InferenceServerClient(address)
    assert client.is_server_live() and client.is_model_ready("echo_f32") and not client.is_model_ready("absent")
    for name in ["payment_risk", "text_embed"]:
        given, expected = golden(name)
        inputs = []
        for spec in client.get_model_metadata(name).inputs:
            values = np.array(given[spec.name], triton_to_np_dtype(spec.datatype))
            inputs.append(triton.InferInput(spec.name, values.shape, spec.datatype).set_data_from_numpy(values))
        result = client.infer(name, inputs, compression_algorithm="gzip")
        for key, values in expected.items():
            np.testing.assert_allclose(result.as_numpy(key), values, atol=1e-5)

    # This is larger than gRPC's usual limit of 4 MB.
    large = triton.InferInput("x", [1, 2_000_000], "FP32").set_data_from_numpy(np.arange(2_000_000, dtype=np.float32)[None])
    top = client.infer("echo_f32", [large], outputs=[triton.InferRequestedOutput("y", class_count=1)])
    assert top.as_numpy("y").tolist() == [[b"1999999.000000:1999999"]]
    assert client.get_inference_statistics("echo_f32").model_stats[0].inference_count == 1
    assert client.get_model_config("echo_f32", as_json=True)["config"]["input"][0]["data_type"] == "TYPE_FP32"

    replies = queue.Queue()
    client.start_stream(lambda result, error: replies.put(error or result.as_numpy("y").item()))
    for i in range(200):
        row = triton.InferInput("x", [1, 1], "FP32").set_data_from_numpy(np.float32([[i]]))
        client.async_stream_infer("absent" if i == 7 else "echo_f32", [row])
    answers = [replies.get(timeout=30) for _ in range(200)]
    client.stop_stream()
    assert "absent" in str(answers.pop(7)) and answers == [i for i in range(200) if i != 7]

    client.unload_model("echo_f32")
    assert not client.is_model_ready("echo_f32")
    client.load_model("echo_f32", config='{"max_batch_size": 8}')
    assert "READY" in [model.state for model in client.get_model_repository_index().models if model.name == "echo_f32"]


def check_grpcurl(program: str, address: str) -> None:
    def call(method: str, request: dict) -> str:
        return subprocess.check_output([program, "-plaintext", "-d", json.dumps(request), address, method], text=True)

    assert '"SERVING"' in call("grpc.health.v1.Health/Check", {})
    x = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 1}, {"size": 2}]}, "float_val": [1.5]}
    reply = call("tensorflow.serving.PredictionService/Predict", {"model_spec": {"name": "echo_f32"}, "inputs": {"x": x}})
    assert json.loads(reply)["outputs"]["y"]["float_val"] == [1.5, 1.5]
    config = [{"name": "added", "base_path": "testdata/models/echo_str", "model_version_policy": {"all": {}}}]
    call("tensorflow.serving.ModelService/HandleReloadConfigRequest", {"config": {"model_config_list": {"config": config}}})
    assert "AVAILABLE" in call("tensorflow.serving.ModelService/GetModelStatus", {"model_spec": {"name": "added"}})


def check_upstream_stubs(checkout: str, address: str) -> None:
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as stubs:
        files = [str(file) for part in ("apis", "config") for file in pathlib.Path(checkout, "tensorflow_serving", part).glob("*.proto")]
        paths = [f"-I{checkout}", f"-I{tf.sysconfig.get_include()}", f"--python_out={stubs}", f"--grpc_python_out={stubs}"]
        programs = pathlib.Path(sys.executable).parent
        subprocess.run([programs / "protoc", f"--plugin=protoc-gen-grpc_python={programs}/grpc_python_plugin", *paths, *files], check=True)
        sys.path.insert(0, stubs)
        from tensorflow_serving.apis import get_model_metadata_pb2, model_management_pb2, model_service_pb2_grpc
        from tensorflow_serving.apis import get_model_status_pb2, predict_pb2, prediction_service_pb2_grpc

    channel = grpc.insecure_channel(address)
    predictions, models = prediction_service_pb2_grpc.PredictionServiceStub(channel), model_service_pb2_grpc.ModelServiceStub(channel)
    reload = model_management_pb2.ReloadConfigRequest()
    config = reload.config.model_config_list.config.add(name="risk", base_path="testdata/models/payment_risk", version_labels={"stable": 1})
    config.model_version_policy.specific.versions.append(1)
    assert models.HandleReloadConfigRequest(reload).status.error_code == 0
    spec = {"name": "risk", "version_label": "stable"}
    assert models.GetModelStatus(get_model_status_pb2.GetModelStatusRequest(model_spec=spec)).model_version_status[0].state == 30
    metadata = predictions.GetModelMetadata(get_model_metadata_pb2.GetModelMetadataRequest(model_spec=spec, metadata_field=["signature_def"]))
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert metadata.metadata["signature_def"].Unpack(signatures)
    given, expected = golden("payment_risk")
    inputs = {name: tf.make_tensor_proto(given[name], info.dtype) for name, info in signatures.signature_def["serving_default"].inputs.items()}
    reply = predictions.Predict(predict_pb2.PredictRequest(model_spec=spec, inputs=inputs))
    np.testing.assert_allclose(reply.outputs["probability"].float_val, np.ravel(expected["probability"]), atol=1e-5)


@contextlib.contextmanager
def server(jar: str):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--server.address=127.0.0.1", "--rest_api_port=0", f"--port={port}", "--tensorflux.repository.path=testdata/models"]
    process = subprocess.Popen(["java", "-jar", jar, *flags, "--tensorflux.grpc.load-enabled=true", "--logging.level.root=warn"])
    try:
        grpc.channel_ready_future(grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.max_reconnect_backoff_ms", 500)])).result(120)
        yield f"127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


with server(sys.argv[1]) as served:
    if len(sys.argv) > 3:
        check_upstream_stubs(sys.argv[3], served)
        print("Stubs from TF Serving's own .proto files work.")
    else:
        check_triton(served)
        check_grpcurl(sys.argv[2], served)
        print("tritonclient.grpc and grpcurl work.")
