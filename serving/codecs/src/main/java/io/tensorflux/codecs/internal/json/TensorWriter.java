package io.tensorflux.codecs.internal.json;

import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

import tools.jackson.core.JsonGenerator;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.codecs.internal.convert.Utf8;

/**
 * Writes a tensor, or one of its rows, as nested arrays. Numbers read back exactly, and
 * so does a string that is not UTF-8, since it is always written in base64.
 */
final class TensorWriter {

	private final String name;

	private final Tensor tensor;

	private final boolean base64;

	private final ObjIntConsumer<JsonGenerator> element;

	TensorWriter(String name, Tensor tensor, boolean base64) {
		this.name = name;
		this.tensor = tensor;
		this.base64 = base64;
		this.element = tensor.isRagged() ? this::writeRow : elements(name, tensor, base64);
	}

	void writeFlat(JsonGenerator json) {
		json.writeStartArray();
		IntStream.range(0, this.tensor.size()).forEach(index -> this.element.accept(json, index));
		json.writeEndArray();
	}

	void writeWhole(JsonGenerator json) {
		write(json, 0, 0);
	}

	void writeRow(JsonGenerator json, int row) {
		write(json, 1, row);
	}

	private void write(JsonGenerator json, int axis, int index) {
		if (axis == 1 && this.tensor.isRagged()) {
			new TensorWriter(this.name, this.tensor.row(index), this.base64).writeWhole(json);
			return;
		}
		if (axis == this.tensor.rank()) {
			this.element.accept(json, index);
			return;
		}
		int length = this.tensor.dim(axis);
		json.writeStartArray();
		for (int i = 0; i < length; i++) {
			write(json, axis + 1, index * length + i);
		}
		json.writeEndArray();
	}

	private static ObjIntConsumer<JsonGenerator> elements(String name, Tensor tensor, boolean base64) {
		return switch (tensor.type()) {
			case FLOAT32, FLOAT16, BFLOAT16 -> {
				float[] values = tensor.toFloatArray();
				yield (json, i) -> json.writeNumber(values[i]);
			}
			case FLOAT64 -> {
				double[] values = tensor.toDoubleArray();
				yield (json, i) -> json.writeNumber(values[i]);
			}
			case BOOL -> {
				boolean[] values = tensor.toBooleanArray();
				yield (json, i) -> json.writeBoolean(values[i]);
			}
			case STRING -> {
				byte[][] values = tensor.toByteStrings();
				yield (json, i) -> {
					if (base64 || !Utf8.isValid(values[i])) {
						json.writeStartObject().writeBinaryProperty("b64", values[i]).writeEndObject();
					}
					else {
						json.writeUTF8String(values[i], 0, values[i].length);
					}
				};
			}
			case COMPLEX64, COMPLEX128 ->
				throw new InvalidInputException("The output '" + name + "' is complex, which JSON cannot carry.",
						"Export its real and imaginary parts.");
			default -> {
				long[] values = tensor.toLongArray();
				yield (tensor.type() == DType.UINT64) ? (json, i) -> json.writeNumber(Long.toUnsignedString(values[i]))
						: (json, i) -> json.writeNumber(values[i]);
			}
		};
	}

}
