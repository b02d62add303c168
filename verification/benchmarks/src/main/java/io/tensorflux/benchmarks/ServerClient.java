package io.tensorflux.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;

import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/**
 * Asks a server on loopback.
 *
 * @param port its port
 */
record ServerClient(int port) {

	private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

	/** Returns a predict request that has the row that many times. */
	static byte[] instances(String row, int count) {
		return ("{\"instances\":[" + String.join(",", Collections.nCopies(count, row)) + "]}")
			.getBytes(StandardCharsets.UTF_8);
	}

	/** Returns the reply's status. */
	CompletableFuture<Integer> predict(String model, byte[] body) {
		return HTTP
			.sendAsync(request("/v1/models/" + model + ":predict").POST(shared(body)).build(),
					HttpResponse.BodyHandlers.discarding())
			.thenApply(HttpResponse::statusCode);
	}

	/**
	 * Calls on this thread alone. The asynchronous client passes all callers' bytes
	 * through one thread, so a time taken around it would include the uploads of others.
	 */
	byte[] predictOrFail(String model, byte[] body) {
		try {
			HttpURLConnection connection = (HttpURLConnection) request("/v1/models/" + model + ":predict").build()
				.uri()
				.toURL()
				.openConnection();
			connection.setRequestProperty("Content-Type", "application/json");
			connection.setFixedLengthStreamingMode(body.length);
			connection.setDoOutput(true);
			connection.getOutputStream().write(body);
			// This throws for an error's status. Reading to the end keeps the connection
			// for the next call.
			return connection.getInputStream().readAllBytes();
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}

	}

	HttpResponse<String> get(String path) {
		return HTTP.sendAsync(request(path).build(), HttpResponse.BodyHandlers.ofString()).join();
	}

	double meter(String name) {
		return JsonMapper.shared()
			.readTree(get("/actuator/metrics/" + name).body())
			.at("/measurements/0/value")
			.asDouble();
	}

	/**
	 * The JDK's own publisher copies the bytes, and a flood of requests would fill the
	 * heap with copies.
	 */
	private static HttpRequest.BodyPublisher shared(byte[] body) {
		return HttpRequest.BodyPublishers.fromPublisher(
				JdkFlowAdapter.publisherToFlowPublisher(Mono.fromSupplier(() -> ByteBuffer.wrap(body))), body.length);
	}

	private HttpRequest.Builder request(String path) {
		return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + this.port + path))
			.timeout(Duration.ofMinutes(1));
	}

}
