"""Makes the inputs that every model of the zoo is called with."""

import dataclasses
from collections.abc import Iterator

import numpy as np

Tensors = dict[str, np.ndarray]

TEXTS = ["a good film", "not good", "", "Bad, BAD film!", " ", "café 映画", "good " * 40, "unheard", "a"]


@dataclasses.dataclass(frozen=True)
class Input:
    """One input of a model. None in the shape is an open size, and the first axis holds the rows."""

    shape: tuple[int | None, ...]
    dtype: str = "float32"
    ids: int = 20
    """Integers below this are valid."""
    texts: tuple[str | bytes, ...] = tuple(TEXTS)


@dataclasses.dataclass(frozen=True)
class Kind:
    """A kind of call. It is made only for models that have an input to which it makes a difference."""

    label: str
    values: str = "noise"
    rows: int = 1
    length: int = 12


FOR_ALL = [Kind("one row"), Kind("another row"), Kind("three rows", rows=3), Kind("many rows", rows=23), Kind("zeros", "zeros"),
           Kind("constant", "constant", 2), Kind("no rows", rows=0)]
FOR_FLOATS = [Kind("tiny", "tiny", 2), Kind("large", "large", 2), Kind("off centre", "offset"), Kind("waves", "waves", 2),
              Kind("minute", "minute"), Kind("subnormal", "subnormal"), Kind("huge", "huge"),
              Kind("one NaN", "nan"), Kind("infinity", "inf"), Kind("minus infinity", "-inf"),
              Kind("a NaN in one of seven rows", "nan", 7)]
FOR_IDS = [Kind("padded ids", "padded", 4), Kind("an id too large", "beyond"), Kind("a negative id", "negative"),
           Kind("a bad id in one of seven rows", "beyond", 7)]
# The kernels of the zoo span 2, 3 or 5 steps, so these lengths fit each exactly, miss it by one, and miss it by more.
FOR_OPEN_SIZES = [*(Kind(f"length {n}", length=n) for n in range(6)), Kind("two long rows", rows=2, length=19)]


def floats(values: str, shape: list[int], random: np.random.Generator) -> np.ndarray:
    noise = random.standard_normal(shape)
    # The squares of minute and huge floats leave float32's range, and TensorFlow reads a subnormal one as zero.
    scales = {"zeros": 0, "tiny": 1e-6, "minute": 1e-30, "subnormal": 1e-40, "large": 300, "huge": 1e30}
    if values in ("nan", "inf", "-inf"):
        noise.flat[noise.size // 2] = float(values)
    elif values == "constant":
        return np.full(shape, 0.7)
    elif values == "offset":
        return noise + 30
    elif values == "waves":
        return np.sin(0.3 * np.arange(noise.size)).reshape(shape)
    return noise * scales.get(values, 1)


def integers(values: str, shape: list[int], limit: int, random: np.random.Generator) -> np.ndarray:
    ids = np.asarray(random.integers(0, limit, shape))
    if values in ("zeros", "constant"):
        ids[...] = 0 if values == "zeros" else limit - 1
    elif values in ("beyond", "negative"):
        ids.flat[ids.size // 2] = limit if values == "beyond" else -1
    elif values == "padded" and ids.ndim > 1:
        for row in range(len(ids)):
            ids[row, 2 * row :] = 0
    return ids


def tensor(spec: Input, kind: Kind, random: np.random.Generator) -> np.ndarray:
    open_axes = [axis for axis, size in enumerate(spec.shape) if size is None and axis > 0]
    # Only the first open size varies, so that a result can be empty along one axis alone.
    sizes = {0: kind.rows, **{axis: 7 for axis in open_axes}, **{axis: kind.length for axis in open_axes[:1]}}
    shape = [sizes[axis] if size is None else size for axis, size in enumerate(spec.shape)]
    if spec.dtype == "string":
        texts = np.array([text.encode() if isinstance(text, str) else text for text in spec.texts], object)
        return np.asarray(texts[integers(kind.values if kind.values in ("zeros", "constant") else "noise", shape, len(texts), random)], object)
    if "float" in spec.dtype:
        with np.errstate(over="ignore"):
            return np.asarray(floats(kind.values, shape, random), spec.dtype)
    return integers(kind.values, shape, {"bool": 2, "uint8": 256}.get(spec.dtype, spec.ids), random).astype(spec.dtype)


def calls(inputs: dict[str, Input], random: np.random.Generator) -> Iterator[tuple[Kind, Tensors]]:
    specs, kinds = inputs.values(), list(FOR_ALL)
    if any("float" in spec.dtype for spec in specs):
        kinds += FOR_FLOATS
    if any(spec.dtype.startswith("int") for spec in specs):
        kinds += FOR_IDS
    if any(None in spec.shape[1:] for spec in specs):
        kinds += FOR_OPEN_SIZES
    if any(spec.dtype == "string" for spec in specs):
        kinds += [Kind(f"other texts {n}", rows=1 + n % 2) for n in range(12)]
    for kind in kinds:
        yield kind, {name: tensor(spec, kind, random) for name, spec in inputs.items()}
