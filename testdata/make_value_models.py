#!/usr/bin/env python3
"""Makes values/, a model for each type that gives its input back, and values.csv, which every front end is tested against.

A value's outcome is what NumPy makes of it, unless the list below says why we refuse it. Needs Python TensorFlow 2.19.
"""

import pathlib
import shutil

import tensorflow as tf
from saving import concrete, save

TARGET = pathlib.Path(__file__).resolve().parent / "values"
RANGE, FRACTION, ROUNDED = "out of range", "not a whole number", "may have been rounded"
NOT_FINITE = ["NaN", "Infinity", "-Infinity"]

# For each type, the values that it takes, and those that it refuses with the reason.
VALUES = {
    "float32": (
        ["0.1", "400", "16777217", "1e-50", "-1e-50", "1e-45", "1e-400", "3.4028235e38", "18446744073709551615", *NOT_FINITE],
        {"1e39": RANGE, "-1e39": RANGE, "3.4028236e38": RANGE, "1e400": RANGE, "1" + "0" * 39: RANGE},
    ),
    "float64": (["0.1", "1e39", "1e-400", "9007199254740993", *NOT_FINITE], {"1e400": RANGE, "1" + "0" * 309: RANGE}),
    "float16": (["0.1", "65519.0", "1e-10", "2049", *NOT_FINITE], {"65520.0": RANGE, "-70000": RANGE, "1e39": RANGE}),
    "bfloat16": (["0.1", "3.39e38", "1e-50", "NaN"], {"3.4e38": RANGE}),
    "int8": (["-128", "127", "100.0"], {"-129": RANGE, "128": RANGE, "400.0": RANGE}),
    "uint8": (["0", "255"], {"-1": RANGE, "256": RANGE}),
    "int32": (["400.0", "4e2", "-0.0", "2147483647"], {"2147483648": RANGE, "1.5": FRACTION, "1e-50": FRACTION, "NaN": FRACTION, "Infinity": RANGE}),
    "int64": (["9007199254740993", "-9223372036854775808", "9007199254740992.0"], {"9223372036854775808": RANGE, "1e17": ROUNDED}),
    "uint64": (["18446744073709551615"], {"-1": RANGE, "18446744073709551616": RANGE}),
}


def outcome(text: str, dtype) -> str:
    if dtype.is_integer:
        return str(int(text) if text.lstrip("-").isdigit() else int(float(text)))
    return repr(float(dtype.as_numpy_dtype(float(text)))).replace("nan", "NaN").replace("inf", "Infinity")


def main() -> None:
    shutil.rmtree(TARGET, ignore_errors=True)
    lines = ["type,value,outcome,refusal"]
    for name, (taken, refused) in VALUES.items():
        dtype = tf.as_dtype(name)
        save(TARGET / name, {"serving_default": concrete(tf.identity, tf.TensorSpec([None], dtype, "x"))})
        lines += [f"{name},{text},{outcome(text, dtype)}," for text in taken]
        lines += [f"{name},{text},,{reason}" for text, reason in refused.items()]
    (TARGET.parent / "values.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
