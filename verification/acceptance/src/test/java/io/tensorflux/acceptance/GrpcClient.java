package io.tensorflux.acceptance;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;

import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

/** A client of an application's gRPC server, which writes its messages field by field. */
final class GrpcClient implements AutoCloseable {

	static final String INFERENCE = "inference.GRPCInferenceService";

	static final String PREDICTION = "tensorflow.serving.PredictionService";

	static final String MODELS = "tensorflow.serving.ModelService";

	private final ManagedChannel connection;

	private final Channel channel;

	/** The user may be empty. */
	GrpcClient(int port, String user) {
		this.connection = Grpc.newChannelBuilderForAddress("127.0.0.1", port, InsecureChannelCredentials.create())
			.build();
		Metadata headers = new Metadata();
		if (!user.isEmpty()) {
			headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), basic(user));
		}
		this.channel = ClientInterceptors.intercept(this.connection,
				MetadataUtils.newAttachHeadersInterceptor(headers));
	}

	GrpcClient(App app, String user) {
		this(app.bean(GrpcServerLifecycle.class).getPort(), user);
	}

	static String basic(String user) {
		return "Basic " + Base64.getEncoder().encodeToString((user + ":secret").getBytes(StandardCharsets.UTF_8));
	}

	static ByteString field(int number, String text) {
		return field(number, ByteString.copyFromUtf8(text));
	}

	static ByteString field(int number, ByteString... parts) {
		return UnknownFieldSet.newBuilder()
			.addField(number,
					UnknownFieldSet.Field.newBuilder().addLengthDelimited(ByteString.copyFrom(List.of(parts))).build())
			.build()
			.toByteString();
	}

	/** Returns a ModelInferRequest for a model that takes rows of floats as x. */
	static ByteString echo(String model) {
		return infer(model, "x", "FP32", new byte[] { 1, 1 }, new byte[Float.BYTES]);
	}

	/** Returns a ModelInferRequest for a model that takes one number as n. */
	static ByteString count(String model, long n) {
		return infer(model, "n", "INT64", new byte[0],
				ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(n).array());
	}

	private static ByteString infer(String model, String input, String type, byte[] shape, byte[] content) {
		return field(1, model).concat(field(5, field(1, input), field(2, type), field(3, ByteString.copyFrom(shape))))
			.concat(field(7, ByteString.copyFrom(content)));
	}

	/** Returns the reply, with a character for each byte. */
	String call(String method, ByteString request) {
		return text(ClientCalls.blockingUnaryCall(this.channel, RawGrpc.unary(method), CallOptions.DEFAULT,
				request.toByteArray()));
	}

	Status.Code status(String method, ByteString request) {
		try {
			call(method, request);
			return Status.Code.OK;
		}
		catch (StatusRuntimeException failure) {
			return failure.getStatus().getCode();
		}
	}

	ServingStatus health(String service) {
		return HealthGrpc.newBlockingStub(this.channel)
			.check(HealthCheckRequest.newBuilder().setService(service).build())
			.getStatus();
	}

	BlockingClientCall<byte[], byte[]> stream(String method) {
		return ClientCalls.blockingBidiStreamingCall(this.channel,
				RawGrpc.unary(method).toBuilder().setType(MethodDescriptor.MethodType.BIDI_STREAMING).build(),
				CallOptions.DEFAULT);
	}

	BlockingClientCall<byte[], byte[]> stream() {
		return stream(INFERENCE + "/ModelStreamInfer");
	}

	static String exchange(BlockingClientCall<byte[], byte[]> stream, ByteString request) throws Exception {
		stream.write(request.toByteArray());
		return text(stream.read(1, TimeUnit.MINUTES));
	}

	private static String text(byte[] reply) {
		return new String(reply, StandardCharsets.ISO_8859_1);
	}

	@Override
	public void close() {
		this.connection.shutdownNow();
	}

}
