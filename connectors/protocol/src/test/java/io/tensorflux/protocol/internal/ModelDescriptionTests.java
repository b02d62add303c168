package io.tensorflux.protocol.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.UnknownNameException;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.spi.ModelCatalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** What both protocols say about models and their outputs, whatever the transport. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ModelDescriptionTests {

	private static final Path MODELS = Path.of("../../testdata/models");

	private static final ModelPath PAIR = new ModelPath("pair", -1, "");

	private final TfContext context = TfContext.create();

	private final ManagedRepository repository = ManagedRepository.create(this.context,
			new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0),
			new ModelOptions(2, Set.of(), Map.of("stable", 1L), Map.of(), AdmissionOptions.DEFAULTS));

	private final ModelCatalog catalog = ModelCatalog.of(this.repository, name -> !name.equals("hidden"), List::of);

	private final ProtocolContext served = (ProtocolContext) ServedModels.of(this.context, this.catalog,
			new ProtocolOptions("", true, 1000, 1000, 1000, 1, Duration.ZERO, JsonLimits.DEFAULTS), () -> true);

	private final OpenInferenceModels triton = new OpenInferenceModels(this.served);

	private final TfServingModels tfServing = new TfServingModels(this.served);

	@BeforeAll
	void load(@TempDir Path twoVersions) throws IOException {
		Path source = MODELS.resolve("two_in_two_out/1");
		try (Stream<Path> files = Files.walk(source)) {
			for (Path file : files.toList()) {
				Files.copy(file, twoVersions.resolve("1").resolve(source.relativize(file)));
				Files.copy(file, twoVersions.resolve("2").resolve(source.relativize(file)));
			}
		}
		this.repository.load("pair", twoVersions);
		this.repository.load("configured", twoVersions);
		this.repository.load("caf\u00e9", MODELS.resolve("scalar_in"));
		this.repository.load("hidden", MODELS.resolve("echo_f32"));
	}

	@AfterAll
	void close() {
		this.repository.close();
		this.context.close();
	}

	@Test
	void aPathNamesTheLatestVersionANumberOrALabel() {
		assertThat(version("pair", -1, "")).isEqualTo(2);
		assertThat(version("pair", 1, "")).isEqualTo(1);
		assertThat(version("pair", -1, "stable")).isEqualTo(1);
		assertThat(version("cafe\u0301", -1, "")).isEqualTo(1);
	}

	@Test
	void anUnknownVersionIsNotFoundButAnUnknownLabelIsABadRequest() {
		assertThatExceptionOfType(UnknownNameException.class).isThrownBy(() -> version("pair", 3, ""));
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> version("pair", -1, "canary"))
			.withMessageContaining("canary");
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> version("", -1, ""))
			.withMessageContaining("names no model");
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> this.triton.ready(new ModelPath("pair", 3, "")));
	}

	@Test
	void aHiddenModelIsNeitherListedNorChanged() {
		assertThat(this.triton.index(false)).extracting(entry -> entry.get("name").asString())
			.contains("pair")
			.doesNotContain("hidden");
		assertThatExceptionOfType(UnknownNameException.class).isThrownBy(() -> this.triton.unload("hidden"));
		assertThatExceptionOfType(UnknownNameException.class).isThrownBy(() -> this.triton.load("absent", Map.of()))
			.withMessageNotContaining("hidden");
		assertThat(this.repository.model("hidden").versions()).hasSize(1);
	}

	@Test
	void theStatusListsEveryVersionUnlessOneIsNamed() {
		assertThat(text(this.tfServing.status(new ModelPath("pair", -1, "stable")))).contains("version:1", "version:2");
		assertThat(text(this.tfServing.status(new ModelPath("pair", 1, "")).get("model_version_status")))
			.isEqualTo("[{version:1,state:AVAILABLE,status:{error_code:OK,error_message:}}]");
		assertThatExceptionOfType(UnknownNameException.class)
			.isThrownBy(() -> this.tfServing.status(new ModelPath("pair", 3, "")))
			.withMessageContaining("has no version 3");
	}

	@Test
	void metadataShowsTheBatchAxisAndAConfigLeavesItOut() {
		assertThat(text(this.triton.metadata(PAIR))).contains("versions:[1,2]", "{name:a,datatype:FP32,shape:[-1,2]}",
				"{name:doubled,datatype:INT32,shape:[-1]}");
		assertThat(text(this.triton.config(PAIR))).contains("max_batch_size:256",
				"{name:a,data_type:TYPE_FP32,dims:[2],optional:false}");
		assertThat(text(this.triton.config(new ModelPath("caf\u00e9", -1, "")))).contains("max_batch_size:0");
	}

	@Test
	void aConfigHoldsUntilALoadWithoutOne() {
		ModelPath path = new ModelPath("configured", -1, "");
		this.triton.load(path.name(), Map.of("config", """
				{"maxBatchSize": "8", "dynamic_batching": {}, "version_policy": {"specific": {"versions": [1]}}}"""));
		assertThat(text(this.triton.config(path))).contains("max_batch_size:8", "dynamic_batching", "versions:[1]");
		this.triton.load(path.name(), Map.of());
		assertThat(text(this.triton.config(path))).contains("max_batch_size:256", "versions:[1,2]")
			.doesNotContain("dynamic_batching");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			{"instance_group": []}                              | instance_group cannot be honoured
			{"dynamic_batching": {"priority_levels": 2}}        | dynamic_batching.priority_levels
			{"backend": "onnxruntime"}                          | The backend onnxruntime
			{"name": "other"}                                   | Another name
			{"version_policy": {"specific": {}}}                | without versions
			{"max_batch_size": -1}                              | no whole number
			{"max_batch_size": 8, "input": [{"name": "pixel"}]} | which the model lacks
			[]                                                  | no JSON object
			""")
	void aConfigThatCannotBeHonouredChangesNothing(String config, String message) {
		String before = text(this.triton.config(PAIR));
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> this.triton.load("pair", Map.of("config", config)))
			.withMessageContaining(message);
		assertThat(text(this.triton.config(PAIR))).isEqualTo(before);
	}

	@Test
	void topClassesAreRankedByRowAndTheFirstOfEqualsWins() {
		Tensor scores = Tensor.of(new float[] { 1, 3, 3, 9, 0.5f, -7 }).reshape(2, 3);
		assertThat(TopClasses.of("y", scores, 2, true))
			.isEqualTo(texts("3.000000:1", "3.000000:2", "9.000000:0", "0.500000:1").reshape(2, 2));
		assertThat(TopClasses.of("y", scores, 1, false)).isEqualTo(texts("9.000000:3"));
		assertThat(TopClasses.of("y", Tensor.of(new long[] { 4, Long.MAX_VALUE }), 5, false))
			.isEqualTo(texts(Long.MAX_VALUE + ":1", "4:0"));
	}

	@Test
	void topClassesRefuseTextAndTooManyResults() {
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> TopClasses.of("y", texts("a"), 1, false))
			.withMessageContaining("does not apply");
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> TopClasses.of("y", Tensor.of(new float[100_001]), 1, true))
			.withMessageContaining("more than 100000 results");
	}

	private long version(String name, long version, String label) {
		return new ModelPath(name, version, label).lease(this.catalog).use(ModelVersion::version);
	}

	private static Tensor texts(String... values) {
		return Tensor.of(values);
	}

	/** Prints JSON without its quotes, so that expected values need no escapes. */
	private static String text(JsonNode json) {
		return json.toString().replace("\"", "");
	}

}
