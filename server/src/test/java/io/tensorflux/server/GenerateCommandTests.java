package io.tensorflux.server;

import java.net.URL;
import java.net.URLClassLoader;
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
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;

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
	void theOpLibrariesThatARefusalAsksForAreLoaded() {
		CommandRun run = CommandRun
			.of("generate", "../testdata/models/echo_f32", "--tensorflux.session.op-libraries=absent.so")
			.endsWith(1);
		assertThat(run.errors()).contains("absent.so did not load");
	}

	@Test
	void aMissingModelIsReportedApartFromTheSource() {
		CommandRun run = CommandRun.of("generate", "absent").endsWith(1);
		assertThat(run.out()).isEmpty();
		assertThat(run.errors()).contains("absent");
	}

	@Test
	void anExamplesFeaturesAreTheFields() throws Exception {
		String calls = """
				var input = new Client.KindsInput(new String[] { "a", "bc" }, new long[][] { { 1, 2 }, { 3, 4 } }, "de", 2f,
						new float[] { 1, 2, 4 }, new long[] { 5, 6 });
				var sparse = new Client.KindsInput(null, input.corners(), "", null, null, new long[0]);
				byte[] example = io.tensorflux.Examples.encode(io.tensorflux.Tensors.of("amount", io.tensorflux.Tensor.scalar(3f)));
				return java.util.List.of(client.predict(new Client.Input(1f)).y(), client.single(new Client.SingleInput(2f)).y(),
						client.kinds(java.util.List.of(input, sparse)).stream().map(row -> java.util.Arrays.toString(row.y())).toList(),
						client.binary(new Client.BinaryInput(new byte[] { -1 })).y(), client.scaled(new Client.ScaledInput(example, 2f)).y());
				""";
		assertThat(run(Path.of("../testdata/ordinary/parses_examples"), calls)).isEqualTo(List.of(2f, 4f,
				List.of("[10.0, 2.0, 2.0, 7.0, 3.0, 11.0]", "[10.0, 0.0, 0.5, 0.0, 0.0, 0.0]"), (byte) -1, 6f));
	}

	@Test
	void inputsWithoutABatchAxisAreShared() throws Exception {
		Path model = Path.of("../testdata/ranking/ranker");
		assertThat(generate(model)).contains("List<Output> predict(@TfShared Shared shared, List<Item> items);");
		assertThat(run(model,
				"""
						var items = java.util.List.of(new Client.Item(new float[] { 1, 0, 0, 0 }), new Client.Item(new float[] { 0, 0, 1, 1 }));
						return client.predict(new Client.Shared(new float[] { 1, 2, 3, 4 }), items).stream().map(row -> row.score()).toList();
						"""))
			.isEqualTo(List.of(1f, 7f));
		assertThat(bind(Path.of("../testdata/ranking/forms")))
			.contains("record TopShared(int k)", "record WeightedShared(float[] user, float weight)")
			.doesNotContain("PairedShared", "OneItemShared");
	}

	@Test
	void aSignatureWithoutOutputsGetsAVoidMethod() throws Exception {
		Path model = Path.of("../testdata/ordinary/resettable");
		assertThat(generate(model)).contains("void reset();", "void bump(BumpInput row);");
		assertThat(run(model, """
				float first = client.predict(new Client.Input(1f)).y();
				client.reset();
				float second = client.predict(new Client.Input(1f)).y();
				client.bump(new Client.BumpInput(2f));
				return java.util.List.of(first, second, client.predict(new Client.Input(1f)).y());
				""")).isEqualTo(List.of(6f, 1f, 3f));
	}

	/** Generates, compiles and binds a client, and returns its source. */
	private String bind(Path model) throws Exception {
		assertThat(run(model, "return client;")).isNotNull();
		return generate(model);
	}

	private static String generate(Path model) {
		String source = CommandRun.of("generate", model, "--package=com.example").endsWith(0).out();
		assertThat(source).isASCII();
		return source;
	}

	/**
	 * Runs Java statements on a generated {@code client}, whose type they call Client.
	 */
	private Object run(Path model, String statements) throws Exception {
		String source = generate(model);
		String name = source.replaceFirst("(?s).*public interface (\\w+).*", "$1");
		Path file = Files.writeString(this.folder.resolve(name + ".java"), source);
		Path caller = Files.writeString(this.folder.resolve("Caller.java"),
				"package com.example; public class Caller { public static Object run(Client client) { %s } }"
					.formatted(statements)
					.replace("Client", name));
		assertThat(ToolProvider.getSystemJavaCompiler()
			.run(null, null, null, "-proc:none", "-parameters", "-Xdoclint:all,-missing", "-d", this.folder.toString(),
					file.toString(), caller.toString()))
			.as(source)
			.isZero();
		try (URLClassLoader loader = new URLClassLoader(new URL[] { this.folder.toUri().toURL() },
				getClass().getClassLoader()); TfContext context = TfContext.create()) {
			ManagedRepository repository = ManagedRepository.create(context,
					new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0), ModelOptions.DEFAULTS);
			try (repository) {
				Class<?> type = loader.loadClass("com.example." + name);
				return loader.loadClass("com.example.Caller")
					.getMethod("run", type)
					.invoke(null, TfClients.create(type, repository.load("m", model)));
			}
		}
	}

}
