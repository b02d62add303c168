package io.tensorflux.grpc.internal;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.grpc.internal.inference.InferParameter;
import io.tensorflux.grpc.internal.inference.InferTensorContents;
import io.tensorflux.grpc.internal.inference.ModelInferRequest;
import io.tensorflux.grpc.internal.inference.ModelInferResponse;
import io.tensorflux.protocol.internal.BinaryTensors;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.InferRequest;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.protocol.internal.RequestMemory;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.CallInput;

/** Reads an inference request of the Open Inference Protocol, and writes its reply. */
final class InferMessages {

	private InferMessages() {
	}

	static Decoded<ModelInferResponse> read(ModelInferRequest request, LeasedVersion version, RequestMemory memory) {
		FunctionSignature signature = ClientErrors
			.asBadRequest(() -> version.function(VersionSelector.usualSignature(version.version())))
			.signature();
		refuseUnsupported(request.getParametersMap());
		boolean raw = request.getRawInputContentsCount() > 0;
		if (raw && (request.getRawInputContentsCount() != request.getInputsCount()
				|| request.getInputsList().stream().anyMatch(input -> input.getContents().getSerializedSize() > 0))) {
			throw new InvalidInputException(
					"With raw_input_contents, there must be one for each input, and no input may have contents.", "");
		}
		InferRequest read = new InferRequest(signature);
		for (ModelInferRequest.InferInputTensor input : request.getInputsList()) {
			TensorSpec spec = read.input(input.getName());
			read.addInput(spec,
					tensor(spec, input, raw ? request.getRawInputContents(read.inputs().size()) : null, memory));
		}
		for (ModelInferRequest.InferRequestedOutputTensor output : request.getOutputsList()) {
			refuseUnsupported(output.getParametersMap());
			read.addOutput(output.getName(),
					output.getParametersOrDefault("classification", InferParameter.getDefaultInstance())
						.getInt64Param());
		}
		ModelInferResponse.Builder reply = ModelInferResponse.newBuilder()
			.setModelName(version.version().name())
			.setModelVersion(Long.toString(version.version().version()))
			.setId(request.getId());
		return new Decoded<>(CallInput.arguments(Tensors.of(read.inputs())), outputs -> {
			read.forEachOutput(outputs, (name, tensor) -> {
				reply.addOutputsBuilder()
					.setName(name)
					.setDatatype(BinaryTensors.datatype(tensor.type()))
					.addAllShape(Arrays.stream(tensor.shape().asArray()).boxed().toList());
				reply.addRawOutputContents(ByteString.copyFrom(BinaryTensors.write(tensor)));
			});
			return reply.build();
		});
	}

	private static Tensor tensor(TensorSpec spec, ModelInferRequest.InferInputTensor input, @Nullable ByteString raw,
			RequestMemory memory) {
		refuseUnsupported(input.getParametersMap());
		DType type = Objects.requireNonNull(spec.type());
		InferRequest.requireDatatype(spec, input.getDatatype());
		long[] dims = input.getShapeList().stream().mapToLong(Long::longValue).toArray();
		double count = GrpcTensors.count(memory, spec, dims);
		if (raw != null) {
			return BinaryTensors.read(spec, dims, count, raw.asReadOnlyByteBuffer(), memory::charge);
		}
		InferTensorContents contents = input.getContents();
		List<?> values = values(spec, contents);
		if (values.size() != count) {
			throw BinaryTensors.mistake(spec, "has the shape " + Arrays.toString(dims) + ", but " + values.size()
					+ " values in the contents of its datatype");
		}
		memory.charge(contents.getSerializedSize() + 2L * Long.BYTES * values.size());
		if (type == DType.STRING) {
			return Tensor
				.ofByteStrings(
						contents.getBytesContentsList().stream().map(ByteString::toByteArray).toArray(byte[][]::new))
				.reshape(dims);
		}
		ElementBuffer elements = ElementBuffer.of(type, Missing.REFUSED);
		try {
			values.forEach(value -> elements.add(unsigned(value, type)));
		}
		catch (InvalidInputException unfit) {
			throw GrpcTensors.misfit(spec, unfit);
		}
		return elements.toTensor(dims);
	}

	/** Protobuf hands over an unsigned number as a signed one with the same bits. */
	private static Object unsigned(Object value, DType type) {
		return switch (type) {
			case UINT8, UINT16, UINT32 -> Integer.toUnsignedLong((Integer) value);
			case UINT64 -> new BigInteger(Long.toUnsignedString((Long) value));
			default -> value;
		};
	}

	private static List<?> values(TensorSpec spec, InferTensorContents contents) {
		return switch (Objects.requireNonNull(spec.type())) {
			case BOOL -> contents.getBoolContentsList();
			case INT8, INT16, INT32 -> contents.getIntContentsList();
			case UINT8, UINT16, UINT32 -> contents.getUintContentsList();
			case INT64 -> contents.getInt64ContentsList();
			case UINT64 -> contents.getUint64ContentsList();
			case FLOAT32 -> contents.getFp32ContentsList();
			case FLOAT64 -> contents.getFp64ContentsList();
			case STRING -> contents.getBytesContentsList();
			default -> throw BinaryTensors.mistake(spec, "has a datatype that only raw_input_contents can carry");
		};
	}

	/**
	 * Refuses the parameters that cannot be ignored without changing the answer.
	 */
	private static void refuseUnsupported(Map<String, InferParameter> parameters) {
		for (String key : List.of("shared_memory_region", "sequence_id")) {
			InferParameter value = parameters.getOrDefault(key, InferParameter.getDefaultInstance());
			if (value.getInt64Param() != 0 || value.getUint64Param() != 0 || !value.getStringParam().isEmpty()) {
				throw InferRequest.unsupported(key);
			}
		}
	}

}
