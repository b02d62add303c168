package io.tensorflux.web.internal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.protocol.internal.BinaryTensors;
import io.tensorflux.protocol.internal.InferRequest;

import static io.tensorflux.protocol.internal.BinaryTensors.mistake;

/** One request of the Open Inference Protocol in JSON, which also writes its reply. */
final class InferJson {

	private static final String USAGE = "Send {\"inputs\": [{\"name\": ..., \"datatype\": ..., \"shape\": [...], \"data\": [...]}]}.";

	private final JsonBody body;

	private final ByteBuffer binary;

	private final FunctionSignature signature;

	private final InferRequest request;

	/** The outputs that say for themselves whether they are wanted as bytes. */
	private final Map<String, Boolean> asBinary = new HashMap<>();

	private boolean binaryByDefault;

	private @Nullable String id;

	/** The binary part holds the blocks of bytes that follow the JSON. */
	InferJson(JsonBody body, ByteBuffer binary, FunctionSignature signature) {
		this.body = body;
		this.binary = binary;
		this.signature = signature;
		this.request = new InferRequest(signature);
	}

	/** Reads the request, and returns its inputs. The optional ones may be left out. */
	Tensors read(Set<String> optional) {
		this.body.readObject(USAGE, this::request);
		if (this.binary.hasRemaining()) {
			throw new InvalidInputException(this.binary.remaining() + " bytes are left over after the binary inputs.",
					"Check each binary_data_size, and Inference-Header-Content-Length.");
		}
		for (TensorSpec input : this.signature.inputs()) {
			if (!this.request.inputs().containsKey(input.name()) && !optional.contains(input.name())) {
				throw new InvalidInputException("The input '" + input.name() + "' is missing.",
						"The inputs are " + this.signature.inputs() + ".");
			}
		}
		return Tensors.of(this.request.inputs());
	}

	@Nullable Set<String> wantedOutputs() {
		return this.request.wantedOutputs();
	}

	/** Reads a body that is nothing but the bytes of the only input. */
	Tensors readRaw() {
		if (this.signature.inputs().size() != 1) {
			throw new InvalidInputException(
					"A body without JSON needs a model with one input, but this has " + this.signature.inputs() + ".",
					USAGE);
		}
		TensorSpec spec = this.signature.inputs().get(0);
		this.body.allocating().accept(this.binary.remaining());
		this.binaryByDefault = true;
		return Tensors.of(spec.name(), BinaryTensors.readRaw(spec, this.binary));
	}

