package io.tensorflux.server;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;

class ServerUsageTests {

	private final ByteArrayOutputStream out = new ByteArrayOutputStream();

	private final ByteArrayOutputStream errors = new ByteArrayOutputStream();

	@ParameterizedTest
	@ValueSource(strings = { "--help", "-h", "help", "--port=1 --help" })
	void helpNamesEachCommand(String line) {
		assertThat(answer(line)).hasValue(0);
		assertThat(this.out.toString(StandardCharsets.UTF_8)).startsWith("Usage:")
			.contains(ModelCommand.all().keySet());
	}

	@Test
	void theVersionIsPrinted() {
		assertThat(answer("--version")).hasValue(0);
		assertThat(this.out.toString(StandardCharsets.UTF_8)).startsWith("Tensorflux ");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
			chek model                        | Unknown command 'chek'. The nearest is 'check'.
			--port=1 check model              | 'check' must come first
			--port 8500                       | Write --port=VALUE
			--rest_api_prot=1                 | Unknown option --rest_api_prot. The nearest is --rest_api_port.
			--model-name=m                    | The nearest is --model_name.
			-port=1                           | The nearest is --port.
			--hlep                            | The nearest is --help.
			--management.endpoint.env.acess=a | The nearest is --management.endpoint.env.access.
			--management.health.pnig.enabled= | The nearest is --management.health.ping.enabled.
			--server.prot=1                   | The nearest is --server.port.
			--server.ssl.key-stor=secret      | The nearest is --server.ssl.key-store.
			--tensorflx.repository.path=m     | The nearest is --tensorflux.repository.path.
			--spring.ssl.enabled=true secret  | Unknown option --spring.ssl.enabled.
			--server.ssl.key-password secret  | Write --server.ssl.key-password=VALUE
			--model_base_path                 | Write --model_base_path=VALUE
			--server.address --port=1         | Write --server.address=VALUE
			--server.tomcat.threads.max=1     | The nearest is --server.
			--                                | Unknown option --.
			""")
	void whatNothingWouldReadIsNamed(String line, String message) {
		assertThat(answer(line)).hasValue(2);
		assertThat(this.errors.toString(StandardCharsets.UTF_8)).contains(message).doesNotContain("secret");
	}

	@ParameterizedTest
	@ValueSource(strings = { "", "--debug --enable_batching --tensorflow_intra_op_parallelism=2",
			"--logging.level.io.tensorflux=debug --spring.profiles.active=a --spring.config.import[0]=b",
			"--spring.application.json={} --spring.config.on-not-found=ignore --server.address= --enable_profiler",
			"--management.endpoint.health.group.ready.include=a --management.health.tensorflowPipelines.enabled=false",
			"--management.endpoint.health.status.http-mapping.down=200 --management.endpoint.prometheus.access=none",
			"--server.ssl.keyStore=a --spring.kafka.properties[sasl.mechanism]=PLAIN",
			"--spring.ssl.bundle.pem.main.keystore.certificate=a --management.endpoint.tensorflow.access=none" })
	void flagsAndPropertiesStartTheServer(String line) {
		assertThat(answer(line)).isEmpty();
	}

	private Optional<Integer> answer(String line) {
		return ServerUsage.answer(List.of(line.split(" ")), new PrintStream(this.out, true, StandardCharsets.UTF_8),
				new PrintStream(this.errors, true, StandardCharsets.UTF_8));
	}

}
