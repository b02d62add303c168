package io.tensorflux.acceptance;

import java.io.IOException;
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

/** What reading a model's graph means for HTTP and for typed clients. */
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

	interface Forms {

		float[] scaled(float[] x);

		@TfCall(signature = "ragged")
		float[][] doubled(float[][] x);

	}

}
