package io.tensorflux.server;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.DType;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.serving.spi.repository.DefaultModelRepository;
import io.tensorflux.serving.spi.repository.ModelOptions;
import io.tensorflux.serving.spi.repository.RepositoryOptions;

import static org.assertj.core.api.Assertions.assertThat;

class GenerateCommandTests {

	@TempDir
	Path folder;

	@ParameterizedTest
	@ValueSource(strings = { "models/payment_risk", "models/fashion_png", "models/edge_cases", "models/scalar_in",
			"graphs/tf1", "graphs/tf2" })
	void theClientCompilesAndFitsItsModel(String model) throws Exception {
		assertThat(bind(Path.of("../testdata", model))).contains("@param");
	}

	@Test
	void oddNamesStayText() throws Exception {
		try (TfContext context = TfContext.create()) {
			FunctionBuilder builder = context.define("odd");
			List.of("class", "a_b", "aB", "1st", "toString", "*/ \\u000a \"größe\"\n", "重")
				.forEach(name -> builder.input(name, DType.INT64, -1));
			TracedFunction function = builder.body((tf, in) -> Map.of("wait", in.get(0)));
			assertThat(bind(context.export(this.folder.resolve("3d model"),
					Map.of("new", function, "predict", function, "serving_default", function))))
				.contains("int64[]");
		}
	}

	@Test
	void aMissingModelIsReportedApartFromTheSource() {
		ByteArrayOutputStream out = new ByteArrayOutputStream();
		ByteArrayOutputStream errors = new ByteArrayOutputStream();
		assertThat(GenerateCommand.run(new String[] { "absent" }, new PrintStream(out), new PrintStream(errors)))
			.isOne();
		assertThat(out.size()).isZero();
		assertThat(errors.toString()).contains("absent");
	}

	/** Generates, compiles and binds a client, and returns its source. */
	private String bind(Path model) throws Exception {
		ByteArrayOutputStream out = new ByteArrayOutputStream();
		assertThat(GenerateCommand.run(new String[] { model.toString(), "--package=com.example" }, new PrintStream(out),
				System.err))
			.isZero();
		String source = out.toString(StandardCharsets.US_ASCII);
		String name = source.replaceFirst("(?s).*public interface (\\w+).*", "$1");
		Path file = Files.writeString(this.folder.resolve(name + ".java"), source);
		assertThat(ToolProvider.getSystemJavaCompiler()
			.run(null, null, null, "-proc:none", "-parameters", "-Xdoclint:all,-missing", "-d", this.folder.toString(),
					file.toString()))
			.as(source)
			.isZero();
		try (URLClassLoader loader = new URLClassLoader(new URL[] { this.folder.toUri().toURL() },
				getClass().getClassLoader()); TfContext context = TfContext.create()) {
			DefaultModelRepository repository = new DefaultModelRepository(context,
					new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0), any -> ModelOptions.DEFAULTS, status -> {
					});
			try (repository) {
				assertThat(TfClients.create(loader.loadClass("com.example." + name), repository.load("m", model)))
					.isNotNull();
			}
		}
		return source;
	}

}
