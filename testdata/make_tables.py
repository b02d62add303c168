"""Writes one table of payments as pandas, Arrow and TensorFlow save it, with Python's answers.

Needs conda-forge's tensorflow-cpu=2.19.1, pandas and pyarrow. Usage: python make_tables.py TESTDATA_DIR
"""

import datetime
import decimal
import json
import pathlib
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf

ROWS = 40


def payments() -> pd.DataFrame:
    random = np.random.default_rng(22)
    return pd.DataFrame({
        "id": [f"{number:03}" for number in range(ROWS)],
        "amount": random.uniform(0, 3000, ROWS).round(2),
        "country": random.choice(["DE", "JP", "US", "XX"], ROWS),
        "card_age_days": random.integers(0, 3000, ROWS),
        "online": random.random(ROWS) < 0.5,
        "history": random.normal(size=(ROWS, 16)).round(3).tolist(),
    })


def example(row) -> bytes:
    def feature(value):
        values = value if isinstance(value, list) else [value]
        if isinstance(values[0], str):
            return tf.train.Feature(bytes_list=tf.train.BytesList(value=[text.encode() for text in values]))
        if isinstance(values[0], float):
            return tf.train.Feature(float_list=tf.train.FloatList(value=values))
        return tf.train.Feature(int64_list=tf.train.Int64List(value=[int(number) for number in values]))

    return tf.train.Example(features=tf.train.Features(feature={name: feature(value) for name, value in row.items()})).SerializeToString()


def with_every_type(frame: pd.DataFrame) -> pa.Table:
    moment = datetime.datetime(2024, 3, 5, 10, 30, 0, 123456)
    table = pa.Table.from_pandas(frame)
    for name, value, kind in [
        ("at", moment, pa.timestamp("us", "UTC")),
        ("local", moment, pa.timestamp("ns")),
        ("day", moment.date(), pa.date32()),
        ("fee", decimal.Decimal("-1.50"), pa.decimal128(20, 2)),
        ("big", 2**64 - 1, pa.uint64()),
        ("raw", b"\xff\x00", pa.binary()),
        ("shop", {"name": "Zoë", "tags": ["a", None]}, None),
        ("counts", [("a", 1)], pa.map_(pa.string(), pa.int32())),
    ]:
        table = table.append_column(name, pa.array([value] + [None] * (ROWS - 1), kind))
    return table


def save_picture(root: pathlib.Path) -> None:
    picture = np.random.default_rng(22).integers(0, 256, (5, 7, 3), np.uint8)
    (root / "pictures").mkdir(exist_ok=True)
    (root / "pictures" / "noise.png").write_bytes(tf.io.encode_png(picture).numpy())
    (root / "pixels.json").write_text(json.dumps((tf.image.resize(picture, (2, 3)) / 127.5 - 1).numpy().ravel().tolist()) + "\n")


def main(testdata: pathlib.Path) -> None:
    root = testdata / "tables"
    root.mkdir(exist_ok=True)
    frame = payments()
    signature = tf.saved_model.load(str(testdata / "models/payment_risk/1")).signatures["serving_default"]
    answers = signature(**{name: tf.constant(frame[name].tolist(), spec.dtype) for name, spec in signature.structured_input_signature[1].items()})
    (root / "answers.json").write_text(json.dumps({name: value.numpy().tolist() for name, value in answers.items()}) + "\n")

    wide = frame.drop(columns="history").join(pd.DataFrame(frame["history"].tolist()).add_prefix("history_"))
    wide.to_csv(root / "clean.csv", index=False)
    wide.to_csv(root / "clean.tsv.gz", index=False, sep="\t", compression={"method": "gzip", "mtime": 0})
    wide.astype({"card_age_days": float}).to_csv(root / "german.csv", sep=";", decimal=",", encoding="utf-8-sig")
    frame.to_csv(root / "lists.csv", index=False)
    frame.assign(history=frame["history"].map(np.array)).to_csv(root / "arrays.csv", index=False)
    frame.to_json(root / "clean.jsonl", orient="records", lines=True)
    pq.write_table(with_every_type(frame), root / "types.parquet")
    pq.write_table(pa.Table.from_pandas(frame), root / "pages.parquet", compression="zstd", data_page_version="2.0", row_group_size=25,
                   data_page_size=64, write_batch_size=4, write_page_checksum=True)
    frame.to_parquet(root / "inner.parquet.gzip", compression="gzip")
    with tf.io.TFRecordWriter(str(root / "clean.tfrecord.gz"), "GZIP") as writer:
        for row in frame.to_dict("records"):
            writer.write(example(row))
    save_picture(root)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
