package io.tensorflux.autoconfigure;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.util.FileSystemUtils;
import org.tensorflow.proto.ConfigProto;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DType;
import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.actuator.spi.TensorFlowEndpoint;
import io.tensorflux.protocol.spi.ServedModels;

import static org.assertj.core.api.Assertions.assertThat;

class TensorfluxAutoConfigurationTests {

	private static final String MODELS = "../testdata/models";

	private final ApplicationContextRunner runner = new ApplicationContextRunner()
		.withConfiguration(AutoConfigurations.of(TensorfluxAutoConfiguration.class,
				TensorfluxWebAutoConfiguration.class, TensorfluxActuatorAutoConfiguration.class));

	@Test
	void theDefaultsAreTheEnginesAndOpenNothing() {
		this.runner.run(beans -> {
			assertThat(beans).hasSingleBean(TfContext.class)
				.doesNotHaveBean(ServedModels.class)
				.doesNotHaveBean(TensorFlowEndpoint.class);
			assertThat(beans.getBean(SessionOptions.class)).usingRecursiveComparison()
				.isEqualTo(SessionOptions.defaults());
			assertThat(beans.getBean(DeviceOptions.class)).usingRecursiveComparison()
				.isEqualTo(DeviceOptions.defaults());
		});
	}

	@Test
	void worksWithoutActuatorARegistryOrAWebStack() {
		this.runner
			.withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate", "org.springframework.web"))
			.withPropertyValues("tensorflux.web.enabled=true")
			.run(beans -> {
				assertThat(beans).hasSingleBean(TfContext.class);
				assertThat(beans.getBeanFactory().containsSingleton("tfObservations")).isFalse();
			});
	}

	@Test
	void propertiesAndCustomizersReachTheContext() {
		this.runner.withBean(ConfigCustomizer.class, () -> config -> config.setPlacementPeriod(7))
			.withPropertyValues("tensorflux.session.inter-op-threads=3", "tensorflux.session.timeout=2s",
					"tensorflux.session.xla=true", "tensorflux.devices.cpu-count=2",
					"tensorflux.devices.visible=cpu:0,cpu:1", "tensorflux.devices.soft-placement=false",
					"tensorflux.devices.gpu-memory-limit=1GB")
			.run(beans -> {
				TfContext context = beans.getBean(TfContext.class);
				assertThat(context.devices()).hasSize(2);
				assertThat(context.sessionOptions()).extracting(SessionOptions::timeout, SessionOptions::xla)
					.containsExactly(Duration.ofSeconds(2), true);
				assertThat(context.deviceOptions().gpuMemoryLimit()).isEqualTo(1L << 30);
				assertThat(context.config())
					.extracting(ConfigProto::getPlacementPeriod, ConfigProto::getInterOpParallelismThreads,
							ConfigProto::getAllowSoftPlacement)
					.containsExactly(7, 3, false);
			});
	}

	@Test
	void eachBeanYieldsToTheUsers() {
		SessionOptions session = SessionOptions.defaults().withXla(true);
		DeviceOptions devices = DeviceOptions.defaults().withCpuCount(3);
		this.runner.withBean(SessionOptions.class, () -> session)
			.withBean(DeviceOptions.class, () -> devices)
			.run(beans -> assertThat(beans.getBean(TfContext.class))
				.extracting(TfContext::sessionOptions, TfContext::deviceOptions)
				.containsExactly(session, devices));
		this.runner.withBean("mine", TfContext.class, TfContext::create)
			.run(beans -> assertThat(beans).getBeanNames(TfContext.class).containsExactly("mine"));
	}

	@Test
	void modelsAreInjectedByName() {
		this.runner
			.withPropertyValues("tensorflux.repository.path=file:" + MODELS,
					"tensorflux.models.environment.location=" + MODELS + "/scalar_in/1")
			.withBean(Consumer.class)
			.run(beans -> {
				Consumer consumer = beans.getBean(Consumer.class);
				assertThat(Stream.of(consumer.echoF32(), consumer.echo_i32(), consumer.taken()).map(TfModel::name))
					.containsExactly("echo_f32", "echo_i32", "environment");
				assertThat(consumer.taken().function().call(Tensor.scalar(1f)).single().toFloat()).isEqualTo(2);
			});
	}

