package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

import io.tensorflux.reactive.TfCall;
import io.tensorflux.reactive.TfClients;

import static org.assertj.core.api.Assertions.assertThat;

/** What reading a model's graph means for versions, for HTTP and for typed clients. */
class GraphReadingTests extends RepositoryTest {

	private static final String ROW = "{\"instances\":[[1,2]]}";

	private Http.Answer predict(String model, String body) {
		return this.app.http.post("/v1/models/" + model + ":predict", body);
	}

	private void serve(String model, String... properties) throws IOException {
		Models.copyGraph(model, this.root.resolve("m/1"));
		start("reactive", properties);
	}

	@Test
	void noVersionThatCannotAnswerTakesThePlaceOfOneThatCan() throws IOException {
		serve("training_ops");
		keepCalling(() -> predict("m", ROW).is(200, "[2.0,4.0]"));
		List<String> models = List.of("cudnn", "callback", "later_xla", "unfed", "unreadable_xla",
				"bad_default_signature");
		List<String> reasons = List.of("CudnnRNN", "PyFunc", "version 10", "Placeholder", "Cannot deserialize",
				"earlier version");
		for (int i = 0; i < models.size(); i++) {
			Models.copyGraph(models.get(i), this.root.resolve("m/" + (i + 2)));
			awaitRefused("m", i + 2, reasons.get(i));
		}
		awaitServed("m", 1);
		Models.copyGraph("bad_extra_signature", this.root.resolve("m/9"));
		awaitServed("m", 9);
		predict("m", "{\"signature_name\":\"explain\",\"instances\":[[1,2]]}").is(501, "PyFunc");
	}

	@Test
	void aRestartDoesNotLetAVersionWithABadDefaultSignatureIn() throws IOException {
		Models.copyGraph("bad_default_signature", this.root.resolve("m/2"));
		Models.copyGraph("bad_default_signature", this.root.resolve("first/1"));
		serve("training_ops");
		awaitServed("m", 1);
		predict("first", "{\"signature_name\":\"doubled\",\"instances\":[[1,2]]}").is(200);
	}

	@Test
	void rowsThatAffectEachOtherAreNeitherMergedNorSplit() throws IOException {
		Models.copyGraph("idioms", this.root.resolve("idioms/1"));
		serve("keras3");
		Function<String, String> mean = text -> predict("m",
				"{\"signature_name\":\"mixed_padded_text\",\"instances\":[\"" + text + "\"]}")
			.is(200)
			.text();
		Map<String, String> alone = Stream.of("red", "sea", "red sky", "blue green sea sky")
			.collect(Collectors.toMap(text -> text, mean));
		Flux.fromIterable(alone.keySet())
			.repeat(100)
			.flatMap(text -> Mono.fromRunnable(() -> assertThat(mean.apply(text)).isEqualTo(alone.get(text)))
				.subscribeOn(Http.CALLERS), 16)
			.blockLast();
		assertThat(predict("idioms",
				"{\"signature_name\":\"mixed_top_three\",\"inputs\":" + IntStream.range(0, 600).boxed().toList() + "}")
			.json()
			.get("outputs")
			.valueStream()
			.filter(JsonNode::asBoolean)).hasSize(3);
		this.app.http.get("/actuator/tensorflow/models/m").is(200, "unbatched", "RaggedTensorToTensor", "proven");
	}

