package io.tensorflux.acceptance;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.zip.GZIPOutputStream;

import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import static org.assertj.core.api.Assertions.assertThat;

/** A client of a server on loopback. */
record Http(int port) {

	/**
	 * Threads for callers that wait for a reply. Reactor's elastic ones will not do,
	 * since WebFlux in this JVM makes each request's session on them. At their cap, that
	 * task may be queued behind the very caller that waits for it.
	 */
	static final Scheduler CALLERS = Schedulers.fromExecutorService(Executors.newCachedThreadPool());

	private static final HttpClient CLIENT = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

	Answer get(String path, String... headers) {
		return send(request(path, headers).GET());
	}

	Answer options(String path, String... headers) {
		return send(request(path, headers).method("OPTIONS", HttpRequest.BodyPublishers.noBody()));
	}

	/** Labels the body as a form, as curl -d does. */
	Answer post(String path, String body, String... headers) {
		return post(path, body.getBytes(StandardCharsets.UTF_8), headers);
	}

	Answer post(String path, byte[] body, String... headers) {
		HttpRequest.Builder request = request(path, headers);
		return send(((body.length > 0) ? request.header("Content-Type", "application/x-www-form-urlencoded") : request)
			.POST(HttpRequest.BodyPublishers.ofByteArray(body)));
	}

	Answer postAs(String type, String path, byte[] body) {
		return send(request(path, "Content-Type", type).POST(HttpRequest.BodyPublishers.ofByteArray(body)));
	}

	/** Opens a POST whose body is then written by hand. */
	Socket open(String path, String framing) throws IOException {
		Socket socket = new Socket(InetAddress.getLoopbackAddress(), this.port);
		socket.setSoTimeout(60_000);
		socket.getOutputStream()
			.write(("POST " + path + " HTTP/1.1\r\nHost: localhost\r\n" + framing + "\r\n\r\n")
				.getBytes(StandardCharsets.UTF_8));
		return socket;
	}

	static void chunk(Socket socket, byte[] bytes) throws IOException {
		ByteArrayOutputStream framed = new ByteArrayOutputStream();
		framed.write((Integer.toHexString(bytes.length) + "\r\n").getBytes(StandardCharsets.UTF_8));
		framed.write(bytes);
		framed.write(new byte[] { '\r', '\n' });
		framed.writeTo(socket.getOutputStream());
	}

	/** Reads a reply, framing and all, until some text has come. */
	static String readUntil(Socket socket, String wanted) throws IOException {
		StringBuilder text = new StringBuilder();
		while (text.indexOf(wanted) < 0) {
			int next = socket.getInputStream().read();
			assertThat(next).as("%s", text).isNotNegative();
			text.append((char) next);
		}
		return text.toString();
	}

	static byte[] gzip(byte[] bytes) throws IOException {
		ByteArrayOutputStream packed = new ByteArrayOutputStream();
		try (OutputStream out = new GZIPOutputStream(packed)) {
			out.write(bytes);
		}
		return packed.toByteArray();
	}

	private HttpRequest.Builder request(String path, String... headers) {
		HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + this.port + path))
			.timeout(Duration.ofMinutes(1));
		return (headers.length > 0) ? request.headers(headers) : request;
	}

	private static Answer send(HttpRequest.Builder request) {
		HttpResponse<byte[]> reply = CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray()).join();
		return new Answer(reply.statusCode(), reply.body(), reply.headers());
	}

	record Answer(int status, byte[] bytes, java.net.http.HttpHeaders headers) {

		String text() {
			return new String(this.bytes, StandardCharsets.UTF_8);
		}

		JsonNode json() {
			return JsonMapper.shared().readTree(this.bytes);
		}

		String header(String name) {
			return this.headers.firstValue(name).orElse("");
		}

		Answer is(int expected, String... mentions) {
			assertThat(this.status).as(text()).isEqualTo(expected);
			Arrays.stream(mentions).forEach(mention -> assertThat(text()).contains(mention));
			return this;
		}

	}

}
