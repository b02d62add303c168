package io.tensorflux.codecs.internal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.codecs.spi.Utf8;

/**
 * An inference request of the Open Inference Protocol, which knows how it wants its
 * reply.
 *
 * @param id what the reply repeats
 * @param inputs the arguments, in the order of the signature
 * @param outputs the outputs that it wants, and for each whether as bytes
 * @param classCounts for each output of which it wants only the top classes, how many
 */
public record InferRequest(@Nullable String id, Tensors inputs, Map<String, Boolean> outputs,
		Map<String, Integer> classCounts) {

	/**
	 * Writes the reply's JSON, and returns the blocks of bytes that must follow it. If
	 * the model has a batch axis, each row gets its own top classes.
	 */
	public List<ByteBuffer> write(JsonGenerator json, ModelVersion version, Tensors results, boolean hasBatchAxis) {
		List<ByteBuffer> blocks = new ArrayList<>();
		json.writeStartObject()
			.writeStringProperty("model_name", version.name())
			.writeStringProperty("model_version", Long.toString(version.version()));
		if (this.id != null) {
			json.writeStringProperty("id", this.id);
		}
		json.writeArrayPropertyStart("outputs");
		this.outputs.forEach((name, binary) -> {
			if (results.get(name).isRagged()) {
				throw new InvalidInputException(
						"The output '" + name + "' is ragged, which this protocol cannot carry.",
						"Send one row at a time, or use /v1/models/NAME:predict.");
			}
			Integer classes = this.classCounts.get(name);
			Tensor tensor = (classes != null) ? TopClasses.of(name, results.get(name), classes, hasBatchAxis)
					: results.get(name);
			json.writeStartObject()
				.writeStringProperty("name", name)
				.writeStringProperty("datatype", InferJson.datatype(tensor.type()));
			json.writeName("shape").writeArray(tensor.shape().asArray(), 0, tensor.rank());
			if (binary) {
				ByteBuffer block = BinaryTensors.write(tensor);
				blocks.add(block);
				json.writeObjectPropertyStart("parameters")
					.writeNumberProperty("binary_data_size", block.remaining())
					.writeEndObject();
			}
			else if (Utf8.hasBinaryStrings(tensor)) {
				throw new InvalidInputException(
						"The output '" + name + "' holds bytes that are not UTF-8, which JSON cannot carry.",
						"Ask for it with the parameter binary_data.");
			}
			else {
				PredictJson.writeFlat(json.writeName("data"), name, tensor);
			}
			json.writeEndObject();
		});
		json.writeEndArray().writeEndObject();
		return blocks;
	}

}
