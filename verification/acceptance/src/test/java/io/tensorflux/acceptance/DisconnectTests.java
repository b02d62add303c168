package io.tensorflux.acceptance;

import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.grpc.Status;
import io.grpc.stub.BlockingClientCall;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

import io.tensorflux.protocol.spi.ServedModels;

import static io.tensorflux.acceptance.GrpcClient.count;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * A client that leaves or errs costs no line in the log, and holds nothing afterwards.
 */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
record DisconnectTests(String stack) {

	private static final String CHUNKED = "Transfer-Encoding: chunked";

	@Test
	void atEveryStage() throws Exception {
		Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
		ListAppender<ILoggingEvent> log = new ListAppender<>();
		try (App app = new App(this.stack, "tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
				"tensorflux.web.max-body-size=100KB", "spring.reactor.netty.shutdown-quiet-period=0",
				"tensorflux.models.echo.location=" + Models.TESTDATA.resolve("echo_f32"),
				"tensorflux.models.words.location=" + Models.TESTDATA.resolve("repeat_word"))) {
			log.start();
			root.addAppender(log);
			ServedModels models = app.bean(ServedModels.class);
			for (boolean reset : List.of(false, true)) {
				try (Socket sending = app.http.open("/v1/models/echo:predict", "Content-Length: 100");
						Socket streaming = app.http.open("/v1/models/echo:stream", CHUNKED);
						Socket reading = app.http.open("/v1/models/words:predict", CHUNKED)) {
					sending.getOutputStream().write('{');
					await().until(() -> models.bytesInFlight() > 0);
					Http.chunk(streaming, "[1]\n".getBytes(StandardCharsets.UTF_8));
					Http.readUntil(streaming, "prediction");
					Http.chunk(reading, "{\"inputs\":1000000}".getBytes(StandardCharsets.UTF_8));
					Http.chunk(reading, new byte[0]);
					Http.readUntil(reading, "word");
					for (Socket socket : List.of(sending, streaming, reading)) {
						socket.setSoLinger(reset, 0);
					}
				}
				await().until(() -> models.bytesInFlight() == 0);
			}
			try (Socket misframed = app.http.open("/v1/models/echo:predict", "Content-Length: 1")) {
				misframed.getOutputStream().write("{\"card\":\"4111\"}\r\n".getBytes(StandardCharsets.UTF_8));
				misframed.getInputStream().readAllBytes();
			}
			try (GrpcClient grpc = new GrpcClient(app, "")) {
				assertThat(grpc.status(GrpcClient.INFERENCE + "/ModelInfer", GrpcClient.field(1, "x".repeat(200_000))))
					.isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
				for (int i = 0; i < 20; i++) {
					BlockingClientCall<byte[], byte[]> stream = grpc.stream();
					for (int sent = 0; sent < 8; sent++) {
						stream.write(count("words", 20_000).toByteArray());
					}
					stream.read();
					stream.cancel("The client leaves", null);
				}
			}
			await().until(() -> models.bytesInFlight() == 0);
		}
		finally {
			root.detachAppender(log);
		}
		assertThat(log.list).noneMatch(line -> line.getLoggerName().endsWith("Http11Processor"));
		assertThat(log.list).filteredOn(line -> line.getLevel().isGreaterOrEqual(Level.WARN))
			.filteredOn(line -> line.getLoggerName()
				.matches("(io.tensorflux|io.grpc|reactor|org.springframework.web|org.apache.catalina).*"))
			.isEmpty();
	}

}
