package io.tensorflux.server;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import javax.net.ssl.SSLParameters;

import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.ssl.SslBundle;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

/** The server in this process, with a client for each port. */
record RunningServer(ConfigurableApplicationContext beans) implements AutoCloseable {

	static final String METADATA = "inference.GRPCInferenceService/ServerMetadata";

	static RunningServer start(String... settings) {
		return new RunningServer(TensorfluxServer.start(Stream
			.concat(Stream.of("--server.address=127.0.0.1", "--server.port=0", "--spring.grpc.server.port=0",
					"--tensorflux.repository.remember-live=false", "--tensorflux.optimize.enabled=false",
					"--tensorflux.models.echo.location=../testdata/models/echo_f32"), Stream.of(settings))
			.toArray(String[]::new)));
	}

	int port(String name) {
		return this.beans.getEnvironment().getRequiredProperty("local." + name + ".port", int.class);
	}

	HttpCaller.Answer get(String path, String... headers) throws IOException, InterruptedException {
		HttpResponse<String> reply = send(null, "server", path, null, headers);
		return new HttpCaller.Answer(reply.statusCode(), reply.body());
	}

	/** Sends a GET, or a POST if there is a body. Without a bundle, it is plaintext. */
	HttpResponse<String> send(@Nullable SslBundle tls, String port, String path, @Nullable String body,
			String... headers) throws IOException, InterruptedException {
		HttpClient.Builder client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
		if (tls != null) {
			client.sslContext(tls.createSslContext())
				.sslParameters(new SSLParameters(null, tls.getOptions().getEnabledProtocols()));
		}
		HttpRequest.Builder request = HttpRequest
			.newBuilder(URI.create(((tls != null) ? "https" : "http") + "://127.0.0.1:" + port(port) + path))
			.timeout(Duration.ofMinutes(1));
		for (int i = 0; i < headers.length; i += 2) {
			request.header(headers[i], headers[i + 1]);
		}
		if (body != null) {
			request.POST(HttpRequest.BodyPublishers.ofString(body));
		}
		return client.build().send(request.build(), HttpResponse.BodyHandlers.ofString());
	}

	/** Sends one empty message to a method of any kind, and returns how the call ends. */
	Status.Code call(@Nullable SslBundle tls, String method, @Nullable String authorization) throws Exception {
		NettyChannelBuilder builder = NettyChannelBuilder.forAddress("127.0.0.1",
				this.beans.getBean(GrpcServerLifecycle.class).getPort());
		ManagedChannel channel = ((tls == null) ? builder.usePlaintext()
				: builder.sslContext(GrpcSslContexts.forClient()
					.trustManager(tls.getManagers().getTrustManagerFactory())
					.keyManager(tls.getManagers().getKeyManagerFactory())
					.protocols(tls.getOptions().getEnabledProtocols())
					.build()))
			.build();
		try {
			MethodDescriptor.Marshaller<Empty> any = ProtoUtils.marshaller(Empty.getDefaultInstance());
			ClientCall<Empty, Empty> call = channel.newCall(MethodDescriptor.newBuilder(any, any)
				.setType(MethodDescriptor.MethodType.BIDI_STREAMING)
				.setFullMethodName(method)
				.build(), CallOptions.DEFAULT);
			Metadata headers = new Metadata();
			if (authorization != null) {
				headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), authorization);
			}
			CompletableFuture<Status> end = new CompletableFuture<>();
			call.start(new ClientCall.Listener<>() {

				@Override
				public void onClose(Status status, Metadata trailers) {
					end.complete(status);
				}

			}, headers);
			call.request(Integer.MAX_VALUE);
			call.sendMessage(Empty.getDefaultInstance());
			call.halfClose();
			return end.get(1, TimeUnit.MINUTES).getCode();
		}
		finally {
			channel.shutdownNow();
		}
	}

	@Override
	public void close() {
		this.beans.close();
	}

}
