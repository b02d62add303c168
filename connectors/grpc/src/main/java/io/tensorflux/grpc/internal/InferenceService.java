package io.tensorflux.grpc.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;

import io.grpc.BindableService;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.UnknownNameException;
import io.tensorflux.grpc.internal.inference.GRPCInferenceServiceGrpc;
import io.tensorflux.grpc.internal.inference.ModelInferRequest;
import io.tensorflux.grpc.internal.inference.ModelInferResponse;
import io.tensorflux.grpc.internal.inference.ModelStreamInferResponse;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.OpenInferenceModels;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.support.ErrorText;
import io.tensorflux.support.ModelFolders;

import static io.tensorflux.protocol.internal.JsonTrees.object;

/**
 * The Open Inference Protocol's {@code GRPCInferenceService}, with Triton's extensions.
 */
final class InferenceService {

	private final ProtocolContext context;

	private final Runnable requireLoadEnabled;

	private final Semaphore streams;

	InferenceService(ProtocolContext context, Runnable requireLoadEnabled) {
		this.context = context;
		this.requireLoadEnabled = requireLoadEnabled;
		this.streams = new Semaphore(context.options().maxStreams());
	}

	BindableService bind(ServiceBuilder service) {
		OpenInferenceModels models = new OpenInferenceModels(this.context);
		return service
			.unary(GRPCInferenceServiceGrpc.getModelInferMethod(),
					request -> infer(request, new GrpcCalls(this.context, CallOptions.single())))
			.add(GRPCInferenceServiceGrpc.getModelStreamInferMethod(), ServerCalls.asyncBidiStreamingCall(this::stream))
			.tree(GRPCInferenceServiceGrpc.getServerLiveMethod(), request -> object("live", true))
			.tree(GRPCInferenceServiceGrpc.getServerReadyMethod(),
					request -> object("ready", this.context.ready().getAsBoolean()))
			.tree(GRPCInferenceServiceGrpc.getServerMetadataMethod(), request -> OpenInferenceModels.server())
			.tree(GRPCInferenceServiceGrpc.getModelReadyMethod(),
					request -> object("ready", isReady(path(request.getName(), request.getVersion()))))
			.tree(GRPCInferenceServiceGrpc.getModelMetadataMethod(),
					request -> models.metadata(path(request.getName(), request.getVersion())))
			.tree(GRPCInferenceServiceGrpc.getModelConfigMethod(),
					request -> object("config", models.config(path(request.getName(), request.getVersion()))))
			.tree(GRPCInferenceServiceGrpc.getModelStatisticsMethod(),
					request -> models
						.statistics(request.getName().isEmpty() ? null : path(request.getName(), request.getVersion())))
			.tree(GRPCInferenceServiceGrpc.getRepositoryIndexMethod(),
					request -> object("models", models.index(request.getReady())))
			.tree(GRPCInferenceServiceGrpc.getRepositoryModelLoadMethod(), request -> {
				this.requireLoadEnabled.run();
				Map<String, @Nullable String> parameters = new HashMap<>();
				request.getParametersMap().forEach((key, value) -> parameters.put(key, value.getStringParam()));
				return models.load(path(request.getModelName(), "").name(), parameters);
			})
			.tree(GRPCInferenceServiceGrpc.getRepositoryModelUnloadMethod(), request -> {
				this.requireLoadEnabled.run();
				return models.unload(path(request.getModelName(), "").name());
			})
			.build(GRPCInferenceServiceGrpc.getServiceDescriptor());
	}

	/** A request that fails gets a message with its id, and the stream goes on. */
	private StreamObserver<ModelInferRequest> stream(StreamObserver<ModelStreamInferResponse> observer) {
		GrpcCalls calls = new GrpcCalls(this.context, CallOptions.streamed());
		return new OrderedStream<>(observer).open(this.streams,
				request -> Mono.defer(() -> infer(request, calls))
					.map(reply -> ModelStreamInferResponse.newBuilder().setInferResponse(reply).build())
					.onErrorResume(failure -> Mono.just(ModelStreamInferResponse.newBuilder()
						.setErrorMessage(ClientErrors.message(failure))
						.setInferResponse(ModelInferResponse.newBuilder().setId(request.getId()))
						.build())));
	}

	private Mono<ModelInferResponse> infer(ModelInferRequest request, GrpcCalls calls) {
		CallTarget target = path(request.getModelName(), request.getModelVersion()).target(this.context.catalog(),
				ModelVersion.DEFAULT_SIGNATURE);
		return calls.call(target, request, (version, memory) -> InferMessages.read(request, version, memory));
	}

	/** Triton says "not ready" for a model that it does not know, too. */
	private boolean isReady(ModelPath path) {
		try {
			return path.lease(this.context.catalog()).use(version -> true);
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

}
