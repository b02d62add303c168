package io.tensorflux.repository.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;

class ContentFingerprintTests {

	@TempDir
	Path version;

	private String after(String file, String content) throws IOException {
		Files.createDirectories(this.version.resolve(file).getParent());
		Files.writeString(this.version.resolve(file), content);
		return ContentFingerprint.of(this.version).orElseThrow();
	}

	/** Stored verdicts hold it, so it must never change. The value is from sha256sum. */
	@Test
	void onlyWhatMakesASavedModelCounts() throws IOException {
		assertThat(ContentFingerprint.of(this.version)).isEmpty();
		String graph = after("saved_model.pb", "graph");
		assertThat(graph).isEqualTo("723d6b3ed14fc13710bf063a")
			.isEqualTo(after("README", "text"))
			.isEqualTo(after("assets.extra/samples.json", "[]"))
			.isEqualTo(after("assets/words.txt.tmp", "a"));
		assertThat(List.of(graph, after("assets/words.txt", "a"), after("assets/words.txt", "b"),
				after("variables/variables.index", "c")))
			.doesNotHaveDuplicates();
	}

	@Test
	void samplesDoNotCountInTritonsLayoutEither() throws IOException {
		assertThat(after("model.savedmodel/saved_model.pb", "graph"))
			.isEqualTo(after("model.savedmodel/assets.extra/samples.json", "[]"))
			.isNotEqualTo(after("model.savedmodel/assets/words.txt", "a"));
	}

	@Test
	void everyFileOfAnotherKindOfModelCounts() throws IOException {
		assertThat(List.of(after("model.onnx", "graph"), after("weights.bin", "1"), after("weights.bin", "2")))
			.doesNotHaveDuplicates();
	}

	@Test
	void anArchiveCounts() throws IOException {
		Path archive = this.version.resolve("1.zip");
		assertThat(ContentFingerprint.of(Files.writeString(archive, "a")).orElseThrow())
			.isNotEqualTo(ContentFingerprint.of(Files.writeString(archive, "b")).orElseThrow());
	}

}
