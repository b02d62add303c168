package io.tensorflux.grpc.internal;

import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import reactor.core.publisher.Mono;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.UnknownNameException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.grpc.internal.inference.GRPCInferenceServiceGrpc;
import io.tensorflux.grpc.internal.inference.InferParameter;
import io.tensorflux.grpc.internal.inference.ModelConfigRequest;
import io.tensorflux.grpc.internal.inference.ModelConfigResponse;
import io.tensorflux.grpc.internal.inference.ModelInferRequest;
import io.tensorflux.grpc.internal.inference.ModelInferResponse;
import io.tensorflux.grpc.internal.inference.ModelMetadataRequest;
import io.tensorflux.grpc.internal.inference.ModelMetadataResponse;
import io.tensorflux.grpc.internal.inference.ModelReadyRequest;
import io.tensorflux.grpc.internal.inference.ModelReadyResponse;
import io.tensorflux.grpc.internal.inference.ModelStatisticsRequest;
import io.tensorflux.grpc.internal.inference.ModelStatisticsResponse;
import io.tensorflux.grpc.internal.inference.ModelStreamInferResponse;
import io.tensorflux.grpc.internal.inference.RepositoryIndexRequest;
import io.tensorflux.grpc.internal.inference.RepositoryIndexResponse;
import io.tensorflux.grpc.internal.inference.RepositoryModelLoadRequest;
import io.tensorflux.grpc.internal.inference.RepositoryModelLoadResponse;
import io.tensorflux.grpc.internal.inference.RepositoryModelUnloadRequest;
import io.tensorflux.grpc.internal.inference.RepositoryModelUnloadResponse;
import io.tensorflux.grpc.internal.inference.ServerLiveRequest;
import io.tensorflux.grpc.internal.inference.ServerLiveResponse;
import io.tensorflux.grpc.internal.inference.ServerMetadataRequest;
import io.tensorflux.grpc.internal.inference.ServerMetadataResponse;
import io.tensorflux.grpc.internal.inference.ServerReadyRequest;
import io.tensorflux.grpc.internal.inference.ServerReadyResponse;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.support.ErrorText;
import io.tensorflux.support.ModelFolders;
import io.tensorflux.web.internal.Failures;
import io.tensorflux.web.internal.InferModels;
import io.tensorflux.web.internal.ModelPath;

/**
 * The Open Inference Protocol's {@code GRPCInferenceService}, with Triton's extensions.
 */
final class InferenceService implements GRPCInferenceServiceGrpc.AsyncService {

	private final GrpcCalls calls;

	private final InferModels models;

	private final Runnable requireLoadEnabled;

	private final Semaphore streams;

	InferenceService(GrpcCalls calls, Runnable requireLoadEnabled) {
		this.calls = calls;
		this.models = new InferModels(calls.context);
		this.requireLoadEnabled = requireLoadEnabled;
		this.streams = new Semaphore(calls.context.options().maxStreams());
	}

	@Override
	public void modelInfer(ModelInferRequest request, StreamObserver<ModelInferResponse> observer) {
		GrpcCalls.reply(observer, () -> call(request, this.calls.options(CallOptions.single())));
	}

	/** A request that fails gets a message with its id, and the stream goes on. */
	@Override
	public StreamObserver<ModelInferRequest> modelStreamInfer(StreamObserver<ModelStreamInferResponse> observer) {
		CallOptions options = this.calls.options(CallOptions.streamed());
		return new OrderedStream<ModelInferRequest, ModelStreamInferResponse>(
				(ServerCallStreamObserver<ModelStreamInferResponse>) observer, this.streams,
				request -> Mono.defer(() -> call(request, options))
					.map(reply -> ModelStreamInferResponse.newBuilder().setInferResponse(reply).build())
					.onErrorResume(failure -> Mono.just(ModelStreamInferResponse.newBuilder()
						.setErrorMessage(Failures.message(failure))
						.setInferResponse(ModelInferResponse.newBuilder().setId(request.getId()))
						.build())));
	}

	@Override
	public void serverLive(ServerLiveRequest request, StreamObserver<ServerLiveResponse> observer) {
		GrpcCalls.replyWithTree(observer, ServerLiveResponse.getDefaultInstance(), () -> Map.of("live", true));
	}

