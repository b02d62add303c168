package io.tensorflux.tracing;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

import io.tensorflux.DType;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfOperands;
import io.tensorflux.TraceException;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.support.Shapes;

/**
 * Calls each op of {@code extreme-values.txt} with extreme values, eagerly and in a
 * graph. It runs in a process of its own, and prints each call before it makes it.
 */
final class ExtremeCalls {

	static final String DONE = "All calls are made.";

	static final String FAULT = "FAULT ";

	private static final long[] INTEGERS = { -1, 0, 7, -7, 50_000, 500_000_000, Integer.MAX_VALUE, Integer.MIN_VALUE,
			1L << 31, (1L << 32) + 1, 1L << 62, Long.MAX_VALUE, Long.MIN_VALUE };

	private static final float[] FLOATS = { 0, -1, 1e-9f, 5e8f, 1e30f, -1e30f, Float.POSITIVE_INFINITY, Float.NaN };

	/** Far more than the limit allows, and less than the values ask for. */
	private static final long MAX_GROWTH = 400 << 20;

	private final TfContext context;

	private final OpSpelling op;

	private ExtremeCalls(TfContext context, OpSpelling op) {
		this.context = context;
		this.op = op;
	}

	/** The argument is a pattern that chooses the lines. */
	public static void main(String[] args) throws IOException {
		SessionOptions options = SessionOptions.defaults().withMaxTensorSize(1 << 20).withOptimize(false);
		try (TfContext context = TfContext.builder().session(options).build()) {
			for (OpSpelling op : all()) {
				if (op.line().matches(args[0])) {
					new ExtremeCalls(context, op).run();
				}
			}
		}
		System.out.println(DONE);
	}

	static List<OpSpelling> all() throws IOException {
		try (InputStream file = ExtremeCalls.class.getResourceAsStream("/extreme-values.txt")) {
			return new String(file.readAllBytes(), StandardCharsets.UTF_8).lines()
				.filter(line -> !line.isBlank() && !line.startsWith("#"))
				.flatMap(OpSpelling::parse)
				.toList();
		}
	}

	private void run() throws IOException {
		List<Tensor> valid = this.op.inputs();
		TracedFunction graph;
		try {
			graph = trace(valid, true);
		}
		catch (TraceException needsLengths) {
			this.context.removeFunction("op");
			graph = trace(valid, false);
		}
		if (!compare(graph, valid)) {
			System.out.println(FAULT + this.op.line() + " refuses a valid call");
		}
		for (int i = 0; i < valid.size(); i++) {
			for (Tensor extreme : extremes(valid.get(i))) {
				List<Tensor> inputs = new ArrayList<>(valid);
				inputs.set(i, extreme);
				compare(graph, inputs);
			}
			for (Tensor extreme : extremeConstants(valid.get(i))) {
				List<Tensor> inputs = new ArrayList<>(valid);
				inputs.set(i, extreme);
				callOnConstants(inputs);
			}
		}
		this.context.removeFunction("op");
	}

	private TracedFunction trace(List<Tensor> valid, boolean isOpen) {
		FunctionBuilder builder = this.context.define("op");
		for (int i = 0; i < valid.size(); i++) {
			builder.input("x" + i, valid.get(i).type(),
					Arrays.stream(valid.get(i).shape().asArray()).map(length -> isOpen ? -1 : length).toArray());
		}
		return builder.body((tf, arguments) -> this.op.apply(tf,
				IntStream.range(0, valid.size()).<Operand<?>>mapToObj(i -> arguments.get("x" + i)).toList()));
	}

	/** Returns whether the call was answered. */
	private boolean compare(TracedFunction graph, List<Tensor> inputs) throws IOException {
		String call = this.op.line() + " on " + inputs.stream().map(ExtremeCalls::describe).toList();
		System.out.println(call);
		long before = peakMemory();
		Optional<List<Tensor>> eager = answer(call, () -> this.context.eager(tf -> onConstants(tf, inputs)));
		Optional<List<Tensor>> traced = answer(call, () -> graph.call(inputs.toArray(Tensor[]::new)));
		if (peakMemory() - before > MAX_GROWTH) {
			System.out.println(FAULT + call + " took too much memory");
			throw new IllegalStateException("The peak no longer shows what a call takes");
		}
		// BlockLSTM leaves the gates of the steps that it skips unwritten, by design.
		boolean mayDiffer = this.op.types().anyMatch(type -> Effects.writesState(type) || type.equals("BlockLSTM"));
		if (!mayDiffer && eager.isPresent() && traced.isPresent() && !eager.equals(traced)) {
			System.out.println(FAULT + call + " gave two answers: " + eager.get() + " and " + traced.get());
		}
		return eager.isPresent() && traced.isPresent();
	}

