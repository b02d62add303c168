"""Writes the models and the pandas file of the tests on cells, and checks a scored copy of that file.

Needs conda-forge's tensorflow-cpu=2.19.1, pandas and pyarrow.
Usage: python make_cell_tables.py TESTDATA_DIR, or python make_cell_tables.py --check INPUT SCORED

The files named spark_* in tables/cells were written by Spark 4.3, from a dense vector (1, 2, 3), a sparse one
(0, 5, 0) and texts with quotes and backslashes.
"""

import datetime
import decimal
import pathlib
import sys

import pandas as pd


def frame() -> pd.DataFrame:
    return pd.DataFrame({
        "x": [1.0, 2.0, 3.0],
        "size": pd.Categorical(["large", None, "small"], ["small", "unused", "large"], ordered=True),
        "user": pd.array([1234567890123456789, None, 1], "Int64"),
        "at": pd.to_datetime(["2024-03-01 00:30:00.0", "2024-03-01 00:30:07.5", None]).tz_localize("Europe/Berlin"),
        "clock": [datetime.time(10), datetime.time(10, 0, 7), None],
        "span": pd.interval_range(0, 3),
        "fee": [decimal.Decimal("1.50")] * 3,
        "nothing": [None] * 3,
    }, pd.Index(["a", "b", "c"], name="key"))


def save_models(root: pathlib.Path) -> None:
    import tensorflow as tf
    from saving import concrete, save

    def unzip(data):
        return tf.strings.length(tf.io.decode_compressed(data, "GZIP", name="unzip"))

    texts = tf.TensorSpec([None], tf.string, "x")
    save(root / "decoders", {
        "unzips_input": concrete(unzip, texts),
        "unzips_file": concrete(lambda x: tf.map_fn(lambda path: unzip(tf.io.read_file(path)), x, fn_output_signature=tf.int32), texts),
    })


def check(source: str, scored: str) -> None:
    given = pd.read_parquet(source)
    pd.testing.assert_frame_equal(pd.read_parquet(scored).iloc[:, :given.shape[1]], given)


if __name__ == "__main__":
    if sys.argv[1] == "--check":
        check(*sys.argv[2:])
    else:
        tables = pathlib.Path(sys.argv[1]) / "tables/cells"
        frame().to_parquet(tables / "categories.parquet", compression="lz4")
        save_models(tables)
