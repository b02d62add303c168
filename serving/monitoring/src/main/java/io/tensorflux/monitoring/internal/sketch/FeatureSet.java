package io.tensorflux.monitoring.internal.sketch;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * Cuts tensors into features. A narrow tensor has one for each element of a row. A wide
 * one, or one whose rows vary in length, is summarised by the mean and the spread of each
 * row, and an output also by the place of its highest element.
 *
 * @param <S> what takes each feature's values
 */
public final class FeatureSet<S extends ValueSink> {

	private static final int WIDEST = 32;

	/**
	 * A longer string counts by its length, since it is a text or a file and no category.
	 */
	private static final int LONGEST_CATEGORY = 64;

	private final Map<Feature, S> sinks = new LinkedHashMap<>();

	private final Map<String, Consumer<Tensor>> readers = new HashMap<>();

	private final String side;

	private final Function<Feature, S> newSink;

	private FeatureSet(String side, List<TensorSpec> specs, Function<Feature, S> newSink) {
		this.side = side;
		this.newSink = newSink;
		for (TensorSpec spec : specs) {
			if (spec.type() != null && spec.type() != DType.COMPLEX64 && spec.type() != DType.COMPLEX128) {
				this.readers.put(spec.name(), reader(spec));
			}
		}
	}

	public static <S extends ValueSink> FeatureSet<S> ofInputs(List<TensorSpec> specs, Function<Feature, S> newSink) {
		return new FeatureSet<>("input", specs, newSink);
	}

	public static <S extends ValueSink> FeatureSet<S> ofOutputs(List<TensorSpec> specs, Function<Feature, S> newSink) {
		return new FeatureSet<>("output", specs, newSink);
	}

	public Map<Feature, S> sinks() {
		return this.sinks;
	}

	/** Adds each row of tensors that have a batch axis. */
	public void add(Tensors tensors) {
		for (int i = 0; i < tensors.size(); i++) {
			Consumer<Tensor> reader = this.readers.get(tensors.names().get(i));
			if (reader != null) {
				reader.accept(tensors.get(i));
			}
		}
	}

	private Consumer<Tensor> reader(TensorSpec spec) {
		long width = (spec.shape().numDimensions() == 0) ? 1 : Rows.rowOf(spec).shape().size();
		boolean narrow = width > 0 && width <= WIDEST;
		List<S> elements = IntStream.range(0, narrow ? (int) width : 0)
			.mapToObj(i -> sink((width == 1) ? spec.name() : spec.name() + "[" + i + "]"))
			.toList();
		if (spec.type() == DType.STRING || spec.type() == DType.BOOL) {
			List<S> targets = narrow ? elements : List.of(sink(spec.name()));
			return tensor -> addCategories(tensor, targets);
		}
		List<S> summary = narrow ? List.of() : List.of(sink(spec.name() + ".mean"), sink(spec.name() + ".spread"));
		S top = (this.side.equals("output") && width != 1 && spec.shape().numDimensions() == 2)
				? sink(spec.name() + ".top") : null;
		return tensor -> RowValues.forEach(tensor, narrow ? (int) width : -1, row -> {
			for (int i = 0; i < elements.size(); i++) {
				elements.get(i).add(row.get(i));
			}
			if (!narrow) {
				row.summarise(summary.get(0), summary.get(1));
			}
			if (top != null) {
				top.add((row.length() > 0) ? Integer.toString(row.top()) : "");
			}
		});
	}

	private S sink(String name) {
		return this.sinks.computeIfAbsent(new Feature(this.side, name), this.newSink);
	}

	private void addCategories(Tensor tensor, List<S> targets) {
		if (tensor.isRagged()) {
			IntStream.range(0, tensor.dim(0)).forEach(row -> addCategories(tensor.row(row), targets));
		}
		else if (tensor.type() == DType.BOOL) {
			boolean[] values = tensor.toBooleanArray();
			IntStream.range(0, values.length)
				.forEach(i -> targets.get(i % targets.size()).add(Boolean.toString(values[i])));
		}
		else {
			byte[][] values = tensor.toByteStrings();
			IntStream.range(0, values.length).forEach(i -> targets.get(i % targets.size()).add(category(values[i])));
		}
	}

	private static String category(byte[] string) {
		return (string.length > LONGEST_CATEGORY) ? "(" + Integer.highestOneBit(string.length) + "+ bytes)"
				: new String(string, StandardCharsets.UTF_8);
	}

}
