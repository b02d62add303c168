package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.TfVariable;
import io.tensorflux.VersionStatus;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.support.TensorProtos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class AdmissionTests extends RepositoryTest {

	private static final String WEIGHTS = "variables/variables.data-00000-of-00001";

	/**
	 * Serves a model from Python as version 1, under calls that must keep their answer.
	 */
	private void serveUnderTraffic(String name, String... properties) throws IOException {
		Models.write(Models.copy(name, this.root.resolve("m/1")).resolve("assets.extra/samples.json"),
				Models.golden(name));
		// Only an exact comparison would notice weights that are damaged in their last
		// bits, and that needs every call to run the same graph.
		start("none", Stream.concat(Stream.of("tensorflux.optimize.enabled=false"), Stream.of(properties))
			.toArray(String[]::new));
		GraphFunction function = repository().model("m").function();
		Tensors inputs = JsonBody
			.of(JsonMapper.shared().writeValueAsBytes(JsonMapper.shared().readTree(Models.golden(name)).get("request")))
			.readPredict(key -> InputSpecs.of(function.signature().inputs()))
			.inputs();
		Tensors expected = function.call(inputs);
		keepCalling(() -> assertThat(function.call(inputs)).isEqualTo(expected));
	}

	private static void change(Path file, UnaryOperator<byte[]> edit) throws IOException {
		Files.write(file, edit.apply(Files.readAllBytes(file)));
	}

	private static UnaryOperator<byte[]> replacing(String old, String with) {
		return bytes -> new String(bytes, StandardCharsets.ISO_8859_1).replace(old, with)
			.getBytes(StandardCharsets.ISO_8859_1);
	}

	@Test
	void filesArriveInAnyOrder() throws IOException {
		serveUnderTraffic("text_embed");
		List<String> files = List.of("saved_model.pb", "variables/variables.index", WEIGHTS, "assets/vocabulary.txt");
		for (int last = 0; last < files.size(); last++) {
			int version = last + 2;
			for (int i = 1; i <= files.size(); i++) {
				if (i == files.size()) {
					awaitRefused("m", version, Path.of(files.get(last)).getFileName().toString());
				}
				String file = files.get((last + i) % files.size());
				Models.write(this.root.resolve("m/" + version).resolve(file),
						Files.readAllBytes(this.root.resolve("m/1").resolve(file)));
			}
			awaitServed("m", version);
		}
	}

	@Test
	void damagedVersionsAreRefusedUntilTheyAreMended() throws IOException {
		serveUnderTraffic("fashion_mlp");
		change(Models.copy("fashion_mlp", this.root.resolve("m/2")).resolve(WEIGHTS),
				bytes -> Arrays.copyOf(bytes, bytes.length / 3));
		awaitRefused("m", 2, "whole folder was copied");
		change(Models.copy("fashion_mlp", this.root.resolve("m/3")).resolve(WEIGHTS), bytes -> {
			IntStream.range(0, bytes.length / 4096).forEach(i -> bytes[i * 4096] ^= 1);
			return bytes;
		});
		awaitRefused("m", 3, "Checksum");
		change(Models.copy("fashion_mlp", this.root.resolve("m/4")).resolve("saved_model.pb"),
				replacing("Softmax", "Softmux"));
		awaitRefused("m", 4, "op-libraries");
		change(Models.copy("fashion_mlp", this.root.resolve("m/5")).resolve("saved_model.pb"),
				bytes -> Arrays.copyOf(bytes, 1000));
		awaitRefused("m", 5, "whole folder was copied");
		awaitServed("m", 1);
		assertThat(repository().status().toString()).doesNotContain(this.root.toString());
		Files.write(this.root.resolve("m/3").resolve(WEIGHTS),
				Files.readAllBytes(this.root.resolve("m/1").resolve(WEIGHTS)));
		awaitServed("m", 3);
		Files.write(this.root.resolve("m/3").resolve(WEIGHTS), new byte[5]);
		awaitRefused("m", 3, "whole folder was copied");
		awaitServed("m", 3);
	}

	@Test
	void aHalfCopiedVocabularyFailsItsSamples() throws IOException {
		serveUnderTraffic("text_embed", "tensorflux.repository.require-samples=true");
		Path second = Models.copy("text_embed", this.root.resolve("m/2"));
		Path vocabulary = second.resolve("assets/vocabulary.txt");
		byte[] whole = Files.readAllBytes(vocabulary);
		Files.write(vocabulary, Arrays.copyOf(whole, 11));
		awaitRefused("m", 2, "no samples");
		Models.write(second.resolve("assets.extra/text_embed.json"), Arrays.copyOf(Models.golden("text_embed"), 200));
		awaitRefused("m", 2, "not valid JSON");
		Models.write(second.resolve("assets.extra/text_embed.json"), Models.golden("text_embed"));
		awaitRefused("m", 2, "'embedding' does not reproduce");
		Files.write(vocabulary, whole);
		awaitServed("m", 2);
	}

	@Test
	void samplesThatComeLateAndDoNotReproduceRollTheVersionBack() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		Path second = Models.numbered(this.root.resolve("m"), 2);
		start("none");
		Models.write(second.resolve("assets.extra/samples.json"),
				"{\"request\": {\"inputs\": [1]}, \"response\": {\"outputs\": [3]}}");
		awaitRefused("m", 2, "does not reproduce");
		awaitServed("m", 1);
	}

	@Test
	void anOlderVersionStandsInAtStartUpWhileACopyGoesOn() throws IOException {
		Models.numbered(this.root.resolve("m"), 1);
		Path growing = Files.createDirectories(this.root.resolve("m/2")).resolve("saved_model.pb");
		Files.createSymbolicLink(growing.resolveSibling(".loop"), growing.getParent());
		keepUp(Flux.interval(Duration.ofMillis(20))
			.concatMap(tick -> Mono.fromCallable(() -> Files.writeString(growing, "x" + tick))));
		start("none", "tensorflux.models.m.exposed=true", "tensorflux.repository.quiet-period=1s");
		assertThat(repository().status()).extracting(VersionStatus::state)
			.containsExactly(VersionStatus.State.WAITING, VersionStatus.State.AVAILABLE);
	}

	@Test
	void aFileThatIsStillGrowingHoldsItsVersionBack() throws Exception {
		serveUnderTraffic("text_embed", "tensorflux.repository.quiet-period=1s");
		Path vocabulary = Models.copy("text_embed", this.root.resolve("m/2")).resolve("assets/vocabulary.txt");
		byte[] whole = Files.readAllBytes(vocabulary);
		for (int length = 0; length <= whole.length; length++) {
			Files.write(vocabulary, Arrays.copyOf(whole, length));
			Thread.sleep(40);
		}
		awaitServed("m", 2);
	}

	@Test
	void samplesHaveATolerance() throws IOException {
		String sample = "\uFEFF[{\"request\": {\"instances\": [1, 2]}, \"response\": {\"predictions\": [1.01, 2]}}]";
		for (String name : List.of("strict", "lax")) {
			Path version = Models.numbered(this.root.resolve(name), 1);
			Models.write(version.resolve("assets.extra/golden/a.JSON"), sample);
			Models.write(version.resolve("assets.extra/labels.json"), "[\"cat\", {\"dog\": 1}]");
		}
		start("none", "tensorflux.models.lax.tolerance=0.01");
		awaitRefused("strict", 1, "element 0 is 1.0, not 1.01");
		awaitServed("lax", 1);
		assertThat(Invoker.of(this.app.bean(TfContext.class))
			.served(CallTarget.of(repository().model("lax").function()).lease().get())
			.batchingStatus()
			.batched()).as("probed on the sample").isTrue();
	}

	@Test
	void aChangedSignatureIsRefusedAlsoAfterARestart() {
		Models.numbered(this.root.resolve("m"), 1);
		start("none");
		Named client = TfClients.create(Named.class, repository().model("m"));
		keepCalling(() -> assertThat(client.score(new Named.Row(1))).isOne());
		Models.times(this.root.resolve("m/2"), 2, "renamed");
		awaitRefused("m", 2, "record Input(float renamed)");
		try (App restarted = new App("none", "tensorflux.models.m.location=" + this.root.resolve("m"),
				"tensorflux.repository.quiet-period=0")) {
			assertThat(TfClients.create(Named.class, restarted.bean(TfModel.class)).score(new Named.Row(1))).isOne();
		}
	}

	@Test
	void aBrokenModelFailsStartUpOnlyIfItIsNamed() throws IOException {
		Models.numbered(this.root.resolve("good"), 1);
		Files.delete(Models.numbered(this.root.resolve("broken"), 1).resolve("variables/variables.index"));
		assertThatThrownBy(() -> start("none", "tensorflux.models.broken.exposed=true"))
			.hasStackTraceContaining("variables.index is missing");
		start("reactive");
		awaitServed("good", 1);
		this.app.http.get("/actuator/health").is(200, "variables.index is missing");
		this.app.http.get("/v1/models/broken").is(200, "\"END\"", "NOT_FOUND", "variables.index is missing");
		this.app.http.get("/actuator/tensorflow/models/broken").is(200, "REFUSED");
	}

	@Test
	void madeUpInputsMayBeRejectedAndNeverWriteStateButRecordedRequestsRun() throws IOException {
		Path version = Models.export(this.root.resolve("m/1"), context -> {
			TfVariable<TFloat32> count = context.variable("count", TFloat32.class, Tensor.scalar(0f));
			return Map.of("serving_default", context.define("count").input("x", DType.FLOAT32).body((tf, in) -> {
				count.assignAdd(tf, tf.math.add(in.<TFloat32>get(0), tf.constant(1f)));
				return count.read(tf);
			}), "picky",
					context.define("picky")
						.input("x", DType.FLOAT32)
						.body((tf, in) -> tf.debugging.checkNumerics(tf.math.log(in.<TFloat32>get(0)), "zero")),
					"examples",
					context.define("examples")
						.input("inputs", DType.STRING, -1)
						.body((tf, in) -> Examples.parse(tf, in.get(0), TensorSpec.of("x", DType.FLOAT32))));
		});
		start("none");
		GraphFunction count = repository().model("m").function();
		assertThat(count.call(Tensor.scalar(0f)).single().toFloat()).isOne();
		ByteString predict = field(6, field(1, field(2, field(1, ByteString.copyFromUtf8("x"))
			.concat(field(2, TensorProtos.toProto(Tensor.scalar(99f)).toByteString())))));
		ByteString spec = field(1, field(3, ByteString.copyFromUtf8("examples")));
		ByteString input = field(2,
				field(1, field(1, ByteString.copyFrom(Examples.encode(Tensors.of("x", Tensor.scalar(1f)))))));
		Path file = version.resolve("assets.extra/tf_serving_warmup_requests");
		Models.write(file, records(predict, field(3, field(1, spec.concat(input))),
				field(4, field(1, field(1, spec).concat(input)))));
		await().until(() -> repository().status().get(0).detail().contains("warm-up requests run: 3"));
		assertThat(count.call(Tensor.scalar(0f)).single().toFloat()).isEqualTo(101);
		Models.write(file, records(ByteString.copyFromUtf8("nonsense")));
		awaitRefused("m", 1, "Record 1 is no PredictionLog");
	}

	private static ByteString field(int number, ByteString content) {
		return UnknownFieldSet.newBuilder()
			.addField(number, UnknownFieldSet.Field.newBuilder().addLengthDelimited(content).build())
			.build()
			.toByteString();
	}

	/** A TFRecord file: each record's length and bytes, both with a masked checksum. */
	private static byte[] records(ByteString... records) {
		ByteBuffer file = ByteBuffer.allocate(4096).order(ByteOrder.LITTLE_ENDIAN);
		for (ByteString record : records) {
			for (byte[] part : List.of(
					ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(record.size()).array(),
					record.toByteArray())) {
				CRC32C checksum = new CRC32C();
				checksum.update(part);
				file.put(part).putInt(Integer.rotateRight((int) checksum.getValue(), 15) + 0xa282ead8);
			}
		}
		return Arrays.copyOf(file.array(), file.position());
	}

	interface Named {

		float score(Row row);

		record Row(float x) {
		}

	}

}
