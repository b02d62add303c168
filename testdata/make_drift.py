"""Writes testdata/drift/psi.json: pairs of samples, and their population stability index by NumPy."""

import json
import pathlib

import numpy as np


def psi(before: np.ndarray, after: np.ndarray) -> float:
    """Bins end at the deciles of the first sample, and NaN has a bin of its own."""
    edges = np.nanquantile(before, np.arange(1, 10) / 10, method="inverted_cdf")

    def shares(values: np.ndarray) -> np.ndarray:
        counts = np.bincount(np.searchsorted(edges, values[~np.isnan(values)]), minlength=10)
        return np.maximum(np.append(counts, np.isnan(values).sum()) / len(values), 1e-4)

    return float(np.sum((shares(after) - shares(before)) * np.log(shares(after) / shares(before))))


random = np.random.default_rng(21)
baseline = random.normal(size=200).round(3)
windows = {
    "same": random.normal(size=200).round(3),
    "shifted": random.normal(0.5, size=200).round(3),
    "scaled": random.normal(scale=100, size=200).round(3),
    "holes": np.where(random.random(200) < 0.2, np.nan, random.normal(size=200).round(3)),
}
cases = {name: {"values": [None if np.isnan(v) else v for v in values], "psi": psi(baseline, values)} for name, values in windows.items()}
file = pathlib.Path(__file__).parent / "drift" / "psi.json"
file.parent.mkdir(exist_ok=True)
file.write_text(json.dumps({"baseline": baseline.tolist(), "windows": cases}, separators=(",", ":")) + "\n")
