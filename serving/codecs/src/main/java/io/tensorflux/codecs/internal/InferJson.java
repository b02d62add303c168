package io.tensorflux.codecs.internal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.support.ErrorText;

/** Reads inference requests of the Open Inference Protocol. */
public final class InferJson {

	private static final String USAGE = "Send {\"inputs\": [{\"name\": ..., \"datatype\": ..., \"shape\": [...], \"data\": [...]}]}.";

	private final JsonBody body;

	private final ByteBuffer binary;

	private final FunctionSignature signature;

	private final Map<String, Tensor> inputs = new HashMap<>();

	private final Map<String, Optional<Boolean>> outputs = new LinkedHashMap<>();

	private final Map<String, Integer> classCounts = new HashMap<>();

	private final Set<String> optional;

	private @Nullable String id;

	private boolean binaryOutputs;

	private InferJson(JsonBody body, ByteBuffer binary, FunctionSignature signature, Set<String> optional) {
		this.optional = optional;
		this.body = body;
		this.binary = binary;
		this.signature = signature;
	}

	/**
	 * Reads the JSON, and the blocks of bytes that follow it. The optional inputs may be
	 * left out.
	 */
	public static InferRequest read(JsonBody body, ByteBuffer binary, FunctionSignature signature,
			Set<String> optional) {
		InferJson request = new InferJson(body, binary, signature, optional);
		body.readObject(USAGE, request::request);
		if (binary.hasRemaining()) {
			throw new InvalidInputException(binary.remaining() + " bytes are left over after the binary inputs.",
					"Check each binary_data_size, and Inference-Header-Content-Length.");
		}
		return request.finished();
	}

	/** Reads a body that is nothing but the bytes of the only input. */
	public static InferRequest raw(JsonBody body, ByteBuffer binary, FunctionSignature signature) {
		if (signature.inputs().size() != 1) {
			throw new InvalidInputException(
					"A body without JSON needs a model with one input, but this has " + signature.inputs() + ".",
					USAGE);
		}
		InferJson request = new InferJson(body, binary, signature, Set.of());
		TensorSpec spec = signature.inputs().get(0);
		body.allocating().accept(binary.remaining());
		request.inputs.put(spec.name(), BinaryTensors.readRaw(spec, binary));
		request.binaryOutputs = true;
		return request.finished();
	}

	/** Returns the protocol's name for a type. */
	public static String datatype(DType type) {
		return switch (type) {
			case STRING -> "BYTES";
			case BFLOAT16 -> "BF16";
			default -> type.name().replace("FLOAT", "FP");
		};
	}

	private InferRequest finished() {
		Map<String, Boolean> wanted = new LinkedHashMap<>();
		this.outputs.forEach((name, asBinary) -> wanted.put(name, asBinary.orElse(this.binaryOutputs)));
		if (wanted.isEmpty()) {
			this.signature.outputs().forEach(output -> wanted.put(output.name(), this.binaryOutputs));
		}
		return new InferRequest(this.id, inputs(), wanted, this.classCounts);
	}

	private Tensors inputs() {
		List<String> names = this.signature.inputs()
			.stream()
			.map(TensorSpec::name)
			.filter(name -> this.inputs.containsKey(name) || !this.optional.contains(name))
			.toList();
		return Tensors.of(names,
				names.stream()
					.map(name -> Optional.ofNullable(this.inputs.get(name))
						.orElseThrow(() -> new InvalidInputException("The input '" + name + "' is missing.",
								"The inputs are " + this.signature.inputs() + ".")))
					.toList());
	}

	private InferJson request(JsonParser json) {
		JsonBody.properties(json, key -> {
			switch (key) {
				case "id" ->
					this.id = (json.currentToken() == JsonToken.VALUE_NULL) ? null : this.body.text(json, "The id");
				case "parameters" ->
					parameters(json, Map.of("binary_data_output", () -> this.binaryOutputs = flag(json)));
				case "inputs" -> objects(json, key, () -> new Input().read(json));
				case "outputs" -> objects(json, key, () -> output(json));
				default -> json.skipChildren();
			}
		});
		return this;
	}

	private void output(JsonParser json) {
		List<String> names = new ArrayList<>();
		List<Boolean> asBinary = new ArrayList<>();
		List<Integer> counts = new ArrayList<>();
		JsonBody.properties(json, key -> {
			if (key.equals("name")) {
				names.add(spec(json, "output", this.signature.outputs()).name());
			}
			else if (key.equals("parameters")) {
				parameters(json, Map.of("binary_data", () -> asBinary.add(flag(json)), "classification",
						() -> counts.add((int) Math.min(Integer.MAX_VALUE, size(json, "classification")))));
			}
		});
		if (names.isEmpty()) {
			throw new InvalidInputException("A requested output has no name.",
					"The outputs are " + this.signature.outputs() + ".");
		}
		this.outputs.put(names.get(0), asBinary.stream().findFirst());
		counts.stream().filter(count -> count > 0).forEach(count -> this.classCounts.put(names.get(0), count));
	}

