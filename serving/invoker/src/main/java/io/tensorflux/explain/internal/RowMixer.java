package io.tensorflux.explain.internal;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * Cuts a row and a baseline into features, and makes their mixtures. It holds one
 * mixture, which is the baseline at first.
 */
final class RowMixer {

	private static final int MAX_VECTOR = 64;

	/** The features in which the two are equal, and which so have no effect. */
	final List<String> equal = new ArrayList<>();

	/** The other features. A walk knows them by their places here. */
	final List<MixedFeature> differing = new ArrayList<>();

	private final List<MixedInput> inputs = new ArrayList<>();

	/** The inputs are sorted, so that every front end samples the same mixtures. */
	RowMixer(Tensors row, Tensors baseline) {
		Map<String, Tensor> own = row.toMap();
		Map<String, Tensor> base = baseline.toMap();
		Stream.concat(row.names().stream(), baseline.names().stream())
			.distinct()
			.sorted()
			.forEach(name -> add(name, own.get(name), base.get(name)));
	}

	private void add(String name, @Nullable Tensor own, @Nullable Tensor base) {
		if (own == null || base == null || own.isRagged() || own.type() != base.type()
				|| !own.shape().equals(base.shape())) {
			MixedInput input = new MixedInput(name, null, new Tensor[] { own }, new Tensor[] { base }, 1);
			this.inputs.add(input);
			add(new MixedFeature(name, input, 0, 1));
			return;
		}
		int width = Math.max(1, own.type().byteSize());
		MixedInput input = new MixedInput(name, own, elements(own), elements(base), own.size() * width);
		this.inputs.add(input);
		boolean isVector = own.size() > 1 && own.size() <= MAX_VECTOR
				&& Arrays.stream(own.shape().asArray()).anyMatch(length -> length == own.size());
		for (int i = 0; i < (isVector ? own.size() : 1); i++) {
			add(isVector ? new MixedFeature(name + "[" + i + "]", input, i * width, width)
					: new MixedFeature(name, input, 0, input.length));
		}
	}

	private void add(MixedFeature feature) {
		if (feature.differs()) {
			this.differing.add(feature);
		}
		else {
			this.equal.add(feature.name);
		}
	}

	private static Object elements(Tensor tensor) {
		if (tensor.type() == DType.STRING) {
			return tensor.toByteStrings();
		}
		byte[] bytes = new byte[(int) tensor.byteSize()];
		tensor.toBuffer().get(bytes);
		return bytes;
	}

	/** Tells whether all mixtures have the same inputs and shapes, as a batch needs. */
	boolean isUniform() {
		return this.inputs.stream().allMatch(input -> input.form != null);
	}

	/**
	 * Takes those steps, and returns the mixture after each as a batch. Unless the
	 * mixtures are uniform, that must be one step.
	 */
	Tensors walk(int[] flips, int from, int count) {
		MixedFeature[] steps = new MixedFeature[count];
		Arrays.setAll(steps, step -> this.differing.get(flips[from + step]));
		Map<String, Tensor> batch = new LinkedHashMap<>();
		for (MixedInput input : this.inputs) {
			Object rows = input.newArray(count);
			for (int row = 0; row < count; row++) {
				if (input.equals(steps[row].input)) {
					steps[row].flip();
				}
				copy(input.mixed, 0, rows, row * input.length, input.length);
			}
			Tensor tensor = input.toBatch(rows, count);
			if (tensor != null) {
				batch.put(input.name, tensor);
			}
		}
		return Tensors.of(batch);
	}

	/** A short copy is several times faster where the compiler knows the arrays' type. */
	private static void copy(Object source, int from, Object target, int to, int length) {
		if (source instanceof byte[] bytes) {
			System.arraycopy(bytes, from, (byte[]) target, to, length);
		}
		else {
			for (int i = 0; i < length; i++) {
				((Object[]) target)[to + i] = ((Object[]) source)[from + i];
			}
		}
	}

	/**
	 * One input of both rows, as arrays of bytes or of strings. If the two differ in
	 * shape, each array holds the whole tensor, or null where a row leaves it out.
	 */
	private static final class MixedInput {

		final String name;

		/** A tensor with the type and shape of both, if they have the same. */
		final @Nullable Tensor form;

		final Object own;

		final Object base;

		final Object mixed;

		final int length;

		MixedInput(String name, @Nullable Tensor form, Object own, Object base, int length) {
			this.name = name;
			this.form = form;
			this.own = own;
			this.base = base;
			this.length = length;
			this.mixed = newArray(1);
			System.arraycopy(base, 0, this.mixed, 0, length);
		}

		Object newArray(int rows) {
			return Array.newInstance(this.own.getClass().getComponentType(), rows * this.length);
		}

		@Nullable Tensor toBatch(Object rows, int count) {
			if (this.form == null) {
				return Optional.ofNullable(((Tensor[]) rows)[0]).map(Rows::asBatch).orElse(null);
			}
			long[] shape = this.form.shape().prepend(count).asArray();
			return (rows instanceof byte[] bytes) ? Tensor.of(this.form.type(), ByteBuffer.wrap(bytes), shape)
					: Tensor.ofByteStrings((byte[][]) rows, shape);
		}

	}

	/** A range of an input's arrays. */
	static final class MixedFeature {

		final String name;

		private final MixedInput input;

		private final int from;

		private final int length;

		private boolean isOwn;

		private MixedFeature(String name, MixedInput input, int from, int length) {
			this.name = name;
			this.input = input;
			this.from = from;
			this.length = length;
		}

		private boolean differs() {
			int to = this.from + this.length;
			return (this.input.own instanceof byte[] bytes)
					? !Arrays.equals(bytes, this.from, to, (byte[]) this.input.base, this.from, to)
					: !Arrays.deepEquals(Arrays.copyOfRange((Object[]) this.input.own, this.from, to),
							Arrays.copyOfRange((Object[]) this.input.base, this.from, to));
		}

		private void flip() {
			this.isOwn = !this.isOwn;
			copy(this.isOwn ? this.input.own : this.input.base, this.from, this.input.mixed, this.from, this.length);
		}

	}

}
