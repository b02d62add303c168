package io.tensorflux.grpc.internal;

import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.grpc.internal.serving.GetModelStatusRequest;
import io.tensorflux.grpc.internal.serving.GetModelStatusResponse;
import io.tensorflux.grpc.internal.serving.ModelServiceGrpc;
import io.tensorflux.grpc.internal.serving.ReloadConfigRequest;
import io.tensorflux.grpc.internal.serving.ReloadConfigResponse;
import io.tensorflux.grpc.internal.serving.StatusProto;
import io.tensorflux.web.internal.ProtocolContext;
import io.tensorflux.web.internal.TfServingModels;

/** TF Serving's {@code ModelService}. */
final class ModelService implements ModelServiceGrpc.AsyncService {

	private final TfServingModels models;

	private final Runnable requireLoadEnabled;

	private final @Nullable ConfigReloader reloader;

	ModelService(ProtocolContext context, Runnable requireLoadEnabled, @Nullable ConfigReloader reloader) {
		this.models = new TfServingModels(context);
		this.requireLoadEnabled = requireLoadEnabled;
		this.reloader = reloader;
	}

	@Override
	public void getModelStatus(GetModelStatusRequest request, StreamObserver<GetModelStatusResponse> observer) {
		GrpcCalls.replyWithTree(observer, GetModelStatusResponse.getDefaultInstance(),
				() -> this.models.status(PredictionService.path(request.getModelSpec())));
	}

	@Override
	public void handleReloadConfigRequest(ReloadConfigRequest request, StreamObserver<ReloadConfigResponse> observer) {
		GrpcCalls.reply(observer, () -> Mono.fromCallable(() -> {
			this.requireLoadEnabled.run();
			if (this.reloader == null) {
				throw new TfException(StatusCode.UNIMPLEMENTED,
						"This application takes its models from its properties.",
						"Only the ready server follows a config.");
			}
			// Printing would spell out the fields that we do not know, by their numbers.
			Message known = DiscardUnknownFieldsParser.wrap(request.getConfig().getParserForType())
				.parseFrom(request.getConfig().toByteString());
			this.reloader.reload(TextFormat.printer().printToString(known));
			return ReloadConfigResponse.newBuilder().setStatus(StatusProto.getDefaultInstance()).build();
		}));
	}

}
