"""Serves fashion_mlp with FastAPI, with a worker for each core. Usage: peer_fastapi.py PORT"""

import os
import pathlib
import sys

import numpy as np
import orjson
import uvicorn
from fastapi import FastAPI, Request, Response


def make_app() -> FastAPI:
    import tensorflow as tf

    # Each worker has one core, and a call this short is quickest on the event loop.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = tf.saved_model.load("testdata/models/fashion_mlp/1")
    app = FastAPI()

    @app.post("/v1/models/fashion_mlp:predict")
    async def predict(request: Request) -> Response:
        pixels = np.array(orjson.loads(await request.body())["instances"], np.float32)
        scores = model.signatures["serving_default"](pixels=tf.constant(pixels))["output_0"].numpy()
        return Response(orjson.dumps({"predictions": scores}, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")

    return app


if __name__ == "__main__":
    uvicorn.run("peer_fastapi:make_app", factory=True, app_dir=str(pathlib.Path(__file__).parent), host="127.0.0.1", port=int(sys.argv[1]),
                workers=len(os.sched_getaffinity(0)), loop="uvloop", http="httptools", access_log=False, timeout_worker_healthcheck=60)
