package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

class ExplainOptionsTests {

	private static final String FRAUD = "../testdata/lookups/fraud";

	@TempDir
	Path scratch;

	@Test
	void scoreAddsTheStrongestReasonsToEachRow() throws IOException {
		Path input = Files.writeString(this.scratch.resolve("in.csv"),
				"amount,channel,merchant_code\n" + "120,web,7995\n".repeat(100) + "much,web,1\n20,web,5411\n");
		Path output = this.scratch.resolve("out.jsonl");
		assertThat(CommandRun.of("score", "--explain", FRAUD, input, output).endsWith(1).errors())
			.contains("has no baseline", "score --baseline");
		assertThat(output).doesNotExist();

		Path baseline = Files.writeString(this.scratch.resolve("typical.json"),
				"{\"amount\": 20, \"channel\": \"pos\", \"merchant_code\": 5411}");
		CommandRun.of("score", FRAUD, input, output, "--explain", "--baseline=" + baseline).endsWith(3);
		List<JsonNode> rows = Files.readAllLines(output).stream().map(JsonMapper.shared()::readTree).toList();
		assertThat(rows).hasSize(101);
		assertThat(rows.subList(0, 100)).allSatisfy(row -> {
			assertThat(Stream.of(1, 2, 3).map(place -> row.get("reason_" + place).asString())).containsExactly("amount",
					"channel", "merchant_code");
			assertThat(row.get("reason_2_attribution").asDouble()).isCloseTo(-0.0538070, within(1e-6));
			assertThat(row.at("/probability/0").asDouble()).isCloseTo(0.4993588, within(1e-6));
			assertThat(row.get("model_version").asInt()).isEqualTo(1);
		});
		assertThat(rows.get(100).toString()).contains("\"reason_1\":\"channel\"", "\"reason_2\":\"\"");
	}

}
