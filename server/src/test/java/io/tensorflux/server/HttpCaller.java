package io.tensorflux.server;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import static org.assertj.core.api.Assertions.assertThat;

/** A client of a server on loopback. */
record HttpCaller(int port) {

	private static final HttpClient CLIENT = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

	Answer get(String path) {
		return send(path, HttpRequest.newBuilder());
	}

	Answer post(String path, String body) {
		return send(path, HttpRequest.newBuilder().POST(HttpRequest.BodyPublishers.ofString(body)));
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

	private Answer send(String path, HttpRequest.Builder request) {
		request.uri(URI.create("http://127.0.0.1:" + this.port + path)).timeout(Duration.ofMinutes(1));
		HttpResponse<String> reply = CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
		return new Answer(reply.statusCode(), reply.body());
	}

	record Answer(int status, String text) {

		JsonNode json() {
			return JsonMapper.shared().readTree(this.text);
		}

		Answer is(int expected, String... mentions) {
			assertThat(this.status).as(this.text).isEqualTo(expected);
			Arrays.stream(mentions).forEach(mention -> assertThat(this.text).contains(mention));
			return this;
		}

	}

}
