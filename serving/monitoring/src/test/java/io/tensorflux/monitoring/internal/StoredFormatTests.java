package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.spi.DriftBaseline;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.repository.internal.FolderSource;
import io.tensorflux.repository.internal.Sample;
import io.tensorflux.spi.LoadedVersion;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * What release 0.1.0 stored is read whole, and, but for verdicts, this release writes the
 * same.
 */
class StoredFormatTests {

	private static final Path STORED = Path.of("../../testdata/stored-0.1.0");

	private static final RolloutOptions LIMITS = new RolloutOptions(1, 1e-4, 0, 0, 0, 1, 0, null);

	@AutoClose
	private static final TfContext CONTEXT = TfContext.create();

	@TempDir
	Path scratch;

	private static LoadedVersion load(String model) {
		return (LoadedVersion) CONTEXT.load(Path.of("../../testdata/models", model));
	}

	@Test
	void verdicts() throws IOException {
		Path folder = this.scratch.resolve(".rollout");
		FileUtils.copyDirectory(STORED.resolve("verdicts").toFile(), folder.toFile());
		Files.createFile(folder.resolve("4.rejected"));
		VerdictStore verdicts = new VerdictStore("m", null, this.scratch);
		verdicts.refresh(new FolderSource(this.scratch));
		LongStream.rangeClosed(1, 5).forEach(version -> verdicts.found(version, "abc"));
		assertThat(LongStream.rangeClosed(1, 5)
			.filter(version -> verdicts.on(version, "abc").filter(VerdictStore.Verdict::promoted).isPresent()))
			.containsExactly(1L, 2L);
		assertThat(verdicts.on(3, "abc").orElseThrow().reason()).isEqualTo("an operator rejected it.");
		assertThat(verdicts.on(4, "abc").orElseThrow().reason()).isEqualTo("its verdict gives no reason.");
		assertThat(verdicts.describe().toString()).contains("of 2 rows, 0.0% differ", "no other version could answer.");
		assertThat(folder.resolve("3.abc.1.rejected")).content().startsWith("{\"format\":2,");
	}

	@Test
	void aBaselineOfNaNAndInfiniteValues() throws IOException {
		Path file = this.scratch.resolve(RecordedCalls.BASELINE_FILE);
		DriftBaseline baseline = DriftBaseline.create();
		RecordedCalls.at(STORED.resolve("baseline-rows.jsonl")).addTo(baseline, load("payment_risk"));
		assertThat(baseline.rows()).isEqualTo(100);
		Files.createDirectories(file.getParent());
		Files.write(file, baseline.toJson());
		// The last digits of the model's outputs depend on the processor.
		String outputs = "\"side\":\"output\".*";
		assertThat(Files.readString(file).replaceFirst(outputs, ""))
			.isEqualTo(Files.readString(STORED.resolve("drift-baseline.json")).replaceFirst(outputs, ""));

		Files.copy(STORED.resolve("drift-baseline.json"), file, StandardCopyOption.REPLACE_EXISTING);
		Map<Feature, Distribution> read = BaselineFile.read(this.scratch).get("serving_default");
		JsonNode features = JsonMapper.shared().readTree(file).get("features");
		assertThat(features).hasSize(read.size())
			.allSatisfy(feature -> assertThat(feature.properties()).containsAll(JsonMapper.shared()
				.valueToTree(read.get(new Feature(feature.get("side").asString(), feature.get("name").asString())))
				.properties()));
		assertThat(read.get(new Feature("input", "amount")).missing()).isEqualTo(0.2);
		assertThat(read.get(new Feature("input", "amount")).edges()).endsWith((double) Float.MAX_VALUE);
	}

	@ParameterizedTest
	@CsvSource({ "echo_f32,,3", "payment_risk,flagged,3" })
	void aRequestLog(String model, String excluded, int rows) throws IOException {
		Path log = STORED.resolve(model + "-requests.jsonl");
		LoadedVersion version = load(model);
		RecordedCalls.ReplayVerdict verdict = RecordedCalls.at(log).replay(version, LIMITS);
		assertThat(verdict.evidence()).startsWith("of " + rows + " rows, 0.0% differ");
		assertThat(verdict.passed()).isTrue();

		RequestLogSink files = new RequestLogFiles(model, this.scratch,
				new RequestLogOptions(1, (excluded != null) ? Set.of(excluded) : Set.of(), this.scratch, 1 << 20, 1));
		JsonMapper lenient = JsonMapper.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();
		for (String line : Files.readAllLines(log)) {
			JsonNode fields = lenient.readTree(line);
			Sample call = Sample.parse(JsonBody.of(line.getBytes(StandardCharsets.UTF_8)), version::function)
				.orElseThrow();
			files.write(new LoggedCall(Instant.parse(fields.get("time").asString()), model,
					fields.get("version").asLong(), call.signature(), null, call.inputs(), call.outputs()));
		}
		try (Stream<Path> written = Files.list(this.scratch)) {
			assertThat(written.findFirst().orElseThrow()).hasSameBinaryContentAs(log);
		}
	}

}
