package io.tensorflux.internal.trace;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.TensorSpec;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;

/** A dataset op that applies a nested body to each element: a map or a filter. */
public final class DatasetFunction extends CompoundOp {

	private DatasetFunction(Tracer tracer, Ops tf, String type, String attribute, RecordedBody body, Output<?> source,
			Map<String, AttrValue> attributes) {
		super(tracer, tf, type, Map.of(attribute, body), attributes);
		this.ownInputs.add(tracer.localize(source));
	}

	/**
	 * Traces the block for one element. The attributes are asked for afterwards, when the
	 * results are known.
	 */
	public static Output<?> record(Ops tf, String type, String attribute, Output<?> source, List<TensorSpec> element,
			CodeBlock block, Supplier<Map<String, AttrValue>> attributes) {
		if (!(Recorder.of(tf) instanceof Tracer tracer)) {
			throw SourceLines.mistake("A dataset is mapped or filtered in an eager scope at {line}.",
					"Build it in a traced function, and iterate over function.dataset(...).");
		}
		RecordedBody body = tracer.nest(tf, "element",
				element.stream().map(spec -> Objects.requireNonNull(spec.type()).dataType()).toList(),
				element.stream().map(TensorSpec::shape).toList(), block);
		DatasetFunction node = new DatasetFunction(tracer, tf, type, attribute, body, source, attributes.get());
		node.slots.add(tracer.slot(DataType.DT_VARIANT, Shape.scalar()));
		node.append(tf);
		return node.output(0);
	}

	@Override
	Map<String, AttrValue> typeAttributes() {
		Map<String, AttrValue> all = Attrs.map("Targuments", types(this.captured.values()));
		all.putAll(attributes());
		return OpCatalog.withDefaults(this.definition, all);
	}

}
