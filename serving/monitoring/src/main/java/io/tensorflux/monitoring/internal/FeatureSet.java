package io.tensorflux.monitoring.internal;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * Cuts a signature's tensors into features. A narrow tensor has a feature for each
 * element of a row. A wide one, or one whose rows vary in length, is summarised by the
 * mean and the spread of each row, and an output also by the place of its highest
 * element.
 *
 * @param <S> what takes each feature's values
 */
final class FeatureSet<S extends ValueSink> {

	/** Ends the name of the feature that is the place of a row's highest element. */
	static final String TOP = ".top";

	private static final int MAX_NARROW_WIDTH = 32;

	/** A longer string is no category but a text or file, so only its length counts. */
	private static final int LONGEST_CATEGORY = 64;

	final Map<Feature, S> sinks = new LinkedHashMap<>();

	private final Map<Feature, TensorSpec> sources = new HashMap<>();

	private final Map<String, Consumer<Tensor>> inputs;

	private final Map<String, Consumer<Tensor>> outputs;

	FeatureSet(List<TensorSpec> inputs, List<TensorSpec> outputs, Function<Feature, S> newSink) {
		this.inputs = readers(inputs, "input", newSink);
		this.outputs = readers(outputs, "output", newSink);
	}

	/** Returns the input or output that a feature is taken from. */
	TensorSpec sourceOf(Feature feature) {
		return Objects.requireNonNull(this.sources.get(feature));
	}

	/** Adds each row of a call. Tensors with unknown names are skipped. */
	void add(Tensors given, Tensors answer) {
		add(given, this.inputs);
		add(answer, this.outputs);
	}

	private static void add(Tensors tensors, Map<String, Consumer<Tensor>> readers) {
		for (int i = 0; i < tensors.size(); i++) {
			Consumer<Tensor> reader = readers.get(tensors.names().get(i));
			if (reader != null) {
				reader.accept(tensors.get(i));
			}
		}
	}

	private Map<String, Consumer<Tensor>> readers(List<TensorSpec> specs, String side, Function<Feature, S> newSink) {
		return specs.stream()
			.filter(spec -> spec.type() != null && spec.type() != DType.COMPLEX64 && spec.type() != DType.COMPLEX128)
			.collect(Collectors.toMap(TensorSpec::name, spec -> reader(spec, side.equals("output"), name -> {
				Feature feature = new Feature(side, name);
				this.sources.putIfAbsent(feature, spec);
				return this.sinks.computeIfAbsent(feature, newSink);
			})));
	}

	private Consumer<Tensor> reader(TensorSpec spec, boolean isOutput, Function<String, S> sink) {
		long width = (spec.shape().numDimensions() == 0) ? 1 : Rows.rowOf(spec).shape().size();
		boolean narrow = width > 0 && width <= MAX_NARROW_WIDTH;
		List<S> elements = IntStream.range(0, narrow ? (int) width : 0)
			.mapToObj(i -> sink.apply((width == 1) ? spec.name() : spec.name() + "[" + i + "]"))
			.toList();
		if (spec.type() == DType.STRING || spec.type() == DType.BOOL) {
			List<S> targets = narrow ? elements : List.of(sink.apply(spec.name()));
			return tensor -> addCategories(tensor, targets);
		}
		List<S> summary = narrow ? List.of()
				: List.of(sink.apply(spec.name() + ".mean"), sink.apply(spec.name() + ".spread"));
		S top = (isOutput && width != 1 && spec.shape().numDimensions() == 2) ? sink.apply(spec.name() + TOP) : null;
		// A vector of a fixed length is one row, such as the user whom all items share.
		int cut = (narrow || (width > 1 && spec.shape().numDimensions() == 1)) ? (int) width : -1;
		return tensor -> RowValues.forEach(tensor, cut, row -> {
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

	/** Tells whether a category stands for the long strings of some length. */
	static boolean isLength(String category) {
		return category.matches("\\(\\d{1,10}\\+ bytes\\)");
	}

	private static String category(byte[] string) {
		return (string.length > LONGEST_CATEGORY) ? "(" + Integer.highestOneBit(string.length) + "+ bytes)"
				: new String(string, StandardCharsets.UTF_8);
	}

}