	@Test
	void aModelInsideAJarIsUnpackedAndCleanedUp(@TempDir Path folder) throws IOException {
		Path jar = folder.resolve("my app.jar");
		try (java.nio.file.FileSystem zip = FileSystems.newFileSystem(jar, Map.of("create", "true"));
				Stream<Path> files = Files.walk(Path.of(MODELS, "text_embed"))) {
			for (Path file : files.toList()) {
				Files.copy(file, zip.getPath(Path.of(MODELS).relativize(file).toString()));
			}
		}
		List<Path> before = unpackedModels();
		try (URLClassLoader loader = new URLClassLoader(new URL[] { jar.toUri().toURL() })) {
			this.runner.withClassLoader(loader)
				.withPropertyValues("tensorflux.models.text.location=classpath:text_embed")
				.run(beans -> {
					assertThat(beans.getBean(TfModel.class)
						.function()
						.call(Tensor.of(new String[] { "good film" }))
						.get("tokens")
						.toLong()).isEqualTo(2);
					assertThat(unpackedModels()).filteredOn(entry -> !before.contains(entry)).hasSize(1);
				});
		}
		assertThat(unpackedModels()).isSubsetOf(before);
	}

	@Test
	void aRolloutOnTheClassPathNeedsAStatePathOnlyIfItHasAChoice(@TempDir Path folder) throws IOException {
		FileSystemUtils.copyRecursively(Path.of(MODELS, "echo_f32/1"), folder.resolve("m/1"));
		try (URLClassLoader loader = new URLClassLoader(new URL[] { folder.toUri().toURL() })) {
			ApplicationContextRunner shadowing = this.runner.withClassLoader(loader)
				.withPropertyValues("tensorflux.models.m.location=classpath:m",
						"tensorflux.models.m.rollout.strategy=shadow");
			shadowing.run(beans -> assertThat(beans).hasNotFailed());
			FileSystemUtils.copyRecursively(folder.resolve("m/1"), folder.resolve("m/2"));
			shadowing.run(beans -> assertThat(new TfFailureAnalyzer().analyze(beans.getStartupFailure()).getAction())
				.contains("tensorflux.models.m.rollout.state-path"));
		}
	}

	@Test
	void anOnnxFileInsideAJarFindsItsExternalData(@TempDir Path folder) throws IOException {
		Path jar = folder.resolve("app.jar");
		try (java.nio.file.FileSystem zip = FileSystems.newFileSystem(jar, Map.of("create", "true"))) {
			Path packed = Files.createDirectory(zip.getPath("net"));
			for (String name : List.of("model.onnx", "model.onnx.data")) {
				Files.copy(Path.of(MODELS, "../onnx/external", name), packed.resolve(name));
			}
		}
		try (URLClassLoader loader = new URLClassLoader(new URL[] { jar.toUri().toURL() })) {
			this.runner.withClassLoader(loader)
				.withPropertyValues("tensorflux.models.net.location=classpath:net/model.onnx")
				.run(beans -> assertThat(beans.getBean(TfModel.class)
					.function()
					.call(Tensor.zeros(DType.FLOAT32, 1, 4, 6))
					.single()
					.size()).isEqualTo(20));
		}
	}

	@Test
	void failuresAtStartUpAreExplained(@TempDir Path folder) throws IOException {
		assertExplained("tensorflux.devices.visible=GPU:0", "GPU:0", "linux-x86_64-gpu");
		assertExplained("tensorflux.models.m.location=classpath:absent", "classpath:absent", "src/main/resources");
		assertExplained("tensorflux.models.m.location=absent", "does not exist", "Correct the location");
		assertExplained("tensorflux.repository.path=absent", "not a folder", "NAME/VERSION");
		assertExplained("tensorflux.models.m.location=" + Files.createFile(folder.resolve("net.h5")), "Keras file",
				".export(");
	}

	private void assertExplained(String property, String description, String action) {
		this.runner.withPropertyValues(property).run(beans -> {
			FailureAnalysis analysis = new TfFailureAnalyzer().analyze(beans.getStartupFailure());
			assertThat(analysis.getDescription()).contains(description);
			assertThat(analysis.getAction()).contains(action);
		});
	}

	private static List<Path> unpackedModels() throws IOException {
		try (Stream<Path> entries = Files.list(Path.of(System.getProperty("java.io.tmpdir")))) {
			return entries.filter(entry -> entry.getFileName().toString().startsWith("tensorflux-model-"))
				.sorted()
				.toList();
		}
	}

	record Consumer(TfModel echoF32, TfModel echo_i32, @Qualifier("environment") TfModel taken) {
	}

}
