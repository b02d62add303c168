package io.tensorflux.kafka.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;

import com.google.protobuf.InvalidProtocolBufferException;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.Example;
import tools.jackson.databind.JsonNode;

import io.tensorflux.Examples;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.InputSpecs;

/**
 * Reads a record's value as one row of a function. The value is the bytes of JSON or of a
 * {@code tf.Example}, or what {@link RegistryRecords} has made of other bytes.
 */
record RecordValues(FunctionSignature signature, InputSpecs inputSpecs, boolean takesExamples) {

	static RecordValues of(ServedFunction function) {
		return function.attachment(RecordValues.class, RecordValues.class,
				() -> new RecordValues(function.signature(), function.inputSpecs(), function.takesWholeExamples()));
	}

	/** Returns a bad value as a failed input, so that it spoils no other. */
	CallInput input(Object given, Missing missing) {
		if (given instanceof RegistryRecords.Unreadable bad) {
			return CallInput.failed(new InvalidInputException(bad.reason(), ""));
		}
		byte[] value = (given instanceof JsonNode row) ? ObjectRows.json(row, this.inputSpecs.specs()) : (byte[]) given;
		try {
			return CallInput.withAnyShapes(isExample(value) ? example(value)
					: JsonBody.of(value).withMissing(missing).readRow(this.inputSpecs), this.signature);
		}
		catch (TfException bad) {
			return CallInput.failed(bad);
		}
	}

	/** Tells whether some model might take the value. */
	static boolean isWellFormed(@Nullable Object given) {
		if (!(given instanceof byte[] value)) {
			return given instanceof JsonNode;
		}
		try {
			return isExample(value) || JsonBody.of(value).read("", json -> json.skipChildren().hasCurrentToken());
		}
		catch (InvalidInputException malformed) {
			return false;
		}
	}

	/**
	 * An example starts with the byte 10, which is a newline to JSON. No JSON text is
	 * also a well-formed example, so parsing tells them apart.
	 */
	private static boolean isExample(byte[] value) {
		try {
			return value.length > 1 && value[0] == '\n'
					&& Example.parseFrom(value).getUnknownFields().asMap().isEmpty();
		}
		catch (InvalidProtocolBufferException notAnExample) {
			return false;
		}
	}

	private Tensors example(byte[] value) {
		if (this.takesExamples) {
			return Tensors.of(this.inputSpecs.only().orElseThrow().name(),
					Tensor.ofByteStrings(new byte[][] { value }));
		}
		Map<String, Tensor> features = Examples.decode(value).toMap();
		List<TensorSpec> given = this.signature.inputs()
			.stream()
			.filter(input -> features.containsKey(input.name()) || !this.inputSpecs.optional().contains(input.name()))
			.toList();
		return Tensors.of(given.stream().map(TensorSpec::name).toList(),
				given.stream().map(input -> input(input, features)).toList());
	}

	private static Tensor input(TensorSpec input, Map<String, Tensor> features) {
		Tensor feature = features.get(input.name());
		if (feature == null) {
			throw new InvalidInputException("The example has no feature '" + input.name() + "'.",
					"Give it one for " + input + ".");
		}
		long[] dims = Objects.requireNonNullElse(input.shape().asArray(), new long[] { -1, -1 }).clone();
		if (dims.length > 0) {
			dims[0] = 1;
		}
		try {
			return ElementBuffer.convert(feature, Objects.requireNonNull(input.type())).reshape(dims);
		}
		catch (InvalidInputException unfit) {
			throw new InvalidInputException(
					"The feature '" + input.name() + "' is not one row of " + input + ". " + unfit.problem(), "");
		}
	}

}