	@Test
	void defaultsRaggedListsAndNoInputsWorkOverHttp() throws IOException {
		Models.copyGraph("tf2", this.root.resolve("tf2/1"));
		serve("tf1");
		predict("m", ROW).is(200, "[[3.0,6.0]]");
		predict("m", "{\"inputs\":{\"x\":[[1,2]],\"scale\":2}}").is(200, "[[2.0,4.0]]");
		predict("m", "{\"instances\":[{\"x\":[1,2]},{\"x\":[1,2],\"weights\":[1,1]}]}").is(400,
				"'weights' is missing from row 0");
		this.app.http.post("/v1/models/m:stream", "[1,2]\n{\"x\":[1,2],\"scale\":1}").is(200, "[3.0,6.0]", "[1.0,2.0]");
		this.app.http
			.post("/v2/models/m/infer",
					"{\"inputs\":[{\"name\":\"x\",\"datatype\":\"FP32\",\"shape\":[1,2],\"data\":[1,2]}]}")
			.is(200, "[3.0,6.0]");
		predict("m", "{\"signature_name\":\"ragged\",\"instances\":[[[1],[2,3]],[]]}").is(200,
				"[[[2.0],[4.0,6.0]],[]]");
		predict("m", "{\"signature_name\":\"ragged\",\"inputs\":[[1]]}").is(400, "nested 3 deep");
		predict("m", "{\"signature_name\":\"sparse\",\"instances\":[[0,5.0],[7]]}").is(200,
				"{\"next\":[1,6],\"sum\":5}", "{\"next\":[8],\"sum\":7}");
		predict("tf2", "{\"signature_name\":\"words\",\"instances\":[\"a b\",\"c\"]}").is(200,
				"[[\"a\",\"b\"],[\"c\"]]");
		predict("tf2", "{\"signature_name\":\"labels\",\"inputs\":{}}").is(200, "\"red\"");
		predict("tf2", "{\"signature_name\":\"labels\"}").is(200, "\"red\"");
	}

	@Test
	void typedClientsLeaveDefaultsOutAndTakeRaggedArrays() throws IOException {
		serve("tf1");
		Forms client = TfClients.create(Forms.class, repository().model("m"));
		assertThat(client.scaled(new float[] { 1, 2 })).containsExactly(3, 6);
		assertThat(client.doubled(new float[][] { { 1 }, { 2, 3 } })).isDeepEqualTo(new float[][] { { 2 }, { 4, 6 } });
	}

	@Test
	void tagsComeFromTheProperties() throws IOException {
		serve("several_tags", "tensorflux.models.m.tags=serve,gpu");
		predict("m", "{\"instances\":[1]}").is(200, "3.0");
	}

	@Test
	void anArchiveIsAVersionAndAMisnamedFolderIsReported() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		Models.times(this.root.resolve("other/v0.1"), 1, "x");
		start("reactive");
		Path packed = this.scratch.resolve("2.zip");
		try (FileSystem zip = FileSystems.newFileSystem(packed, Map.of("create", "true"));
				Stream<Path> files = Files.walk(Models.numbered(this.scratch, 2))) {
			for (Path file : files.toList()) {
				Files.copy(file, zip.getPath(this.scratch.relativize(file).toString()));
			}
		}
		Files.move(packed, this.root.resolve("m/2.zip"));
		awaitServed("m", 2);
		predict("m", "{\"instances\":[1]}").is(200, "2.0");
		this.app.http.get("/actuator/health").is(200, "[v0.1]", "whole number");
	}

	@Test
	void aLabelGivesAVersionNoDefaultTraffic() {
		Models.numbered(this.root.resolve("m"), 1);
		Models.times(this.root.resolve("m/" + Long.MAX_VALUE), 2, "x");
		start("reactive", "tensorflux.models.m.versions=1", "tensorflux.models.m.labels.canary=" + Long.MAX_VALUE);
		predict("m", "{\"instances\":[1]}").is(200, "1.0");
		predict("m/labels/canary", "{\"instances\":[1]}").is(200, "2.0");
		predict("m/versions/" + Long.MAX_VALUE, "{\"instances\":[1]}").is(200, "2.0");
		predict("m/versions/9999999999999999999", "{\"instances\":[1]}").is(400, "too large");
		assertThat(repository().model("m").version(Long.MAX_VALUE).version()).isEqualTo(Long.MAX_VALUE);
	}

	interface Forms {

		float[] scaled(float[] x);

		@TfCall(signature = "ragged")
		float[][] doubled(float[][] x);

	}

}
