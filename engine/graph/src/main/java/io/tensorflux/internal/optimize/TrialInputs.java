package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.support.MadeUpInputs;

/**
 * Makes up the arguments of a {@link GraphTrial}, always the same for one graph.
 *
 * @param ops the types of the graph's ops
 * @param idLimit a number that every embedding has at least as many rows as
 * @param features what the graph wants of a string, if it parses one
 */
record TrialInputs(List<TensorSpec> arguments, Set<String> ops, int idLimit, DenseFeatures features) {

	private static final long MAX_VALUES = 4 << 20;

	/** An integer input with no more values than this is a size, an axis or the like. */
	private static final int MAX_PARAMETER_VALUES = 8;

	/** Some of these ops end the process if their indices do not fit together. */
	private static final Pattern NEEDS_CONSISTENT_INDICES = Pattern.compile(".*(Sparse|Ragged|Segment|Bincount).*");

	/**
	 * Returns arguments of that kind, unless they would be too large.
	 * @param sample arguments that the graph answers, which give the open lengths and the
	 * values that cannot be made up
	 * @param openLength what an open length is without a sample
	 */
	Optional<List<Tensor>> make(Kind kind, @Nullable List<Tensor> sample, long openLength) {
		List<Tensor> values = new ArrayList<>();
		Random random = new Random(kind.seed());
		for (int i = 0; i < this.arguments.size(); i++) {
			TensorSpec argument = this.arguments.get(i);
			Tensor example = (sample != null) ? sample.get(i) : null;
			long[] dims = dims(kind, argument, example, openLength);
			if (argument.type() == null
					|| Arrays.stream(dims).asDoubleStream().reduce(1, (a, b) -> a * b) > MAX_VALUES) {
				return Optional.empty();
			}
			values.add(values(kind, argument, example, dims, random));
		}
		return Optional.of(values);
	}

	/** Returns a batch of that many copies of a call, if its arguments have open rows. */
	Optional<List<Tensor>> repeated(List<Tensor> call, int copies) {
		boolean fits = !call.isEmpty() && !keepsStructure()
				&& this.arguments.stream()
					.map(TensorSpec::shape)
					.allMatch(shape -> shape.numDimensions() > 0 && shape.get(0) < 0)
				&& call.stream().allMatch(value -> value.byteSize() * copies <= MAX_VALUES * Float.BYTES);
		return fits
				? Optional.of(call.stream().map(value -> Tensor.concat(Collections.nCopies(copies, value))).toList())
				: Optional.empty();
	}

	/**
	 * Moves each float32 to one of its two neighbours, as rounding might.
	 * @param leastSize a value below this moves as far as one of this size, as it would
	 * once an offset is added
	 */
	static List<Tensor> nudged(List<Tensor> arguments, int seed, float leastSize) {
		Random random = new Random(seed);
		return arguments.stream().map(argument -> {
			if (argument.type() != DType.FLOAT32 || argument.size() <= MAX_PARAMETER_VALUES) {
				return argument;
			}
			float[] values = argument.toFloatArray();
			for (int i = 0; i < values.length; i++) {
				values[i] += (random.nextBoolean() ? 1 : -1) * Math.ulp(Math.max(Math.abs(values[i]), leastSize));
			}
			return Tensor.of(values, argument.shape().asArray());
		}).toList();
	}

	/** Tells whether only floats may vary, and neither integers nor shapes. */
	private boolean keepsStructure() {
		return this.arguments.stream().anyMatch(argument -> argument.type() != null && argument.type().isInteger())
				&& this.ops.stream().anyMatch(NEEDS_CONSISTENT_INDICES.asMatchPredicate());
	}

	private long[] dims(Kind kind, TensorSpec argument, @Nullable Tensor example, long openLength) {
		if (example != null && (keepsStructure() || argument.shape().isUnknown())) {
			return example.shape().asArray();
		}
		long[] dims = argument.shape().isUnknown() ? new long[] { 1 } : argument.shape().asArray();
		for (int axis = 0; axis < dims.length; axis++) {
			if (dims[axis] < 0) {
				dims[axis] = (axis == 0) ? kind.rows()
						: kind.length((example != null) ? example.dim(axis) : openLength);
			}
		}
		return dims;
	}

