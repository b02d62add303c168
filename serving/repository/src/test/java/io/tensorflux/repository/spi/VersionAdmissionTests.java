package io.tensorflux.repository.spi;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfVariable;
import io.tensorflux.VersionStatus;
import io.tensorflux.VersionStatus.State;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.repository.internal.Sample;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.LoadedVersion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class VersionAdmissionTests extends RepositoryFixture {

	private static final String WEIGHTS = "variables/variables.data-00000-of-00001";

	private static byte[] golden(String name) throws IOException {
		return Files.readAllBytes(TESTDATA.resolve("golden/" + name + ".json"));
	}

	/**
	 * Serves a model from Python as version 1, under calls that must keep their answer.
	 */
	private void serveUnderTraffic(String name, boolean requireSamples) throws IOException {
		copy("models/" + name, "m/1");
		write("m/1/assets.extra/samples.json", golden(name));
		// Only an exact comparison would notice weights that are damaged in their last
		// bits, and that needs every call to run the same graph.
		this.options.put("m", admitting(requireSamples, AdmissionOptions.DEFAULTS.tolerance(), false));
		start();
		GraphFunction function = function("m");
		Tensors inputs;
		try (Lease<ModelVersion> version = VersionSelector.DEFAULT.lease(this.repository.model("m"))) {
			inputs = Sample.parse(JsonBody.of(golden(name)), ((LoadedVersion) version.get())::function)
				.orElseThrow()
				.inputs();
		}
		Tensors expected = function.call(inputs);
		keepCalling(() -> assertThat(function.call(inputs)).isEqualTo(expected));
	}

	private void addDamaged(int version, String file, UnaryOperator<byte[]> edit) throws IOException {
		Path draft = draft("models/fashion_mlp");
		Files.write(draft.resolve(file), edit.apply(Files.readAllBytes(draft.resolve(file))));
		publish(draft, "m/" + version);
	}

	@Test
	void filesArriveInAnyOrder() throws IOException {
		serveUnderTraffic("text_embed", false);
		List<String> files = List.of("saved_model.pb", "variables/variables.index", WEIGHTS, "assets/vocabulary.txt");
		for (int last = 0; last < files.size(); last++) {
			int version = last + 2;
			for (int i = 1; i <= files.size(); i++) {
				if (i == files.size()) {
					awaitRefused("m", version, Path.of(files.get(last)).getFileName().toString());
				}
				String file = files.get((last + i) % files.size());
				write("m/" + version + "/" + file, Files.readAllBytes(this.root.resolve("m/1").resolve(file)));
			}
			awaitServed("m", version);
		}
	}

	@Test
	void damagedVersionsAreRefusedUntilTheyAreMended() throws IOException {
		serveUnderTraffic("fashion_mlp", false);
		addDamaged(2, WEIGHTS, bytes -> Arrays.copyOf(bytes, bytes.length / 3));
		awaitRefused("m", 2, "whole folder was copied");
		addDamaged(3, WEIGHTS, bytes -> {
			IntStream.range(0, bytes.length / 4096).forEach(i -> bytes[i * 4096] ^= 1);
			return bytes;
		});
		awaitRefused("m", 3, "Checksum");
		addDamaged(4, "saved_model.pb",
				bytes -> new String(bytes, StandardCharsets.ISO_8859_1).replace("Softmax", "Softmux")
					.getBytes(StandardCharsets.ISO_8859_1));
		awaitRefused("m", 4, "op-libraries");
		addDamaged(5, "saved_model.pb", bytes -> Arrays.copyOf(bytes, 1000));
		awaitRefused("m", 5, "whole folder was copied");
		awaitServed("m", 1);
		assertThat(this.repository.status().toString()).doesNotContain(this.root.toString());
		write("m/3/" + WEIGHTS, Files.readAllBytes(this.root.resolve("m/1").resolve(WEIGHTS)));
		awaitServed("m", 3);
		Files.write(this.root.resolve("m/3").resolve(WEIGHTS), new byte[5]);
		awaitRefused("m", 3, "whole folder was copied");
		awaitServed("m", 3);
	}

	@Test
	void aHalfCopiedVocabularyFailsItsSamples() throws IOException {
		serveUnderTraffic("text_embed", true);
		copy("models/text_embed", "m/2");
		byte[] whole = Files.readAllBytes(this.root.resolve("m/2/assets/vocabulary.txt"));
		write("m/2/assets/vocabulary.txt", Arrays.copyOf(whole, 11));
		awaitRefused("m", 2, "no samples");
		write("m/2/assets.extra/text_embed.json", Arrays.copyOf(golden("text_embed"), 200));
		awaitRefused("m", 2, "not valid JSON");
		write("m/2/assets.extra/text_embed.json", golden("text_embed"));
		awaitRefused("m", 2, "'embedding' does not reproduce");
		write("m/2/assets/vocabulary.txt", whole);
		awaitServed("m", 2);
	}

	@Test
	void samplesThatComeLateAndDoNotReproduceRollTheVersionBack() throws IOException {
		numbered("m", 1);
		numbered("m", 2);
		start();
		write("m/2/assets.extra/samples.json", "{\"request\": {\"inputs\": [1]}, \"response\": {\"outputs\": [3]}}");
		awaitRefused("m", 2, "does not reproduce");
		awaitServed("m", 1);
	}

	@Test
	void anOlderVersionStandsInAtStartUpWhileACopyGoesOn() throws IOException {
		numbered("m", 1);
		Path growing = Files.createDirectories(this.root.resolve("m/2")).resolve("saved_model.pb");
		Files.createSymbolicLink(growing.resolveSibling(".loop"), growing.getParent());
		ModelSource copying = new InterceptedSource(this.root.resolve("m"), () -> {
			Files.writeString(growing, "x", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
			// A time ahead keeps the file new, however slowly this test runs.
			return Files.setLastModifiedTime(growing, FileTime.from(Instant.now().plusSeconds(60)));
		});
		assertThat(create(this.heard::add).serve("m", copying, ModelOptions.DEFAULTS, false)).isEmpty();
		assertThat(this.repository.status()).extracting(VersionStatus::state)
			.containsExactly(State.WAITING, State.AVAILABLE);
	}

	@Test
	void samplesHaveATolerance() throws IOException {
		String sample = "\uFEFF[{\"request\": {\"instances\": [1, 2]}, \"response\": {\"predictions\": [1.01, 2]}}]";
		for (String name : List.of("strict", "lax")) {
			numbered(name, 1);
			write(name + "/1/assets.extra/golden/a.JSON", sample);
			write(name + "/1/assets.extra/labels.json", "[\"cat\", {\"dog\": 1}]");
		}
		this.options.put("lax", admitting(false, 0.01, null));
		start();
		awaitRefused("strict", 1, "element 0 differs by 5.0e-03");
		awaitServed("lax", 1);
	}

	/**
	 * Each small value is all wrong by its own size, but right by the largest of them.
	 */
	@Test
	void samplesThatWereRoundedToAFewDecimalsStillReproduce() throws IOException {
		numbered("m", 1);
		write("m/1/assets.extra/samples.json",
				"{\"request\": {\"inputs\": [0.99996, 0.00003, 1e-9]}, \"response\": {\"outputs\": [1.0, 0.0, 0.0]}}");
		start();
		assertThat(this.repository.status().get(0).detail()).startsWith("samples reproduced: 1;");
	}

	@Test
	void requestLogsAreSamplesOrWarmUpByTheirNames() throws IOException {
		String line = "{\"logFormat\":1,\"request\":{\"inputs\":[1]},\"response\":{\"outputs\":[%s]}}";
		numbered("m", 1);
		write("m/1/assets.extra/requests-1.jsonl",
				"\uFEFF" + line.formatted(1) + "\r\n\r\n" + line.formatted(1).replace(",", ",\n"));
		write("m/1/assets.extra/WarmUp.jsonl", line.formatted(99).getBytes(StandardCharsets.UTF_16));
		write("m/1/assets.extra/vocabulary.jsonl", "{");
		start();
		assertThat(this.repository.status().get(0).detail())
			.startsWith("samples reproduced: 2; warm-up requests run: 1;");
		write("m/1/assets.extra/requests-1.jsonl", "\n");
		awaitRefused("m", 1, "In assets.extra/requests-1.jsonl: The file is empty");
		write("m/1/assets.extra/requests-1.jsonl", line.formatted(1).replace("Format\":1", "Format\":2"));
		awaitRefused("m", 1, "format that this release does not know");
	}

	@Test
	void noVersionThatCannotAnswerTakesThePlaceOfOneThatCan() throws IOException {
		copy("graphs/training_ops", "m/1");
		start();
		GraphFunction function = function("m");
		keepCalling(() -> assertThat(function.call(Tensor.of(new float[] { 1, 2 }, 1, 2)).single().toFloatArray())
			.containsExactly(2, 4));
		List<String> models = List.of("cudnn", "callback", "later_xla", "unfed", "unreadable_xla",
				"bad_default_signature");
		List<String> reasons = List.of("CudnnRNN", "PyFunc", "version 10", "Placeholder", "JAX program is too new",
				"earlier version");
		for (int i = 0; i < models.size(); i++) {
			copy("graphs/" + models.get(i), "m/" + (i + 2));
			awaitRefused("m", i + 2, reasons.get(i));
		}
		awaitServed("m", 1);
		copy("graphs/bad_extra_signature", "m/9");
		awaitServed("m", 9);
		assertThatThrownBy(() -> this.repository.model("m").function("explain")).hasMessageContaining("PyFunc");
	}

	@Test
	void aRestartDoesNotLetAVersionWithABadDefaultSignatureIn() throws IOException {
		copy("graphs/training_ops", "m/1");
		copy("graphs/bad_default_signature", "m/2");
		copy("graphs/bad_default_signature", "first/1");
		start();
		awaitServed("m", 1);
		assertThat(this.repository.model("first")
			.function("doubled")
			.call(Tensor.of(new float[] { 1, 2 }, 1, 2))
			.single()
			.toFloatArray()).containsExactly(2, 4);
	}

	@Test
	void samplesLeaveTheStateThatCallersSee() throws IOException {
		export("m/1", exporter -> {
			TfVariable<TFloat32> total = exporter.variable("total", TFloat32.class, Tensor.scalar(0f));
			return Map.of("serving_default", exporter.define("add").input("x", DType.FLOAT32).body((tf, in) -> {
				total.assignAdd(tf, in.get(0));
				return total.read(tf);
			}));
		});
		write("m/1/assets.extra/samples.json",
				"[{\"request\":{\"inputs\":5},\"response\":{\"outputs\":5}},{\"request\":{\"inputs\":5},\"response\":{\"outputs\":10}}]");
		start();
		assertThat(this.repository.status().get(0).detail()).contains("samples reproduced: 2");
		assertThat(function("m").call(Tensor.scalar(1f)).single().toFloat()).isOne();
	}

	@Test
	void madeUpInputsMayBeRejectedAndNeverWriteStateButRecordedRequestsRun() throws IOException {
		export("m/1", exporter -> {
			TfVariable<TFloat32> count = exporter.variable("count", TFloat32.class, Tensor.scalar(0f));
			return Map.of("serving_default", exporter.define("count").input("x", DType.FLOAT32).body((tf, in) -> {
				count.assignAdd(tf, tf.math.add(in.<TFloat32>get(0), tf.constant(1f)));
				return count.read(tf);
			}), "picky",
					exporter.define("picky")
						.input("x", DType.FLOAT32)
						.body((tf, in) -> tf.debugging.checkNumerics(tf.math.log(in.<TFloat32>get(0)), "zero")),
					"examples",
					exporter.define("examples")
						.input("inputs", DType.STRING, -1)
						.body((tf, in) -> Examples.parse(tf, in.get(0), TensorSpec.of("x", DType.FLOAT32))));
		});
		start();
		GraphFunction count = function("m");
		assertThat(count.call(Tensor.scalar(0f)).single().toFloat()).isOne();
		ByteString predict = field(6, field(1, field(2, field(1, ByteString.copyFromUtf8("x"))
			.concat(field(2, TensorProtos.toProto(Tensor.scalar(99f)).toByteString())))));
		ByteString spec = field(1, field(3, ByteString.copyFromUtf8("examples")));
		ByteString input = field(2,
				field(1, field(1, ByteString.copyFrom(Examples.encode(Tensors.of("x", Tensor.scalar(1f)))))));
		String file = "m/1/assets.extra/tf_serving_warmup_requests";
		write(file, records(predict, field(3, field(1, spec.concat(input))),
				field(4, field(1, field(1, spec).concat(input)))));
		await().until(() -> this.repository.status().get(0).detail().contains("warm-up requests run: 3"));
		assertThat(count.call(Tensor.scalar(0f)).single().toFloat()).isEqualTo(101);
		write(file, records(ByteString.copyFromUtf8("nonsense")));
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

}
