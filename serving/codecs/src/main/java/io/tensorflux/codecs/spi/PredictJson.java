package io.tensorflux.codecs.spi;

import tools.jackson.core.JsonGenerator;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.internal.TensorWriter;

/**
 * Writes tensors as TF Serving's predict does, to any generator. Numbers read back
 * exactly, and so does a string that is not UTF-8, which is written in base64.
 * {@link JsonBody} reads these forms.
 */
public interface PredictJson {

	/** The only input of a signature that classifies or regresses examples. */
	String EXAMPLES_INPUT = "inputs";

	/** Writes a reply: the rows under predictions, or whole tensors under outputs. */
	static void write(JsonGenerator json, Tensors outputs, boolean byRows) {
		TensorWriter.writeReply(json, outputs, byRows);
	}

	/** Writes the answer to one row. An output without a batch axis is written whole. */
	static void writeRow(JsonGenerator json, Tensors outputs) {
		TensorWriter.writeAnswer(json, outputs);
	}

	/** Writes whole tensors by name, as a request has them under {@code inputs}. */
	static void writeInputs(JsonGenerator json, Tensors inputs) {
		json.writeStartObject();
		inputs.toMap().forEach((name, input) -> TensorWriter.of(name, input, false).writeWhole(json.writeName(name)));
		json.writeEndObject();
	}

	/** Writes all elements of a tensor that is not ragged as one array. */
	static void writeFlat(JsonGenerator json, String name, Tensor tensor) {
		TensorWriter.of(name, tensor, false).writeFlat(json);
	}

	/**
	 * A predict request.
	 *
	 * @param signature the signature to call
	 * @param inputs its arguments
	 * @param byRows whether it came as instances, and so is answered as predictions
	 */
	record Request(String signature, Tensors inputs, boolean byRows) {
	}

}
