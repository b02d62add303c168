package io.tensorflux.grpc.internal;

import java.io.IOException;
import java.util.concurrent.Semaphore;

import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.BindableService;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.grpc.internal.serving.ModelServiceGrpc;
import io.tensorflux.grpc.internal.serving.ReloadConfigResponse;
import io.tensorflux.grpc.internal.serving.StatusProto;
import io.tensorflux.grpc.spi.ConfigReloader;
import io.tensorflux.grpc.spi.GrpcServices;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.internal.TfServingModels;
import io.tensorflux.protocol.spi.ServedModels;

/** Puts the three services together, and answers the two methods of the smallest. */
public final class DefaultGrpcServices implements GrpcServices {

	private final Semaphore largeParses = new Semaphore(Runtime.getRuntime().availableProcessors(), true);

	private final ProtocolContext context;

	private final boolean loadEnabled;

	public DefaultGrpcServices(ServedModels models, boolean loadEnabled) {
		this.context = (ProtocolContext) models;
		this.loadEnabled = loadEnabled;
	}

	@Override
	public BindableService prediction() {
		return new PredictionService(this.context).bind(new ServiceBuilder(this.largeParses));
	}

	@Override
	public BindableService inference() {
		return new InferenceService(this.context, this::requireLoadEnabled).bind(new ServiceBuilder(this.largeParses));
	}

	@Override
	public BindableService models(@Nullable ConfigReloader reloader) {
		return new ServiceBuilder(this.largeParses)
			.tree(ModelServiceGrpc.getGetModelStatusMethod(),
					request -> new TfServingModels(this.context).status(PredictionService.path(request.getModelSpec())))
			.unary(ModelServiceGrpc.getHandleReloadConfigRequestMethod(),
					request -> Mono.fromCallable(() -> reload(request.getConfig(), reloader)))
			.build(ModelServiceGrpc.getServiceDescriptor());
	}

	private ReloadConfigResponse reload(Message config, @Nullable ConfigReloader reloader) throws IOException {
		requireLoadEnabled();
		if (reloader == null) {
			throw new TfException(StatusCode.UNIMPLEMENTED, "This application takes its models from its properties.",
					"Only the ready server follows a config.");
		}
		// Printing would spell out the fields that we do not know, by their numbers.
		Message known = DiscardUnknownFieldsParser.wrap(config.getParserForType()).parseFrom(config.toByteString());
		reloader.reload(TextFormat.printer().printToString(known));
		return ReloadConfigResponse.newBuilder().setStatus(StatusProto.getDefaultInstance()).build();
	}

	private void requireLoadEnabled() {
		if (!this.loadEnabled) {
			throw new TfException(StatusCode.PERMISSION_DENIED, "Loading, unloading and reloading over gRPC are off.",
					"Set tensorflux.grpc.load-enabled=true.");
		}
	}

}
