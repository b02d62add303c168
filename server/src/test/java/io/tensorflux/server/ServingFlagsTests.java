package io.tensorflux.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.sun.net.httpserver.HttpServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

@ExtendWith(OutputCaptureExtension.class)
class ServingFlagsTests {

	@Test
	void aTakenGrpcPortStopsTheServer(CapturedOutput log) throws IOException {
		try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
			assertThatThrownBy(() -> TensorfluxServer.start("--server.address=127.0.0.1", "--server.port=0",
					"--port=" + taken.getLocalPort()))
				.hasStackTraceContaining("in use");
			assertThat(log).containsSubsequence("The gRPC port cannot be opened", ":" + taken.getLocalPort(), "in use",
					"--port=0");
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "--port=none", "--port=65536", "--port" })
	void aMalformedGrpcPortStopsTheServer(String flag) {
		assertThatThrownBy(() -> start(flag)).hasMessageContainingAll("--port is no port", "--port=8500");
	}

	@TempDir
	Path folder;

	private static ConfigurableApplicationContext start(String... flags) {
		return TensorfluxServer
			.start(Stream
				.concat(Stream.of(flags), Stream.of("--server.address=127.0.0.1", "--server.port=0",
						"--spring.grpc.server.port=0", "--tensorflux.repository.quiet-period=0"))
				.toArray(String[]::new));
	}

	private static String served(ModelRepository repository) {
		return repository.models()
			.stream()
			.map(model -> model.name() + model.versions().stream().map(ModelVersion::version).toList())
			.collect(Collectors.joining(" "));
	}

	@Test
	void flagsAreHonouredOrNamed(CapturedOutput log) throws IOException {
		Path batching = Files.writeString(this.folder.resolve("batching"),
				"max_batch_size { value: 32 }\nmax_enqueued_batches: <value: 4>\nbatch_timeout_micros { value: 5 }\nallowed_batch_sizes: [8, 32]\nenable_large_batch_splitting { value: true }");
		try (ConfigurableApplicationContext beans = start("--model_name=My.model",
				"--model_base_path=../testdata/models/echo_f32", "--tensorflux.repository.remember-live=false",
				"--enable_batching", "--batching_parameters_file=" + batching, "--tensorflow_session_parallelism=2")) {
			assertThat(CallTarget.of(beans.getBean(ModelRepository.class).model("My.model").function())
				.lease()
				.<BatchOptions>use(function -> Invoker.of(beans.getBean(TfContext.class)).served(function).options()))
				.isEqualTo(new BatchOptions(true, 32, 2 << 20, 128, null, Duration.ZERO));
			assertThat(beans.getEnvironment().getProperty("local.server.port")).isNotEqualTo("8501");
		}
		assertThat(log)
			.contains("--tensorflow_session_parallelism is not honoured", "batch_timeout_micros", "allowed_batch_sizes",
					"enable_large_batch_splitting")
			.doesNotContain("--model_name is not");
	}

	@Test
	void aConfigFileInABucketIsFollowed() throws IOException {
		AtomicReference<String> name = new AtomicReference<>("a");
		HttpServer bucket = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
		bucket.createContext("/download/storage/v1/b/bucket/o/models.config", exchange -> {
			try (exchange) {
				exchange.sendResponseHeaders(200, 0);
				exchange.getResponseBody()
					.write("model_config_list { config { name: '%s' base_path: '../testdata/models/scalar_in' } }"
						.formatted(name.get())
						.getBytes(StandardCharsets.UTF_8));
			}
		});
		bucket.start();
		System.setProperty("STORAGE_EMULATOR_HOST", "127.0.0.1:" + bucket.getAddress().getPort());
		try (ConfigurableApplicationContext beans = start("--model_config_file=gs://bucket/models.config",
				"--model_config_file_poll_wait_seconds=1", "--tensorflux.repository.remember-live=false",
				"--tensorflux.storage.cache-path=" + this.folder)) {
			ModelRepository repository = beans.getBean(ModelRepository.class);
			assertThat(served(repository)).isEqualTo("a[1]");
			name.set("b");
			await().until(() -> served(repository).equals("b[1]"));
		}
		finally {
			System.clearProperty("STORAGE_EMULATOR_HOST");
			bucket.stop(0);
		}
	}

	@Test
	void aConfigFileIsFollowedAndABrokenOneChangesNothing(CapturedOutput log) throws IOException {
		for (String version : List.of("1", "2", "3")) {
			FileSystemUtils.copyRecursively(Path.of("../testdata/models/scalar_in/1"),
					this.folder.resolve("m/" + version));
		}
		String config = "\uFEFF# Saved on Windows\r\nmodel_config_list: { config { name: 'a', base_path: \"%1$s\" model_platform: 'tensorflow' %2$s } %3$s }\r\n";
		Path model = this.folder.resolve("m");
		Path file = Files.writeString(this.folder.resolve("models.config"), config.formatted(model,
				"model_version_policy { specific { versions: 1 versions: 2 } } version_labels { key: 'stable' value: 1 } logging_config {}",
				"config { name: 'b' base_path: '" + model + "' model_version_policy { all {} } }"));
		try (ConfigurableApplicationContext beans = start("--model_config_file=" + file,
				"--model_config_file_poll_wait_seconds=1", "--tensorflux.models.a.deadline=1s")) {
			ModelRepository repository = beans.getBean(ModelRepository.class);
			assertThat(served(repository)).isEqualTo("a[2, 1] b[3, 2, 1]");
			ModelVersion stable = repository.model("a").label("stable");
			Files.writeString(file, Files.readString(file).replace("config { name: 'b'", "confg { name: 'b'"));
			await().until(() -> log.getAll().contains("confg"));
			assertThat(served(repository)).contains("b[");
			Files.writeString(file, "");
			await().until(() -> log.getAll().contains("no model_config_list"));
			Files.writeString(file, config.formatted(model, "version_labels { key: 'stable' value: 4 }", ""));
			await().until(() -> served(repository).equals("a[3, 1]"));
			assertThat(stable.version()).as("a label stays until its new version is served").isOne();
			FileSystemUtils.copyRecursively(model.resolve("1"), model.resolve("4"));
			await().until(() -> served(repository).equals("a[4]"));
			assertThat(stable.version()).isEqualTo(4);
		}
		assertThat(log).contains("logging_config");
		Files.writeString(file, "{\"model_config_list\": {}}");
		assertThatThrownBy(() -> start("--model_config_file=" + file)).hasStackTraceContaining("not as JSON");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|',
			textBlock = """
					model_version_policy { specific { version: 1 } } | unknown field 'version' in line 2 | name is 'versions'
					model_version_polcy { all {} }                   | field 'model_version_polcy'       | 'model_version_policy'
					model_version_policy { all { of: 1 } }           | field 'of'                        | Remove it.
					model_version_policy { specific {} }             | the model 'a'                     | without versions
					""")
	void aMistakeInAConfigFileStopsTheServer(String setting, String problem, String fix) throws IOException {
		Path file = Files.writeString(this.folder.resolve("models.config"),
				"model_config_list {\nconfig { name: 'a' base_path: '" + this.folder + "' " + setting + " } }");
		assertThatThrownBy(() -> start("--model_config_file=" + file)).rootCause()
			.hasMessageContainingAll(problem, fix);
	}

	@Test
	void anUnknownBatchingParameterOrASocketStopsTheServer() throws IOException {
		Path file = Files.writeString(this.folder.resolve("batching"), "max_batchsize { value: 32 }");
		assertThatThrownBy(() -> start("--batching_parameters_file=" + file)).hasMessageContaining("'max_batch_size'");
		assertThatThrownBy(() -> start("--grpc_socket_path=socket")).hasMessageContaining("cannot be honoured");
	}

	@Test
	void anEmptyBasePathIsWaitedForAndAnEmptyFlagIsUnset() throws IOException {
		try (ConfigurableApplicationContext beans = start("--model_config_file=", "--model_name=m",
				"--model_base_path=" + this.folder, "--saved_model_tags=serve,gpu")) {
			ModelRepository repository = beans.getBean(ModelRepository.class);
			assertThat(served(repository)).isEmpty();
			FileSystemUtils.copyRecursively(Path.of("../testdata/graphs/several_tags/1"), this.folder.resolve("1"));
			await().until(() -> served(repository).equals("m[1]"));
			assertThat(repository.model("m").function().call(Tensor.of(new float[] { 1 })).single().toFloat())
				.isEqualTo(3);
		}
	}

	@Test
	void theOldModelTypeIsFollowedAndWarmUpCanBeTurnedOff() throws IOException {
		Path model = this.folder.resolve("m");
		FileSystemUtils.copyRecursively(Path.of("../testdata/models/scalar_in"), model);
		Files.writeString(
				Files.createDirectories(model.resolve("1/assets.extra")).resolve("tf_serving_warmup_requests"),
				"These are no records.");
		String config = "model_config_list { config { name: '%s' base_path: '" + model + "' model_type: TENSORFLOW } }";
		Path file = Files.writeString(this.folder.resolve("models.config"), config.formatted("a"));
		assertThatThrownBy(() -> start("--model_config_file=" + file))
			.hasStackTraceContaining("tf_serving_warmup_requests");
		try (ConfigurableApplicationContext beans = start("--model_config_file=" + file,
				"--model_config_file_poll_wait_seconds=1", "--enable_model_warmup=false")) {
			Files.writeString(file, config.formatted("b"));
			await().until(() -> served(beans.getBean(ModelRepository.class)).equals("b[1]"));
		}
	}

}