	private TensorSpec spec(JsonParser json, String role, List<TensorSpec> specs) {
		String name = this.body.text(json, "The name of an " + role);
		return specs.stream()
			.filter(spec -> spec.name().equals(name))
			.findFirst()
			.orElseThrow(
					() -> new InvalidInputException("The model has no " + role + " '" + ErrorText.shorten(name) + "'.",
							"Its " + role + "s are " + specs + "."));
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
	 * Passes each parameter to its reader. Others are hints or the client's own, unless
	 * ignoring them would change the answer.
	 */
	private static void parameters(JsonParser json, Map<String, Runnable> readers) {
		if (json.currentToken() == JsonToken.START_OBJECT) {
			JsonBody.properties(json, key -> {
				if (key.equals("shared_memory_region")
						|| (key.equals("sequence_id") && !List.of("", "0").contains(json.getString()))) {
					throw new InvalidInputException("The parameter " + key + " is not supported.",
							"Send the tensors in the request, and each request by itself.");
				}
				readers.getOrDefault(key, () -> {
				}).run();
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

	/**
	 * One input, whose keys come in any order. Nothing is allocated on the word of its
	 * shape.
	 */
	private final class Input {

		private @Nullable TensorSpec spec;

		private String datatype = "missing";

		private long @Nullable [] shape;

		private Optional<Long> binarySize = Optional.empty();

		private @Nullable Function<TensorSpec, Tensor> data;

		void read(JsonParser json) {
			JsonBody.properties(json, key -> {
				switch (key) {
					case "name" -> this.spec = spec(json, "input", InferJson.this.signature.inputs());
					case "datatype" -> this.datatype = InferJson.this.body.text(json, "A datatype");
					case "shape" -> this.shape = shape(json);
					case "parameters" -> parameters(json, Map.of("binary_data_size",
							() -> this.binarySize = Optional.of(size(json, "binary_data_size"))));
					case "data" -> this.data = data(json);
					default -> json.skipChildren();
				}
			});
			TensorSpec named = Optional.ofNullable(this.spec)
				.orElseThrow(() -> new InvalidInputException("An input has no name.", USAGE));
			if (InferJson.this.inputs.put(named.name(), tensor(named)) != null) {
				throw mistake(named, "is given twice");
			}
		}

		private long[] shape(JsonParser json) {
			if (json.currentToken() != JsonToken.START_ARRAY) {
				throw new InvalidInputException("The shape of an input is not an array.", USAGE);
			}
			LongStream.Builder dims = LongStream.builder();
			for (int rank = 1; json.nextToken() != JsonToken.END_ARRAY; rank++) {
				if (rank > InferJson.this.body.limits().maxRank()) {
					throw new InvalidInputException(
							"A shape has more than " + (rank - 1) + " dimensions, which is the limit.",
							"See tensorflux.web.max-rank.");
				}
				dims.add(size(json, "the shape"));
			}
			return dims.build().toArray();
		}

		/** Data that comes before the name and datatype is read once those are known. */
		private Function<TensorSpec, Tensor> data(JsonParser json) {
			if (this.spec != null && hasTypeOf(this.spec)) {
				Tensor read = InferJson.this.body.tensor(json, this.spec);
				return named -> read;
			}
			JsonBody later = InferJson.this.body.part(json);
			return named -> later.read(USAGE, again -> later.tensor(again, named));
		}

		private boolean hasTypeOf(TensorSpec named) {
			return datatype(Objects.requireNonNull(named.type())).equals(this.datatype);
		}

		private Tensor tensor(TensorSpec named) {
			if (!hasTypeOf(named)) {
				throw mistake(named, "expects the datatype " + datatype(Objects.requireNonNull(named.type()))
						+ ", but its datatype is " + ErrorText.shorten(this.datatype));
			}
			long[] dims = Optional.ofNullable(this.shape).orElseThrow(() -> mistake(named, "has no shape"));
			if (!named.shape().isCompatibleWith(Shape.of(dims))) {
				throw mistake(named, "expects the shape " + named.shape() + ", but has " + Arrays.toString(dims));
			}
			if ((this.data == null) == this.binarySize.isEmpty()) {
				throw mistake(named, "needs either data or the parameter binary_data_size");
			}

			double count = BinaryTensors.count(dims, InferJson.this.body.allocating());
			if (this.data == null) {
				return BinaryTensors.read(named, dims, count, block(named, this.binarySize.orElseThrow()),
						InferJson.this.body.allocating());
			}
			Tensor values = this.data.apply(named);
			if (values.size() != count || (values.rank() > 1 && !Arrays.equals(values.shape().asArray(), dims))) {
				throw mistake(named, "has the shape " + Arrays.toString(dims) + ", but its data has " + values.shape());
			}
			return values.reshape(dims);
		}

		private ByteBuffer block(TensorSpec named, long size) {
			ByteBuffer rest = InferJson.this.binary;
			if (size > rest.remaining()) {
				throw mistake(named, "declares a binary_data_size of " + size + ", but only " + rest.remaining()
						+ " bytes follow the JSON, whose length is in Inference-Header-Content-Length");
			}
			ByteBuffer block = rest.slice(rest.position(), (int) size);
			rest.position(rest.position() + (int) size);
			return block;
		}

		private InvalidInputException mistake(TensorSpec named, String problem) {
			return BinaryTensors.mistake(named, problem);
		}

	}

}
