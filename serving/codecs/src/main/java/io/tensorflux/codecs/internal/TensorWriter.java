package io.tensorflux.codecs.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

import tools.jackson.core.JsonGenerator;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.Utf8;

/**
 * Writes a tensor, or one of its rows, as nested arrays.
 *
 * @param element writes the element with that index, or that row of a ragged tensor
 */
public record TensorWriter(Tensor tensor, ObjIntConsumer<JsonGenerator> element) {

	public static TensorWriter of(String name, Tensor tensor, boolean base64) {
		return new TensorWriter(tensor, tensor.isRagged()
				? (json, row) -> of(name, tensor.row(row), base64).writeWhole(json) : elements(name, tensor, base64));
	}

	public static void writeReply(JsonGenerator json, Tensors outputs, boolean byRows) {
		List<TensorWriter> writers = writers(outputs);
		int rows = byRows ? rowCount(outputs) : 0;
		json.writeStartObject();
		if (byRows) {
			json.writeArrayPropertyStart("predictions");
			for (int next = 0; next < rows; next++) {
				int row = next;
				writeNamed(json, outputs.names(), i -> writers.get(i).write(json, 1, row));
			}
			json.writeEndArray();
		}
		else {
			writeNamed(json.writeName("outputs"), outputs.names(), i -> writers.get(i).writeWhole(json));
		}
		json.writeEndObject();
	}

	public static void writeAnswer(JsonGenerator json, Tensors outputs) {
		List<TensorWriter> writers = writers(
				outputs.map(output -> (output.rank() > 0 && output.dim(0) == 1) ? output.row(0) : output));
		writeNamed(json, outputs.names(), i -> writers.get(i).writeWhole(json));
	}

	public void writeFlat(JsonGenerator json) {
		json.writeStartArray();
		IntStream.range(0, this.tensor.size()).forEach(index -> this.element.accept(json, index));
		json.writeEndArray();
	}

	public void writeWhole(JsonGenerator json) {
		write(json, 0, 0);
	}

	private void write(JsonGenerator json, int axis, int index) {
		if (axis == (this.tensor.isRagged() ? 1 : this.tensor.rank())) {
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

	private static List<TensorWriter> writers(Tensors tensors) {
		List<TensorWriter> writers = new ArrayList<>(tensors.size());
		for (String name : tensors.names()) {
			writers.add(of(name, tensors.get(name), name.endsWith("_bytes")));
		}
		return writers;
	}

	private static int rowCount(Tensors outputs) {
		int rows = 0;
		for (int i = 0; i < outputs.size(); i++) {
			Tensor output = outputs.get(i);
			if (output.rank() == 0 || (i > 0 && output.dim(0) != rows)) {
				throw new InvalidInputException(
						"The output '%s' has the shape %s, so the outputs cannot be cut into rows."
							.formatted(outputs.names().get(i), output.shape()),
						"Send inputs instead of instances.");
			}
			rows = output.dim(0);
		}
		return rows;
	}

	/** Writes an object of the named values, or the value alone if there is only one. */
	private static void writeNamed(JsonGenerator json, List<String> names, IntConsumer value) {
		if (names.size() == 1) {
			value.accept(0);
			return;
		}
		json.writeStartObject();
		for (int i = 0; i < names.size(); i++) {
			json.writeName(names.get(i));
			value.accept(i);
		}
		json.writeEndObject();
	}

	/** Jackson would put NaN and the infinities in quotes, and TF Serving does not. */
	private static boolean wroteNonFinite(JsonGenerator json, double value) {
		if (!Double.isFinite(value)) {
			json.writeNumber(Double.toString(value));
		}
		return !Double.isFinite(value);
	}

	private static ObjIntConsumer<JsonGenerator> elements(String name, Tensor tensor, boolean base64) {
		return switch (tensor.type()) {
			case FLOAT32, FLOAT16, BFLOAT16 -> {
				float[] values = tensor.toFloatArray();
				yield (json, i) -> {
					if (!wroteNonFinite(json, values[i])) {
						json.writeNumber(values[i]);
					}
				};
			}
			case FLOAT64 -> {
				double[] values = tensor.toDoubleArray();
				yield (json, i) -> {
					if (!wroteNonFinite(json, values[i])) {
						json.writeNumber(values[i]);
					}
				};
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