	/** TensorFlow infers shapes from constants, and runs ops on them as it optimises. */
	private void callOnConstants(List<Tensor> inputs) {
		String call = this.op.line() + " on constants " + inputs.stream().map(ExtremeCalls::describe).toList();
		System.out.println(call);
		answer(call, () -> this.context.define("constants").body((tf, none) -> onConstants(tf, inputs)).call());
		this.context.removeFunction("constants");
	}

	private List<Operand<?>> onConstants(Ops tf, List<Tensor> inputs) {
		return this.op.apply(tf, inputs.stream().<Operand<?>>map(input -> TfOperands.constant(tf, input)).toList());
	}

	/** Each of these needs a trace of its own, so they are few. */
	private static List<Tensor> extremeConstants(Tensor valid) {
		long largest = (valid.type() == DType.INT64) ? Long.MAX_VALUE : Integer.MAX_VALUE;
		return LongStream.of(-7, largest)
			.filter(value -> valid.type().isInteger())
			.mapToObj(value -> Tensor.of(LongStream.generate(() -> value).limit(valid.size()).toArray()))
			.map(values -> values.reshape(valid.shape().asArray()).cast(valid.type()))
			.toList();
	}

	private static Optional<List<Tensor>> answer(String call, Supplier<Tensors> code) {
		try {
			return Optional.of(code.get().values());
		}
		catch (TfException refused) {
			if (refused.code() == StatusCode.RESOURCE_EXHAUSTED
					|| refused.getMessage().contains("could not be checked")) {
				System.out.println(FAULT + call + " was not refused by a check: " + refused.getMessage());
			}
			return Optional.empty();
		}
	}

	private static List<Tensor> extremes(Tensor valid) {
		List<Tensor> extremes = new ArrayList<>();
		if (valid.rank() > 0) {
			long[] empty = valid.shape().asArray();
			empty[0] = 0;
			extremes.add(Tensor.zeros(valid.type(), empty));
		}
		if (valid.type().isInteger() && valid.rank() == 1) {
			extremes.add(Tensor.of(LongStream.generate(() -> 1).limit(300).toArray()).cast(valid.type()));
			extremes.add(valid.rows(0, 1));
			extremes.add(Tensor.concat(List.of(valid, valid.rows(0, 1))));
		}
		// The place after the last stands for all at once.
		for (int place = (valid.size() > 1) ? 0 : 1; place <= valid.size() && valid.size() <= 16; place++) {
			int from = (place < valid.size()) ? place : 0;
			int to = Math.min(place + 1, valid.size());
			for (int i = 0; valid.type().isInteger() && i < INTEGERS.length; i++) {
				long[] values = valid.cast(DType.INT64).toLongArray();
				Arrays.fill(values, from, to, INTEGERS[i]);
				if (valid.type() == DType.INT64 || INTEGERS[i] == (int) INTEGERS[i]) {
					extremes.add(Tensor.of(values).reshape(valid.shape().asArray()).cast(valid.type()));
				}
			}
			for (int i = 0; valid.type() == DType.FLOAT32 && (place < 4 || place == valid.size())
					&& i < FLOATS.length; i++) {
				float[] values = valid.toFloatArray();
				Arrays.fill(values, from, to, FLOATS[i]);
				extremes.add(Tensor.of(values).reshape(valid.shape().asArray()));
			}
		}
		return extremes;
	}

	private static String describe(Tensor input) {
		return (input.type().isInteger() && input.size() <= 16 && input.size() > 0)
				? Arrays.toString(input.cast(DType.INT64).toLongArray())
				: ((input.size() <= 4) ? input.toString() : input.type() + Shapes.text(input.shape()));
	}

	/** Only Linux tells. */
	private static long peakMemory() throws IOException {
		Path status = Path.of("/proc/self/status");
		String text = Files.exists(status) ? Files.readString(status) : "VmHWM: 0 kB";
		int start = text.indexOf("VmHWM:") + "VmHWM:".length();
		return Long.parseLong(text.substring(start, text.indexOf("kB", start)).strip()) << 10;
	}

}
