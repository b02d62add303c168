package io.tensorflux;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;

import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.function.DefaultTracedFunction;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.trace.DatasetFunction;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;

/**
 * A tf.data dataset being built inside a traced function, with the structure of its
 * elements. Return it from the function, and read it with {@link TracedFunction#dataset}.
 * Like an operand, it belongs to its trace.
 */
public final class DatasetOperand {

	private final Operand<?> variant;

	private final List<TensorSpec> element;

	private DatasetOperand(Operand<?> variant, List<TensorSpec> element) {
		if (variant.asOutput().dataType() != DataType.DT_VARIANT || element.isEmpty()
				|| element.stream().anyMatch(spec -> spec.type() == null)) {
			throw SourceLines.mistake("The dataset at {line} has the element " + element + ".",
					"Give the result of a dataset op, and at least one tensor with a type.");
		}
		this.variant = variant;
		this.element = List.copyOf(element);
	}

	/** Wraps the result of one of TF Java's {@code tf.data} ops. */
	public static DatasetOperand of(Operand<?> variant, List<TensorSpec> element) {
		return new DatasetOperand(variant, element);
	}

	/** Counts from 0 up to the end, as int64 scalars named {@code value}. */
	public static DatasetOperand range(Ops tf, Operand<TInt64> end) {
		return build(OpRequest.of(tf, "RangeDataset", tf.constant(0L), end, tf.constant(1L)),
				List.of(TensorSpec.of("value", DType.INT64)));
	}

	/**
	 * Cuts operands of equal length along their first axis. The element's tensors are
	 * sorted by name.
	 */
	public static DatasetOperand slices(Ops tf, Map<String, ? extends Operand<?>> columns) {
		SortedMap<String, Operand<?>> sorted = new TreeMap<>(columns);
		List<TensorSpec> element = specs(List.copyOf(sorted.keySet()), OutputList.outputs(List.copyOf(sorted.values())),
				shape -> (shape.numDimensions() > 0) ? shape.tail() : Shape.unknown());
		return new DatasetOperand(OpRequest.of(tf, "TensorSliceDataset")
			.list(List.copyOf(sorted.values()))
			.attr("output_shapes", element.stream().map(TensorSpec::shape).toList())
			.first(), element);
	}

	/** Reads uncompressed TFRecord files, as string scalars named {@code record}. */
	public static DatasetOperand tfRecords(Ops tf, Operand<TString> files) {
		return tfRecords(tf, files, "");
	}

	/**
	 * Reads TFRecord files whose compression is {@code GZIP}, {@code ZLIB} or the empty
	 * string.
	 */
	public static DatasetOperand tfRecords(Ops tf, Operand<TString> files, String compression) {
		if (!Set.of("", "GZIP", "ZLIB").contains(compression)) {
			throw SourceLines.mistake("The compression at {line} is '" + compression + "'.",
					"Use GZIP, ZLIB or an empty string.");
		}
		return new DatasetOperand(
				OpRequest.of(tf, "TFRecordDataset", files, tf.constant(compression), tf.constant(1L << 18)).first(),
				List.of(TensorSpec.of("record", DType.STRING)));
	}

	/** Returns the operand that TF Java's {@code tf.data} ops take. */
	public Operand<?> variant() {
		return this.variant;
	}

	/** Returns what each element consists of. */
	public List<TensorSpec> element() {
		return this.element;
	}

	/**
	 * Replaces each element with what the function returns for it. Its inputs pick
	 * tensors by name. A lone tensor, or those of a list, may also go by position.
	 */
	public DatasetOperand map(Ops tf, TracedFunction function) {
		List<TensorSpec> mapped = new ArrayList<>();
		return new DatasetOperand(
				DatasetFunction.record(tf, "MapDataset", "f", this.variant.asOutput(), this.element, (t, values) -> {
					OutputList results = apply(t, function, values);
					mapped.addAll(specs(results.names(), results.values(), UnaryOperator.identity()));
					return results.values();
				}, () -> {
					Map<String, AttrValue> attributes = Attrs.element(new DatasetOperand(this.variant, mapped).element);
					// Otherwise an out-of-range error in the function would end the
					// dataset silently.
					attributes.put("preserve_cardinality", Attrs.of(true));
					return attributes;
				}), mapped);
	}

	/**
	 * Keeps the elements for which the function returns true. Its inputs are picked as
	 * for {@link #map}.
	 */
	public DatasetOperand filter(Ops tf, TracedFunction predicate) {
		return new DatasetOperand(DatasetFunction.record(tf, "FilterDataset", "predicate", this.variant.asOutput(),
				this.element, (t, values) -> {
					List<Output<?>> results = apply(t, predicate, values).values();
					if (results.size() != 1) {
						throw SourceLines.mistake("The filter at {line} returns %s tensors.".formatted(results.size()),
								"Return one boolean.");
					}
					return List.of(Control.scalar(t, new OutputList(results).get(0)));
				}, () -> Attrs.element(this.element)), this.element);
	}

	/** Stacks that many elements. The last batch may be smaller. */
	public DatasetOperand batch(Ops tf, long size) {
		return build(OpRequest.of(tf, "BatchDatasetV2", this.variant, tf.constant(size), tf.constant(false)),
				this.element.stream()
					.map(spec -> new TensorSpec(spec.name(), spec.type(),
							spec.shape().isUnknown() ? spec.shape() : spec.shape().prepend(-1)))
					.toList());
	}

	/**
	 * Shuffles through a buffer of that many elements. The order follows from the seed,
	 * and differs in each {@link #repeat}.
	 */
	public DatasetOperand shuffle(Ops tf, long bufferSize, long seed) {
		return build(OpRequest.of(tf, "ShuffleDataset", this.variant, tf.constant(bufferSize), tf.constant(seed),
				tf.constant(1L)), this.element);
	}

	/** Repeats it that many times, or for ever with -1. */
	public DatasetOperand repeat(Ops tf, long count) {
		return build(OpRequest.of(tf, "RepeatDataset", this.variant, tf.constant(count)), this.element);
	}

	/** Keeps at most that many elements. */
	public DatasetOperand take(Ops tf, long count) {
		return build(OpRequest.of(tf, "TakeDataset", this.variant, tf.constant(count)), this.element);
	}

	private OutputList apply(Ops tf, TracedFunction function, List<Output<?>> values) {
		List<String> names = this.element.stream().map(TensorSpec::name).toList();
		DefaultTracedFunction ours = DefaultTracedFunction.of(function);
		List<String> wanted = ours.inputNames();
		if (names.containsAll(wanted)) {
			return ours.applyNamed(tf,
					wanted.stream().<Output<?>>map(name -> values.get(names.indexOf(name))).toList());
		}
		if (names.size() > 1 && !names.stream().allMatch(name -> name.matches("output_\\d+"))) {
			throw SourceLines
				.mistake(
						"The function '%s' takes %s, but the elements at {line} have %s.".formatted(function.name(),
								wanted, names),
						"Name its inputs after the element's tensors, so that none are swapped.");
		}
		return ours.applyNamed(tf, values);
	}

	private static DatasetOperand build(OpRequest request, List<TensorSpec> element) {
		return new DatasetOperand(request.attrs(Attrs.element(element)).first(), element);
	}

	private static List<TensorSpec> specs(List<String> names, List<Output<?>> values, UnaryOperator<Shape> shape) {
		return IntStream.range(0, names.size())
			.mapToObj(i -> new TensorSpec(names.get(i), DType.find(values.get(i).dataType()).orElse(null),
					shape.apply(RecordedOp.shapeOf(values.get(i)))))
			.toList();
	}

}