	@Override
	public void serverReady(ServerReadyRequest request, StreamObserver<ServerReadyResponse> observer) {
		GrpcCalls.replyWithTree(observer, ServerReadyResponse.getDefaultInstance(),
				() -> Map.of("ready", this.calls.context.ready().getAsBoolean()));
	}

	@Override
	public void serverMetadata(ServerMetadataRequest request, StreamObserver<ServerMetadataResponse> observer) {
		GrpcCalls.replyWithTree(observer, ServerMetadataResponse.getDefaultInstance(), InferModels::server);
	}

	@Override
	public void modelReady(ModelReadyRequest request, StreamObserver<ModelReadyResponse> observer) {
		GrpcCalls.replyWithTree(observer, ModelReadyResponse.getDefaultInstance(),
				() -> Map.of("ready", isReady(path(request.getName(), request.getVersion()))));
	}

	@Override
	public void modelMetadata(ModelMetadataRequest request, StreamObserver<ModelMetadataResponse> observer) {
		GrpcCalls.replyWithTree(observer, ModelMetadataResponse.getDefaultInstance(),
				() -> this.models.metadata(path(request.getName(), request.getVersion())));
	}

	@Override
	public void modelConfig(ModelConfigRequest request, StreamObserver<ModelConfigResponse> observer) {
		GrpcCalls.replyWithTree(observer, ModelConfigResponse.getDefaultInstance(),
				() -> Map.of("config", this.models.config(path(request.getName(), request.getVersion()))));
	}

	@Override
	public void modelStatistics(ModelStatisticsRequest request, StreamObserver<ModelStatisticsResponse> observer) {
		GrpcCalls.replyWithTree(observer, ModelStatisticsResponse.getDefaultInstance(),
				() -> request.getName().isEmpty() ? this.models.allStatistics()
						: this.models.statistics(path(request.getName(), request.getVersion())));
	}

	@Override
	public void repositoryIndex(RepositoryIndexRequest request, StreamObserver<RepositoryIndexResponse> observer) {
		GrpcCalls.replyWithTree(observer, RepositoryIndexResponse.getDefaultInstance(),
				() -> Map.of("models", this.models.index(request.getReady())));
	}

	@Override
	public void repositoryModelLoad(RepositoryModelLoadRequest request,
			StreamObserver<RepositoryModelLoadResponse> observer) {
		GrpcCalls.replyWithTree(observer, RepositoryModelLoadResponse.getDefaultInstance(),
				() -> control(request.getModelName(), true, request.getParametersMap()));
	}

	@Override
	public void repositoryModelUnload(RepositoryModelUnloadRequest request,
			StreamObserver<RepositoryModelUnloadResponse> observer) {
		GrpcCalls.replyWithTree(observer, RepositoryModelUnloadResponse.getDefaultInstance(),
				() -> control(request.getModelName(), false, Map.of()));
	}

	private Mono<ModelInferResponse> call(ModelInferRequest request, CallOptions options) {
		CallTarget target = path(request.getModelName(), request.getModelVersion()).target(this.calls.context.catalog(),
				ModelVersion.DEFAULT_SIGNATURE);
		return this.calls.call(target, options, request,
				(version, limits) -> InferMessages.read(request, version, limits));
	}

	/** Triton says "not ready" for a model that it does not know, too. */
	private boolean isReady(ModelPath path) {
		try {
			return path.lease(this.calls.context.catalog()).use(version -> true);
		}
		catch (UnknownNameException notServed) {
			return false;
		}
	}

	private Map<String, Object> control(String name, boolean load, Map<String, InferParameter> parameters) {
		this.requireLoadEnabled.run();
		Map<String, String> texts = parameters.entrySet()
			.stream()
			.collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().getStringParam()));
		this.models.control(GrpcCalls.modelName(name), load,
				JsonBody.of(JsonBody.toBytes(json -> JsonBody.writeTree(json, Map.of("parameters", texts)))));
		return Map.of();
	}

	private static ModelPath path(String name, String version) {
		long number = version.isEmpty() ? -1
				: ModelFolders.versionNumber(version)
					.orElseThrow(() -> new InvalidInputException(
							"The version '" + ErrorText.shorten(version) + "' is no whole number.",
							"Leave it empty to get the latest."));
		return new ModelPath(GrpcCalls.modelName(name), new VersionSelector(number, ""));
	}

}
