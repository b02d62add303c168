package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.monitoring.spi.Monitoring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The commands that read a request log, or a file of rows. */
class RecordedCallsTests {

	private static final String FORMAT_1 = """
			{"logFormat":1,"time":"2026-12-29T05:00:00Z","model":"m","version":1,"request":{"signature_name":"serving_default","inputs":{"x":[[1.0],[2.0]]}},"response":{"outputs":{"y":[[1.0],[%s]]}}}
			""";

	@TempDir
	Path scratch;

	private CommandRun replay(String log, String... flags) throws IOException {
		Path file = Files.writeString(this.scratch.resolve("log.jsonl"), log);
		return CommandRun.of("check",
				Stream.concat(Stream.of("../testdata/models/echo_f32", "--replay=" + file), Stream.of(flags))
					.toArray());
	}

	@Test
	void checkJudgesALogAsAShadowWould() throws IOException {
		assertThat(replay("\uFEFF" + FORMAT_1.formatted(2).replace("\n", "\r\n\r\n").repeat(2)).endsWith(0).out())
			.contains("PASSED: of 4 rows, 0.0% differ");
		assertThat(replay(FORMAT_1.formatted(3)).endsWith(1).out()).contains("REJECTED: of 2 rows, 50.0% differ");
		assertThat(replay(FORMAT_1.formatted(3), "--max-disagreement=0.5").endsWith(0).out()).contains("PASSED");
		assertThat(replay(FORMAT_1.formatted(2) + FORMAT_1.substring(0, 150)).endsWith(1).out())
			.contains("In line 2 of");
		assertThat(replay(FORMAT_1.formatted(2).replace("Format\":1", "Format\":2")).endsWith(1).out())
			.contains("Upgrade");
	}

	@Test
	void aBaselineFromRowsIsUsedFromTheFirstWindow() throws IOException {
		Path model = this.scratch.resolve("m");
		FileSystemUtils.copyRecursively(Path.of("../testdata/models/echo_f32"), model);
		Path rows = Files.write(this.scratch.resolve("rows.jsonl"),
				IntStream.range(0, 200).mapToObj(i -> "[" + i + "]").toList());
		assertThat(CommandRun.of("baseline", model, rows).endsWith(0).out()).contains("baseline of 200 rows");
		try (ConfigurableApplicationContext beans = TensorfluxServer.start("--spring.main.web-application-type=none",
				"--tensorflux.grpc.enabled=false", "--tensorflux.models.m.location=" + model,
				"--tensorflux.models.m.drift.enabled=true", "--tensorflux.models.m.drift.window-rows=100")) {
			beans.getBean(ModelRepository.class).model("m").function().call(Tensor.of(new float[100], 100, 1));
			await().untilAsserted(() -> assertThat(beans.getBean(Monitoring.class).driftOf("m")).singleElement()
				.satisfies(drift -> assertThat(drift.features().get("input x.mean"))
					.matches(found -> found != null && found.psi() > 5)));
		}
	}

}
