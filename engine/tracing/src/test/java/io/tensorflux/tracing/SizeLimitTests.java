package io.tensorflux.tracing;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriter;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Gather;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.Feature;
import org.tensorflow.proto.Features;
import org.tensorflow.proto.FloatList;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;

import io.tensorflux.Backend;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.bounds.BoundsPass;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.model.SignatureFunction;
import io.tensorflux.internal.support.Shapes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class SizeLimitTests extends EngineTest {

	private static final int HUGE = 1_000_000;

	private final TfContext small = open(TfContext.builder()
		.session(SessionOptions.defaults().withBackend(Backend.TENSORFLOW).withMaxTensorSize(1 << 20)));

	@Test
	void aListIsNotReservedPastTheLimit() {
		GraphFunction decoder = greedy(this.context, "decoder");
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> decoder.call(Tensor.scalar(Integer.MAX_VALUE)))
			.withMessageContainingAll("TensorListReserve", "512 MB (tensorflux.session.max-tensor-size)");
		assertFails(() -> decoder.call(Tensor.scalar(16_000_000)), StatusCode.INVALID_ARGUMENT, "TensorListReserve");
		assertThat(decoder.call(Tensor.scalar(100)).single().toIntArray()).containsExactly(0, 7, 14, 21, 28);
	}

	@Test
	void aNegativeShapeIsRefused() {
		GraphFunction fill = greedy(this.context, "fill_rows");
		LongFunction<Tensors> withRows = rows -> fill.call(Map.of("indices", Tensor.of(new long[] { 1, 0 }, 1, 2),
				"ids", Tensor.of(new long[] { 5 }), "shape", Tensor.of(new long[] { rows, 2 })));
		assertFails(() -> withRows.apply(-1), StatusCode.INVALID_ARGUMENT, "SparseFillEmptyRows",
				"a negative size in 'dense_shape'");
		assertThat(withRows.apply(3).single().toLongArray()).containsExactly(0, 5, 0);
	}

	@ParameterizedTest
	@ValueSource(strings = { "png", "jpeg", "gif", "bmp" })
	void aPictureIsMeasuredBeforeItIsDecoded(String format) throws IOException {
		GraphFunction photo = greedy(this.small, "photo");
		assertRefused(() -> photo.call(files(picture(format, 600))), "DecodeImage");
		assertRefused(() -> photo.call(files(picture(format, 400))), "Cast");
		assertThat(photo.call(files(picture(format, 200))).single().toFloatArray()).containsExactly(0);
	}

	@Test
	void everyFrameOfAnAnimationCounts() throws IOException {
		GraphFunction photo = greedy(this.small, "photo");
		assertRefused(() -> photo.call(files(animation(200))), "DecodeImage");
		assertThat(photo.call(files(animation(20))).single().toFloatArray()).containsExactly(0);
	}

	@Test
	void compressedBytesAreCountedOverAllMembers() throws IOException {
		GraphFunction gunzip = greedy(this.small, "gunzip");
		assertThat(gunzip.call(files(gzip(1, 1 << 20))).single().toIntArray()).containsExactly(1 << 20);
		assertRefused(() -> gunzip.call(files(gzip(1, (1 << 20) + 1))), "DecodeCompressed");
		assertRefused(() -> gunzip.call(files(gzip(20, 100_000))), "DecodeCompressed");
		assertRefused(() -> gunzip.call(files(gzip(1, 600_000), gzip(1, 600_000))), "DecodeCompressed");
	}

	@Test
	void oneLongRowDoesNotPadAllOthers() {
		GraphFunction mean = greedy(this.context, "mean_of_words");
		String[] rows = Collections.nCopies(15_000, "a").toArray(String[]::new);
		assertThat(mean.call(Tensor.of(rows)).single().dim(0)).isEqualTo(15_000);
		rows[7] = "a ".repeat(20_000);
		assertFails(() -> mean.call(Tensor.of(rows)), StatusCode.INVALID_ARGUMENT, "RaggedTensorToTensor", "512 MB");
	}

	@Test
	void shapesThatMultiplyAreBounded() {
		GraphFunction attention = greedy(this.small, "attention");
		assertThat(attention.call(Tensor.zeros(DType.INT32, 1, 300)).single().dim(0)).isOne();
		assertRefused(() -> attention.call(Tensor.zeros(DType.INT32, 1, 400)), "multi_head_attention");
		assertRefused(() -> attention.call(Tensor.zeros(DType.INT32, 20_000, 1)), "Gather");
		GraphFunction sum = this.small.define("sum")
			.input("a", DType.FLOAT32, -1, -1)
			.input("b", DType.FLOAT32, -1, -1)
			.body((tf, in) -> tf.math.add(in.<TFloat32>get("a"), in.get("b")));
		assertRefused(() -> sum.call(Tensor.zeros(DType.FLOAT32, 1000, 1), Tensor.zeros(DType.FLOAT32, 1, 1000)),
				"Add");
		Tensor large = Tensor.zeros(DType.FLOAT32, 1000, 1000);
		assertThat(sum.call(large, large).single()).isEqualTo(large);
	}

	@Test
	void aTensorThatDoublesInALoopIsStopped() {
		GraphFunction doubles = greedy(this.small, "doubles");
		assertThat(doubles.call(Tensor.scalar(18)).single().toInt()).isEqualTo(1 << 18);
		assertRefused(() -> doubles.call(Tensor.scalar(19)), "ConcatV2");
	}

	@Test
	void aCallerCannotMakeADatasetHoldTooMuch() {
		ModelVersion model = this.small.load(DATA.resolve("greedy/datasets"));
		Map.of("serving_default", 3000f, "shuffle", 3000f, "padded", 2000f, "all_of_few", 3000f)
			.forEach(
					(signature, sum) -> assertThat(model.function(signature).call(Tensor.scalar(3L)).single().toFloat())
						.isEqualTo(sum));
		for (String signature : List.of("serving_default", "shuffle", "padded")) {
			assertRefused(() -> model.function(signature).call(Tensor.scalar(1000L)), "Dataset");
		}
	}

	@Test
	void aTransformCountsItsWorkingMemory() {
		GraphFunction spectrum = greedy(this.small, "spectrum");
		assertThat(spectrum.call(Tensor.scalar(32_768)).single().toFloat()).isEqualTo(4);
		assertRefused(() -> spectrum.call(Tensor.scalar(32_771)), "RFFT");
	}

	@Test
	void aFedConstantInAnOldLoopIsChecked() {
		GraphFunction loop = greedy(this.small, "old_loop");
		assertThat(loop.call(Tensor.scalar(4)).single().toInt()).isEqualTo(12);
		assertRefused(() -> loop.call(Tensor.scalar(HUGE)), "Range");
	}

	@Test
	void anEmptyArgumentCannotHaveHugeAxes() {
		GraphFunction sums = this.context.define("sums")
			.input("x", DType.FLOAT32, -1, -1)
			.body((tf, in) -> tf.sum(in.<TFloat32>get(0), tf.constant(1)));
		assertThat(sums.call(Tensor.zeros(DType.FLOAT32, 3, 0)).single().toFloatArray()).containsExactly(0, 0, 0);
		assertFails(() -> sums.call(Tensor.zeros(DType.FLOAT32, 500_000_000, 0)), StatusCode.INVALID_ARGUMENT,
				"is empty", "max-tensor-size");
	}

	@Test
	void copiesOfAStringCountWithItsLength() {
		GraphFunction repeat = this.small.define("repeat")
			.input("word", DType.STRING)
			.body((tf, in) -> tf.fill(tf.array(1000), in.<TString>get(0)));
		assertThat(repeat.call(Tensor.scalar("a")).single().size()).isEqualTo(1000);
		assertRefused(() -> repeat.call(Tensor.scalar("a".repeat(2000))), "Fill");
	}

	@Test
	void aStringThatIsJoinedToManyCountsForEach() {
		GraphFunction join = this.small.define("join")
			.input("words", DType.STRING, -1)
			.input("ending", DType.STRING)
			.body((tf, in) -> tf.strings.join(List.of(in.<TString>get(0), in.<TString>get(1))));
		Tensor words = Tensor.zeros(DType.STRING, 1000);
		assertThat(join.call(words, Tensor.scalar("a")).single().toStringArray()).hasSize(1000).containsOnly("a");
		assertRefused(() -> join.call(words, Tensor.scalar("a".repeat(2000))), "StringJoin");
	}

	@Test
	void aStringThatStandsInForManyCountsForEach() {
		GraphFunction impute = this.small.define("impute")
			.input("words", DType.STRING, -1)
			.input("otherwise", DType.STRING)
			.body((tf, in) -> tf.select(tf.math.equal(in.<TString>get(0), tf.constant("")), in.<TString>get(1),
					in.<TString>get(0)));
		Tensor words = Tensor.zeros(DType.STRING, 1000);
		assertThat(impute.call(words, Tensor.scalar("a")).single().toStringArray()).hasSize(1000).containsOnly("a");
		assertRefused(() -> impute.call(words, Tensor.scalar("a".repeat(2000))), "SelectV2");
	}

	@Test
	void aGatherCountsTheStringsThatItChooses() {
		String[] words = Collections.nCopies(200, "a").toArray(String[]::new);
		words[101] = "a".repeat(2000);
		for (int batchAxes = 0; batchAxes < 2; batchAxes++) {
			long shared = batchAxes;
			GraphFunction gather = this.small.define("gather" + batchAxes)
				.input("words", DType.STRING, -1, -1)
				.input("ids", DType.INT32, -1, -1)
				.body((tf, in) -> tf.gather(in.<TString>get(0), in.<TInt32>get(1), tf.constant(1),
						Gather.batchDims(shared)));
			IntFunction<Tensors> choose = id -> gather.call(Tensor.of(words, 2, 100),
					Tensor.of(IntStream.range(0, 2000).map(i -> (i < 1000) ? 0 : id).toArray(), 2, 1000));
			assertThat(choose.apply(2).single().toStringArray()).containsOnly("a");
			assertRefused(() -> choose.apply(1), "GatherV2");
		}
	}

	@Test
	void theLimitHoldsInEagerCodeInBranchesAndOnConstants() {
		assertRefused(() -> this.small.eager(tf -> ones(tf, tf.constant(HUGE))), "Fill");
		assertRefused(() -> this.small.define("constant").body((tf, in) -> ones(tf, tf.constant(HUGE))).call(), "Fill");
		TfVariable<TFloat32> total = this.small.variable("total", TFloat32.class, Tensor.scalar(0f));
		GraphFunction stateful = this.small.define("stateful").input("n", DType.INT32).body((tf, in) -> {
			Operand<TInt32> n = in.get(0);
			return tf.math.add(total.read(tf), Control.cond(tf, tf.math.greater(n, tf.constant(0)),
					then -> ones(then, n), otherwise -> otherwise.constant(0f)));
		});
		assertThat(stateful.call(Tensor.scalar(1 << 18)).single().toFloat()).isEqualTo(1 << 18);
		assertRefused(() -> stateful.call(Tensor.scalar((1 << 18) + 1)), "SizeLimitTests.java");
	}

	@Test
	void anImportedModelIsCheckedButNoGraphOrExportShowsIt(@TempDir Path folder) throws IOException {
		GraphFunction decoder = greedy(this.small, "decoder");
		TracedFunction outer = this.small.define("outer")
			.input("n", DType.INT32)
			.body((tf, in) -> decoder.apply(tf, in.<TInt32>get(0)));
		assertRefused(() -> outer.call(Tensor.scalar(HUGE)), "TensorListReserve");
		assertRefused(() -> this.small.eager(tf -> decoder.apply(tf, tf.constant(HUGE))), "TensorListReserve");
		assertThat(((SignatureFunction) decoder).program().reachableNodes().map(NodeDef::getOp))
			.contains("TensorListReserve")
			.doesNotContain(BoundsPass.CHECK);
		Path exported = this.small.export(folder, outer);
		assertThat(Files.readString(exported.resolve("saved_model.pb"), StandardCharsets.ISO_8859_1))
			.contains("TensorListReserve")
			.doesNotContain(BoundsPass.CHECK);
	}

	@Test
	void aFeatureIsPaddedOnlyWithinTheLimit() {
		OpSpelling parse = new OpSpelling("ParseExample s[a] s[a] { } { s:a } { f:0 } sparse_types= dense_shapes=-1");
		Function<String, Tensors> withLong = name -> {
			byte[][] records = new byte[1000][0];
			records[0] = Example.newBuilder()
				.setFeatures(Features.newBuilder()
					.putFeature(name,
							Feature.newBuilder()
								.setFloatList(FloatList.newBuilder().addAllValue(Collections.nCopies(1000, 1f)))
								.build()))
				.build()
				.toByteArray();
			return eagerly(parse, files(records), Tensor.zeros(DType.STRING, 0), Tensor.scalar("wanted"),
					Tensor.scalar(0f));
		};
		assertThat(withLong.apply("other").single().shape().asArray()).containsExactly(1000, 0);
		assertRefused(() -> withLong.apply("wanted"), "ParseExample");
	}

	@Test
	void aStoredTensorCannotClaimAHugeShape() {
		LongFunction<Tensors> parse = length -> eagerly(new OpSpelling("ParseTensor s:a out_type=FLOAT"),
				Tensor.ofByteString(TensorProto.newBuilder()
					.setDtype(DataType.DT_FLOAT)
					.setTensorShape(Shapes.toProto(Shape.of(length)))
					.addFloatVal(2)
					.build()
					.toByteArray()));
		assertThat(parse.apply(2).single().toFloatArray()).containsExactly(2, 2);
		assertRefused(() -> parse.apply(HUGE), "ParseTensor");
	}

	@Test
	void crossesAreCountedForEachRow() {
		OpSpelling cross = new OpSpelling("SparseCrossV2 { l:0 l:0 } { s:a s:a } { l:0 l:0 } { } s:_");
		IntFunction<Tensors> inRows = rows -> {
			Tensor indices = Tensor
				.of(LongStream.range(0, 600).map(i -> (i % 2 == 0) ? i * rows / 600 : i / 2).toArray(), 300, 2);
			Tensor words = Tensor.zeros(DType.STRING, 300);
			Tensor shape = Tensor.of(new long[] { rows, 300 });
			return eagerly(cross, indices, indices, words, words, shape, shape, Tensor.scalar("_"));
		};
		assertThat(inRows.apply(100).get(1).size()).isEqualTo(900);
		assertRefused(() -> inRows.apply(1), "SparseCrossV2");
	}

	@ParameterizedTest
	@ValueSource(strings = { "models/fashion_mlp", "models/payment_risk", "lookups/fraud", "optimizer/convolutional" })
	void ordinaryLayersNeedNoCheck(String model) {
		Program program = ((SignatureFunction) this.context.load(DATA.resolve(model)).function()).program();
		assertThat(new BoundsPass(512 << 20, false).apply(program).reachableNodes().map(NodeDef::getOp)).isNotEmpty()
			.doesNotContain(BoundsPass.CHECK);
	}

	private Tensors eagerly(OpSpelling op, Tensor... inputs) {
		return this.small.eager(tf -> op.apply(tf,
				Stream.of(inputs).<Operand<?>>map(input -> TfOperands.constant(tf, input)).toList()));
	}

	private static Operand<TFloat32> ones(Ops tf, Operand<TInt32> count) {
		return tf.sum(tf.fill(TfOperands.shape(tf, count), tf.constant(1f)), tf.constant(0));
	}

	private static GraphFunction greedy(TfContext context, String name) {
		return context.load(DATA.resolve("greedy").resolve(name)).function();
	}

	private static void assertRefused(ThrowableAssert.ThrowingCallable call, String mention) {
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(call)
			.withMessageContainingAll(mention, "the limit is 1 MB (tensorflux.session.max-tensor-size)");
	}

	private static Tensor files(byte[]... contents) {
		return Tensor.ofByteStrings(contents);
	}

	private static byte[] picture(String format, int side) throws IOException {
		ByteArrayOutputStream file = new ByteArrayOutputStream();
		ImageIO.write(new BufferedImage(side, side, BufferedImage.TYPE_3BYTE_BGR), format, file);
		return file.toByteArray();
	}

	private static byte[] animation(int frames) throws IOException {
		ByteArrayOutputStream file = new ByteArrayOutputStream();
		ImageWriter writer = ImageIO.getImageWritersByFormatName("gif").next();
		try (ImageOutputStream output = new MemoryCacheImageOutputStream(file)) {
			writer.setOutput(output);
			writer.prepareWriteSequence(null);
			for (int i = 0; i < frames; i++) {
				writer.writeToSequence(
						new IIOImage(new BufferedImage(100, 100, BufferedImage.TYPE_BYTE_BINARY), null, null), null);
			}
			writer.endWriteSequence();
		}
		return file.toByteArray();
	}

	private static byte[] gzip(int members, int zeros) throws IOException {
		ByteArrayOutputStream file = new ByteArrayOutputStream();
		for (int i = 0; i < members; i++) {
			try (GZIPOutputStream member = new GZIPOutputStream(file)) {
				member.write(new byte[zeros]);
			}
		}
		return file.toByteArray();
	}

}
