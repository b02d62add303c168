package io.tensorflux.server;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static org.assertj.core.api.Assertions.assertThat;

@ExtendWith(OutputCaptureExtension.class)
class BrokenHttpTests {

	private static final String CARD = "4111111111111111";

	private static final String BODY = "{\"instances\": [[\"Jane Doe\", \"" + CARD + "\"]]}\r\n";

	@Test
	void aBadlyFramedBodyCostsNoErrorAndIsNotLogged(CapturedOutput log) throws IOException {
		try (RunningServer server = RunningServer.start()) {
			HttpCaller caller = new HttpCaller(server.port("server"));
			send(caller, ":predict", "Content-Length: 5");
			send(caller, ":predict", "Transfer-Encoding: chunked");
			send(caller, ":stream", "Transfer-Encoding: chunked");
		}
		assertThat(log.getAll()).doesNotContain(CARD, " ERROR ");
	}

	private static void send(HttpCaller caller, String verb, String framing) throws IOException {
		try (Socket socket = caller.open("/v1/models/echo" + verb, framing)) {
			socket.getOutputStream().write(BODY.getBytes(StandardCharsets.UTF_8));
			assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
				.startsWith("HTTP/1.1 400");
		}
	}

}
