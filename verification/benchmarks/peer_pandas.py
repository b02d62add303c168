"""Scores a CSV file of payments as a Python user would. Usage: python peer_pandas.py MODEL INPUT OUTPUT"""

import sys

import pandas as pd
import tensorflow as tf

model, source, target = sys.argv[1:]
signature = tf.saved_model.load(model).signatures["serving_default"]
frame = pd.read_csv(source)
answers = signature(
    amount=tf.constant(frame["amount"].to_numpy("float32")),
    country=tf.constant(frame["country"].to_numpy(object)),
    card_age_days=tf.constant(frame["card_age_days"].to_numpy(), signature.structured_input_signature[1]["card_age_days"].dtype),
    online=tf.constant(frame["online"].to_numpy()),
    history=tf.constant(frame.filter(like="history_").to_numpy("float32")),
)
frame.assign(**{name: value.numpy() for name, value in answers.items()}).to_csv(target, index=False)
