package io.tensorflux.grpc.internal;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import io.grpc.BindableService;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.UnknownNameException;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.grpc.internal.inference.GRPCInferenceServiceGrpc;
import io.tensorflux.grpc.internal.inference.InferParameter;
import io.tensorflux.grpc.internal.inference.InferTensorContents;
import io.tensorflux.grpc.internal.inference.ModelInferRequest;
import io.tensorflux.grpc.internal.inference.ModelInferRequest.InferInputTensor;
import io.tensorflux.grpc.internal.inference.ModelInferResponse;
import io.tensorflux.grpc.internal.inference.ModelStreamInferResponse;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.protocol.internal.BinaryTensors;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.InferRequest;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.OpenInferenceModels;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.protocol.internal.RequestMemory;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.CallInput;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/** The Open Inference Protocol's gRPC service, with Triton's extensions. */
public record InferenceService(ProtocolContext context, boolean loadEnabled) {

	public BindableService bind() {
		return new ServiceBuilder(this.context)
			.unary(GRPCInferenceServiceGrpc.getModelInferMethod(),
					(view, request) -> infer(view, request, new GrpcCalls(view, CallOptions.single())))
			.stream(GRPCInferenceServiceGrpc.getModelStreamInferMethod(), InferenceService::stream)
			.tree(GRPCInferenceServiceGrpc.getServerLiveMethod(), (view, request) -> object("live", true))
			.tree(GRPCInferenceServiceGrpc.getServerReadyMethod(), (view, request) -> object("ready", view.isReady()))
			.tree(GRPCInferenceServiceGrpc.getServerMetadataMethod(), (view, request) -> OpenInferenceModels.server())
			.tree(GRPCInferenceServiceGrpc.getModelReadyMethod(),
					(view, request) -> object("ready", isReady(view, path(request.getName(), request.getVersion()))))
			.tree(GRPCInferenceServiceGrpc.getModelMetadataMethod(),
					(view, request) -> new OpenInferenceModels(view)
						.metadata(path(request.getName(), request.getVersion())))
			.tree(GRPCInferenceServiceGrpc.getModelConfigMethod(),
					(view, request) -> object("config",
							new OpenInferenceModels(view).config(path(request.getName(), request.getVersion()))))
			.tree(GRPCInferenceServiceGrpc.getModelStatisticsMethod(),
					(view, request) -> new OpenInferenceModels(view)
						.statistics(request.getName().isEmpty() ? null : path(request.getName(), request.getVersion())))
			.tree(GRPCInferenceServiceGrpc.getRepositoryIndexMethod(),
					(view, request) -> object("models", new OpenInferenceModels(view).index(request.getReady())))
			.tree(GRPCInferenceServiceGrpc.getRepositoryModelLoadMethod(), (view, request) -> {
				GrpcCalls.requireLoadEnabled(this.loadEnabled);
				Map<String, @Nullable String> parameters = new HashMap<>();
				request.getParametersMap().forEach((key, value) -> parameters.put(key, value.getStringParam()));
				return new OpenInferenceModels(view).load(path(request.getModelName(), "").name(), parameters);
			})
			.tree(GRPCInferenceServiceGrpc.getRepositoryModelUnloadMethod(), (view, request) -> {
				GrpcCalls.requireLoadEnabled(this.loadEnabled);
				return new OpenInferenceModels(view).unload(path(request.getModelName(), "").name());
			})
			.build(GRPCInferenceServiceGrpc.getServiceDescriptor());
	}

	/** A request that fails gets a message with its id, and the stream goes on. */
	private static Function<ModelInferRequest, Mono<ModelStreamInferResponse>> stream(ProtocolContext view) {
		GrpcCalls calls = new GrpcCalls(view, CallOptions.streamed());
		return request -> Mono.defer(() -> infer(view, request, calls))
			.map(reply -> ModelStreamInferResponse.newBuilder().setInferResponse(asFinal(reply.toBuilder())).build())
			.onErrorResume(failure -> Mono.just(ModelStreamInferResponse.newBuilder()
				.setErrorMessage(ClientErrors.message(failure))
				.setInferResponse(asFinal(ModelInferResponse.newBuilder().setId(request.getId())))
				.build()));
	}

	/** Triton's clients read on until a reply says that it is its request's last. */
	private static ModelInferResponse.Builder asFinal(ModelInferResponse.Builder reply) {
		return reply.putParameters("triton_final_response", InferParameter.newBuilder().setBoolParam(true).build());
	}

	private static Mono<ModelInferResponse> infer(ProtocolContext view, ModelInferRequest request, GrpcCalls calls) {
		CallTarget target = path(request.getModelName(), request.getModelVersion()).target(view.catalog(),
				ModelVersion.DEFAULT_SIGNATURE);
		return calls.call(target, request, (version, memory) -> decode(request, version, memory));
	}

	/** Triton says "not ready" for a model that it does not know, too. */
	private static boolean isReady(ProtocolContext view, ModelPath path) {
		try {
			return path.lease(view.catalog()).use(version -> true);
		}
		catch (UnknownNameException notServed) {
			return false;
		}
	}

	private static ModelPath path(String name, String version) {
		long number = version.isEmpty() ? -1
				: ModelFolders.versionNumber(version)
					.orElseThrow(() -> new InvalidInputException(
							"The version '" + ErrorText.shorten(version) + "' is no whole number.",
							"Leave it empty to get the latest."));
		return new ModelPath(name, number, "");
	}

	private static Decoded<ModelInferResponse> decode(ModelInferRequest request, LeasedVersion version,
			RequestMemory memory) {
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
		for (InferInputTensor input : request.getInputsList()) {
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
		return new Decoded<>(CallInput.arguments(Tensors.of(read.inputs())).withOutputs(read.wantedOutputs()),
				outputs -> {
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

	private static Tensor tensor(TensorSpec spec, InferInputTensor input, @Nullable ByteString raw,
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
			Stream<byte[]> strings = contents.getBytesContentsList().stream().map(ByteString::toByteArray);
			return Tensor.ofByteStrings(strings.toArray(byte[][]::new)).reshape(dims);
		}
		ElementBuffer elements = ElementBuffer.of(type, Missing.REFUSED);
		GrpcTensors.convert(spec, values, value -> elements.add(unsigned(value, type)));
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

	/** Refuses the parameters that cannot be ignored without changing the answer. */
	private static void refuseUnsupported(Map<String, InferParameter> parameters) {
		for (String key : List.of("shared_memory_region", "sequence_id")) {
			InferParameter value = parameters.getOrDefault(key, InferParameter.getDefaultInstance());
			if (value.getInt64Param() != 0 || value.getUint64Param() != 0 || !value.getStringParam().isEmpty()) {
				throw InferRequest.unsupported(key);
			}
		}
	}

}