	/** Writes the reply's JSON, and returns the blocks of bytes that must follow it. */
	List<ByteBuffer> write(JsonGenerator json, ModelVersion version, Tensors results) {
		List<ByteBuffer> blocks = new ArrayList<>();
		json.writeStartObject()
			.writeStringProperty("model_name", version.name())
			.writeStringProperty("model_version", Long.toString(version.version()));
		if (this.id != null) {
			json.writeStringProperty("id", this.id);
		}
		json.writeArrayPropertyStart("outputs");
		this.request.forEachOutput(results, (name, tensor) -> {
			json.writeStartObject()
				.writeStringProperty("name", name)
				.writeStringProperty("datatype", BinaryTensors.datatype(tensor.type()));
			json.writeName("shape").writeArray(tensor.shape().asArray(), 0, tensor.rank());
			if (this.asBinary.getOrDefault(name, this.binaryByDefault)) {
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

	private InferJson request(JsonParser json) {
		JsonBody.properties(json, key -> {
			switch (key) {
				case "id" ->
					this.id = (json.currentToken() == JsonToken.VALUE_NULL) ? null : this.body.text(json, "The id");
				case "parameters" ->
					parameters(json, Map.of("binary_data_output", () -> this.binaryByDefault = flag(json)));
				case "inputs" -> objects(json, key, () -> input(json));
				case "outputs" -> objects(json, key, () -> output(json));
				default -> json.skipChildren();
			}
		});
		return this;
	}

	private void input(JsonParser json) {
		Entry input = new Entry();
		JsonBody.properties(json, key -> {
			switch (key) {
				case "name" -> input.name = this.body.text(json, "The name of an input");
				case "datatype" -> input.datatype = this.body.text(json, "A datatype");
				case "shape" -> input.shape = shape(json);
				case "parameters" -> parameters(json,
						Map.of("binary_data_size", () -> input.binarySize = size(json, "binary_data_size")));
				case "data" -> input.data = data(json, input);
				default -> json.skipChildren();
			}
		});
		if (input.name == null) {
			throw new InvalidInputException("An input has no name.", USAGE);
		}
		TensorSpec spec = this.request.input(input.name);
		this.request.addInput(spec, tensor(spec, input));
	}

	private void output(JsonParser json) {
		Entry output = new Entry();
		JsonBody.properties(json, key -> {
			if (key.equals("name")) {
				output.name = this.body.text(json, "The name of an output");
			}
			else if (key.equals("parameters")) {
				parameters(json, Map.of("binary_data", () -> output.binary = flag(json), "classification",
						() -> output.classes = size(json, "classification")));
			}
		});
		if (output.name == null) {
			throw new InvalidInputException("A requested output has no name.",
					"The outputs are " + this.signature.outputs() + ".");
		}
		this.request.addOutput(output.name, output.classes);
		if (output.binary != null) {
			this.asBinary.put(output.name, output.binary);
		}
	}

	private long[] shape(JsonParser json) {
		if (json.currentToken() != JsonToken.START_ARRAY) {
			throw new InvalidInputException("The shape of an input is not an array.", USAGE);
		}
		LongStream.Builder dims = LongStream.builder();
		for (int rank = 1; json.nextToken() != JsonToken.END_ARRAY; rank++) {
			if (rank > this.body.limits().maxRank()) {
				throw new InvalidInputException(
						"A shape has more than " + (rank - 1) + " dimensions, which is the limit.",
						"See tensorflux.web.max-rank.");
			}
			dims.add(size(json, "the shape"));
		}
		return dims.build().toArray();
	}

	/** Data that comes before the name and datatype is read once those are known. */
	private Function<TensorSpec, Tensor> data(JsonParser json, Entry input) {
		if (input.name == null || input.datatype == null) {
			JsonBody later = this.body.part(json);
			return spec -> later.read(USAGE, again -> later.tensor(again, spec));
		}
		TensorSpec known = this.request.input(input.name);
		InferRequest.requireDatatype(known, input.datatype);
		Tensor values = this.body.tensor(json, known);
		return spec -> values;
	}

	/** Nothing is allocated for the declared shape, only for the data that was sent. */
	private Tensor tensor(TensorSpec spec, Entry input) {
		InferRequest.requireDatatype(spec, Objects.requireNonNullElse(input.datatype, "missing"));
		long[] dims = input.shape;
		if (dims == null) {
			throw mistake(spec, "has no shape");
		}
		if (!spec.shape().isCompatibleWith(Shape.of(dims))) {
			throw mistake(spec, "expects the shape " + spec.shape() + ", but has " + Arrays.toString(dims));
		}
		if ((input.data == null) == (input.binarySize < 0)) {
			throw mistake(spec, "needs either data or the parameter binary_data_size");
		}
		double count = BinaryTensors.count(dims, this.body.allocating());
		if (input.data == null) {
			return BinaryTensors.read(spec, dims, count, block(spec, input.binarySize), this.body.allocating());
		}
		Tensor values = input.data.apply(spec);
		if (values.size() != count || (values.rank() > 1 && !Arrays.equals(values.shape().asArray(), dims))) {
			throw mistake(spec, "has the shape " + Arrays.toString(dims) + ", but its data has " + values.shape());
		}
		return values.reshape(dims);
	}

	private ByteBuffer block(TensorSpec spec, long size) {
		if (size > this.binary.remaining()) {
			throw mistake(spec, "declares a binary_data_size of " + size + ", but only " + this.binary.remaining()
					+ " bytes follow the JSON, whose length is in Inference-Header-Content-Length");
		}
		ByteBuffer block = this.binary.slice(this.binary.position(), (int) size);
		this.binary.position(this.binary.position() + (int) size);
		return block;
	}

	private static void objects(JsonParser json, String key, Runnable reader) {
		if (json.currentToken() == JsonToken.START_ARRAY) {
			while (json.nextToken() == JsonToken.START_OBJECT) {
				reader.run();
			}
		}
		if (!json.hasToken(JsonToken.END_ARRAY)
				&& !(json.hasToken(JsonToken.VALUE_NULL) && json.streamReadContext().inObject())) {
			throw new InvalidInputException(key + " is not an array of objects.", USAGE);
		}
	}

	private static boolean flag(JsonParser json) {
		if (!json.currentToken().isBoolean()) {
			throw new InvalidInputException("The parameter " + json.currentName() + " is not true or false.",
					"Write it without quotes.");
		}
		return json.getBooleanValue();
	}

	/**
	 * Passes each known parameter to its reader. An unknown one is ignored, unless that
	 * would change the answer.
	 */
	private static void parameters(JsonParser json, Map<String, Runnable> readers) {
		if (json.currentToken() == JsonToken.START_OBJECT) {
			JsonBody.properties(json, key -> {
				if (key.equals("shared_memory_region")
						|| (key.equals("sequence_id") && !List.of("", "0").contains(json.getString()))) {
					throw InferRequest.unsupported(key);
				}
				readers.getOrDefault(key, json::skipChildren).run();
			});
		}
	}

	private static long size(JsonParser json, String what) {
		if (json.currentToken() != JsonToken.VALUE_NUMBER_INT || json.getLongValue() < 0) {
			throw new InvalidInputException(
					"In the request, " + what + " holds something other than a whole number of zero or more.", USAGE);
		}
		return json.getLongValue();
	}

	/** The keys of one input or output, which may come in any order. */
	private static final class Entry {

		@Nullable String name;

		@Nullable String datatype;

		long @Nullable [] shape;

		long binarySize = -1;

		@Nullable Function<TensorSpec, Tensor> data;

		@Nullable Boolean binary;

		long classes;

	}

}