	private Tensor values(Kind kind, TensorSpec argument, @Nullable Tensor example, long[] dims, Random random) {
		DType type = Objects.requireNonNull(argument.type());
		int size = (int) Arrays.stream(dims).reduce(1, (a, b) -> a * b);
		if (type == DType.STRING && example == null && !this.features.specs().isEmpty()) {
			byte[][] records = new byte[size][];
			Arrays.setAll(records, i -> madeUpRecord(kind, random));
			return Tensor.ofByteStrings(records).reshape(dims);
		}
		if (type == DType.STRING) {
			List<byte[]> choices = (example != null) ? List.of(example.toByteStrings())
					: MadeUpInputs.strings(this.ops);
			byte[][] strings = new byte[size][];
			Arrays.setAll(strings, i -> choices.get((i + kind.seed()) % choices.size()));
			return Tensor.ofByteStrings(strings).reshape(dims);
		}
		boolean isParameter = !argument.shape().hasUnknownDimension() && size <= MAX_PARAMETER_VALUES;
		if (type.isInteger() && (keepsStructure() || isParameter)) {
			double[] plain = new double[size];
			Arrays.fill(plain, keepsStructure() ? 0 : 1);
			return (example != null) ? example : Tensor.of(plain).cast(type).reshape(dims);
		}
		if (!type.isFloating() && !type.isInteger() && type != DType.BOOL) {
			return Tensor.zeros(type, dims);
		}
		int limit = switch (type) {
			case BOOL -> 2;
			case UINT8 -> 256;
			case INT8 -> Math.min(this.idLimit, 128);
			default -> this.idLimit;
		};
		double[] numbers = IntStream.range(0, size)
			.mapToDouble(i -> type.isFloating() ? kind.number(random, i, dims) : kind.integer(random, limit))
			.toArray();
		return Tensor.of(numbers).cast(type).reshape(dims);
	}

	/** A feature may be a picture or a text, but is no record itself. */
	private byte[] madeUpRecord(Kind kind, Random random) {
		TrialInputs inner = new TrialInputs(this.features.specs(),
				this.ops.stream().filter(op -> !op.startsWith("ParseExample")).collect(Collectors.toSet()),
				this.idLimit, new DenseFeatures(List.of()));
		return this.features
			.example(feature -> inner.values(kind, new TensorSpec(feature.name(), feature.type(), Shape.unknown()),
					null, feature.shape().asArray(), random));
	}

	/** The kinds of made-up input, the most ordinary first. */
	enum Kind {

		FRACTIONS, BOTH_SIGNS, LARGE, TINY, ZEROS, CONSTANT, SLOW_WAVE, FAST_WAVE, LONGER, SHORTER;

		boolean changesLengths() {
			return this == LONGER || this == SHORTER;
		}

		@SuppressWarnings("EnumOrdinal")
		private int seed() {
			return ordinal();
		}

		private long rows() {
			return (this == BOTH_SIGNS) ? 2 : 1;
		}

		private long length(long usual) {
			return switch (this) {
				case LONGER -> usual + 5;
				case SHORTER -> (usual + 1) / 2;
				default -> usual;
			};
		}

		private double number(Random random, int index, long[] dims) {
			return switch (this) {
				case FRACTIONS -> random.nextDouble();
				case BOTH_SIGNS, LONGER, SHORTER -> random.nextGaussian();
				case LARGE -> 255 * random.nextDouble();
				case TINY -> 1e-4 * random.nextGaussian();
				case ZEROS -> 0;
				case CONSTANT -> 0.75;
				case SLOW_WAVE -> Math.sin(0.13 * sumOfIndices(index, dims) + 0.5);
				case FAST_WAVE -> Math.sin(0.7 * sumOfIndices(index, dims) + 0.5);
			};
		}

		private int integer(Random random, int limit) {
			return switch (this) {
				case ZEROS -> 0;
				case FRACTIONS, CONSTANT -> Math.min(1, limit - 1);
				case TINY -> random.nextInt(Math.min(2, limit));
				default -> random.nextInt(limit);
			};
		}

		/** Adds up an element's indices, so that a wave is smooth along every axis. */
		private static long sumOfIndices(int index, long[] dims) {
			long sum = 0;
			long rest = index;
			for (int axis = dims.length - 1; axis >= 0; axis--) {
				sum += rest % dims[axis];
				rest /= dims[axis];
			}
			return sum;
		}

	}

}
