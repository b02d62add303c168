package io.tensorflux.acceptance;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

import io.grpc.Status;
import io.grpc.stub.BlockingClientCall;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.context.SmartLifecycle;

import static io.tensorflux.acceptance.GrpcClient.echo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/** HTTP and gRPC stop together, on each web stack. */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
record DrainTests(String stack) {

	private App start(String period) {
		return new App(this.stack, "tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
				"spring.lifecycle.timeout-per-shutdown-phase=" + period, "tensorflux.web.timeout=0",
				"spring.reactor.netty.shutdown-quiet-period=0",
				"tensorflux.models.echo.location=" + Models.TESTDATA.resolve("echo_f32"));
	}

	private static void exchange(Socket stream, int value) throws IOException {
		Http.chunk(stream, ("[" + value + "]\n").getBytes(StandardCharsets.UTF_8));
		Http.readUntil(stream, "[" + value + ".0]");
	}

	@Test
	void bothRefuseNewCallsWhileBothStillAnswerTheirStreams() throws Exception {
		try (App app = start("1h");
				GrpcClient grpc = new GrpcClient(app, "");
				Socket rows = app.http.open("/v1/models/echo:stream", "Transfer-Encoding: chunked")) {
			BlockingClientCall<byte[], byte[]> messages = grpc.stream();
			GrpcClient.exchange(messages, echo("echo"));
			exchange(rows, 1);
			BlockingClientCall<byte[], byte[]> watch = grpc.stream("grpc.health.v1.Health/Watch");
			watch.write(new byte[0]);
			watch.halfClose();
			assertThat(watch.read()).isNotNull();
			Thread closing = new Thread(app::close);
			closing.start();
			await().until(
					() -> grpc.status(GrpcClient.INFERENCE + "/ModelInfer", echo("echo")) == Status.Code.UNAVAILABLE);
			await().untilAsserted(() -> assertThatThrownBy(
					() -> new Socket(InetAddress.getLoopbackAddress(), app.http.port()).close())
				.isInstanceOf(ConnectException.class));
			exchange(rows, 2);
			assertThat(GrpcClient.exchange(messages, echo("echo"))).contains("FP32");
			Http.chunk(rows, new byte[0]);
			messages.halfClose();
			assertThat(messages.read()).isNull();
			await().atMost(Duration.ofMinutes(1)).until(() -> !closing.isAlive());
		}
	}

	/** The servers stay up here, so that nothing races with their closing. */
	@Test
	void whatOutlastsTheDrainIsToldWhyAndNothingNewIsTaken() throws Exception {
		try (App app = start("1s");
				GrpcClient grpc = new GrpcClient(app, "");
				Socket rows = app.http.open("/v1/models/echo:stream", "Transfer-Encoding: chunked")) {
			BlockingClientCall<byte[], byte[]> messages = grpc.stream();
			GrpcClient.exchange(messages, echo("echo"));
			exchange(rows, 1);
			SmartLifecycle drain = app.beans.getBean("tfDrainLifecycle", SmartLifecycle.class);
			drain.stop();
			assertThat(app.http.get("/v1/models/echo").is(503, "shutting down").header("Connection"))
				.isEqualTo("close");
			Http.readUntil(rows, "{\"error\":\"The server is shutting down");
			assertThatThrownBy(messages::read).hasMessageContainingAll("UNAVAILABLE", "shutting down");
			drain.start();
			app.http.post("/v1/models/echo:stream", "[1]").is(200, "prediction");
		}
	}

}
