package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import reactor.core.publisher.Flux;

import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfVersion;

import static org.assertj.core.api.Assertions.assertThat;

/** An ONNX file is a version like any other, for clients, HTTP and the actuator. */
class OnnxVersionTests extends RepositoryTest {

	private static final String ROW = "{\"instances\":[{\"a\":[1,2],\"b\":3}]}";

	private static Path copy(String name, Path folder) throws IOException {
		FileSystemUtils.copyRecursively(Path.of("../../testdata/onnx", name), folder);
		return folder;
	}

	/** The ONNX file adds 100 to the SavedModel's sum. */
	private static int sum(long version) {
		return (version == 1) ? 6 : 106;
	}

	@Test
	void itSucceedsASavedModelUnderTraffic() throws IOException {
		Path model = this.root.resolve("m");
		Models.copy("two_in_two_out", model.resolve("1"));
		start("reactive", "management.endpoint.tensorflow.access=unrestricted");
		Adder client = TfClients.create(Adder.class, repository().model("m"));
		Row row = new Row(new float[] { 1, 2 }, 3);
		Consumer<Answer> right = answer -> assertThat(answer)
			.isEqualTo(new Answer(sum(answer.version()), 6, answer.version()));
		keepCalling(() -> right.accept(client.one(row)));
		keepUp(client.many(Flux.just(row).repeat(100).repeatWhen(rounds -> rounds.delayElements(Duration.ofMillis(2))))
			.doOnNext(right));
		keepCalling(() -> {
			Http.Answer reply = this.app.http.post("/v1/models/m:predict", ROW).is(200);
			assertThat(reply.json().at("/predictions/0/sum").asInt())
				.isEqualTo(sum(Long.parseLong(reply.header("Tensorflux-Model-Version"))));
		});
		copy("two_in_two_out", model.resolve("2"));
		awaitServed("m", 2);
		assertThat(client.one(row).sum()).isEqualTo(106);
		this.app.http.get("/v2/models/m").is(200, "onnxruntime_onnx");
		this.app.http.get("/v1/models/m/metadata").is(200, "serving_default", "DT_INT32");
		this.app.http.get("/actuator/tensorflow/models/m").is(200, "proven", "ONNX");
		this.app.http.get("/actuator/tensorflow/models/m/graph").is(400, "needs a TensorFlow graph");
		this.app.http.post("/actuator/tensorflow/models/m/profile", "").is(200, "ReduceSum");
		assertThat(this.app.bean(MeterRegistry.class).find("tensorflux.calls").tag("version", "2").timers())
			.isNotEmpty();

		Models.write(copy("two_in_two_out", this.scratch.resolve("3")).resolve("assets.extra/samples.json"),
				"{\"request\":" + ROW + ",\"response\":{\"predictions\":[{\"sum\":6,\"doubled\":6}]}}");
		Files.move(this.scratch.resolve("3"), model.resolve("3"));
		awaitRefused("m", 3, "does not reproduce");
		FileSystemUtils.deleteRecursively(model.resolve("2"));
		awaitServed("m", 1);
	}

	@Test
	void badCallsFailAloneAndBatchingMayBeAsserted() throws IOException {
		for (String name : List.of("divide", "count_to", "unknown_op", "fill")) {
			copy(name, this.root.resolve(name + "/1"));
		}
		start("servlet", "tensorflux.models.unknown_op.batching.independent-rows=true",
				"tensorflux.models.count_to.deadline=50ms");
		Http http = this.app.http;
		http.post("/v1/models/divide:predict", "{\"instances\":[{\"a\":1,\"b\":0}]}")
			.is(400, "divides an integer by zero");
		http.post("/v2/models/divide/infer",
				"""
						{"inputs":[{"name":"a","datatype":"INT32","shape":[1],"data":[84]},{"name":"b","datatype":"INT32","shape":[1],"data":[2]}]}""")
			.is(200, "[42]");
		http.post("/v1/models/count_to:predict", "{\"inputs\":9000000000000}").is(504);
		http.post("/v1/models/fill:predict", "{\"inputs\":[50000,50000]}").is(400, "more than");

		http.get("/actuator/tensorflow/models/unknown_op").is(200, "independent-rows says so");
	}

	interface Adder {

		Answer one(Row row);

		Flux<Answer> many(Flux<Row> rows);

	}

	record Row(float[] a, int b) {
	}

	record Answer(float sum, int doubled, @TfVersion long version) {
	}

}
