"""Writes explanations/shapley.json: Shapley values by their definition, a sum over all subsets.

Run it in this folder, after make_models.py and make_lookup_models.py.
"""

import json
import math
import pathlib

import numpy as np
import tensorflow as tf

HERE = pathlib.Path(__file__).resolve().parent


def shapley(folder: str, row: dict, baseline: dict) -> dict:
    loaded = tf.saved_model.load(str(HERE / folder / "1"))
    model = loaded.signatures["serving_default"]
    specs = model.structured_input_signature[1]
    features = [(name, i) for name in row for i in range(np.size(row[name]))]
    differing = [(name, i) for name, i in features if np.ravel(row[name])[i] != np.ravel(baseline[name])[i]]
    count = len(differing)
    subsets = np.arange(2**count)

    def run(chosen):
        inputs = {}
        for name, spec in specs.items():
            own = np.zeros((len(chosen), np.size(row[name])), bool)
            for bit, (owner, i) in enumerate(differing):
                if owner == name:
                    own[:, i] = chosen >> bit & 1
            mixed = np.where(own, np.ravel(row[name]), np.ravel(baseline[name]))
            inputs[name] = tf.constant(mixed.reshape(-1, *spec.shape[1:]), spec.dtype)
        return model(**inputs)["probability"].numpy().ravel().astype(np.float64)

    values = np.concatenate([run(subsets[start : start + 65536]) for start in range(0, len(subsets), 65536)])
    sizes = sum(subsets >> bit & 1 for bit in range(count))
    weights = np.array([math.factorial(s) * math.factorial(count - s - 1) / math.factorial(count) for s in range(count)])
    shares = dict.fromkeys(features, 0.0)
    for bit, feature in enumerate(differing):
        without = subsets[subsets >> bit & 1 == 0]
        shares[feature] = float(np.sum(weights[sizes[without]] * (values[without | 1 << bit] - values[without])))
    attributions = {(name if np.size(row[name]) == 1 else f"{name}[{i}]"): share for (name, i), share in shares.items()}
    return {"row": row, "baseline": baseline, "value": values[-1], "baseline_value": values[0], "attributions": attributions}


def main() -> None:
    history = np.random.default_rng(0).normal(size=16).round(2).tolist()
    payment = {"amount": 980.0, "country": "JP", "card_age_days": 3, "history": history, "online": True}
    typical = {"amount": 40.0, "country": "DE", "card_age_days": 700, "history": [0.0] * 16, "online": False}
    cases = {
        "fraud": shapley(
            "lookups/fraud",
            {"amount": [120.0], "channel": ["web"], "merchant_code": [7995]},
            {"amount": [20.0], "channel": ["pos"], "merchant_code": [5411]},
        ),
        "twelve_features": shapley("models/payment_risk", payment | {"history": history[:8] + [0.0] * 8}, typical),
        "twenty_features": shapley("models/payment_risk", payment, typical),
    }
    (HERE / "explanations").mkdir(exist_ok=True)
    (HERE / "explanations/shapley.json").write_text(json.dumps(cases) + "\n")


if __name__ == "__main__":
    main()
