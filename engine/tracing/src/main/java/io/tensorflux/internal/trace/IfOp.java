package io.tensorflux.internal.trace;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.support.Shapes;

/** An {@code If}. Its inputs are the predicate, then what the branches captured. */
public final class IfOp extends CompoundOp {

	private final Map<Output<?>, Output<?>> exposed = new HashMap<>();

	public final RecordedBody then;

	public final RecordedBody otherwise;

	private IfOp(Tracer tracer, Ops tf, Output<?> predicate, RecordedBody then, RecordedBody otherwise) {
		super(tracer, tf, "If", Map.of("then_branch", then, "else_branch", otherwise), Map.of());
		this.ownInputs.add(tracer.localize(predicate));
		this.then = then;
		this.otherwise = otherwise;
	}

	static IfOp record(Tracer tracer, Ops tf, Output<?> predicate, CodeBlock thenBlock, CodeBlock otherwiseBlock) {
		RecordedBody then = tracer.nest(tf, "then", List.of(), List.of(), thenBlock);
		RecordedBody otherwise = tracer.nest(tf, "else", List.of(), List.of(), otherwiseBlock);
		if (!types(then.results).equals(types(otherwise.results))) {
			throw SourceLines.mistake(
					"The branches of the cond at {line} disagree: one gives %s, the other %s."
						.formatted(text(then.results), text(otherwise.results)),
					"Return the same number and types of operands from both, with tf.dtypes.cast if need be.");
		}
		IfOp branch = new IfOp(tracer, tf, predicate, then, otherwise);
		for (int i = 0; i < then.results.size(); i++) {
			branch.slots.add(tracer.slot(then.results.get(i).dataType(),
					Shapes.join(shapeOf(then.results.get(i)), shapeOf(otherwise.results.get(i)))));
		}
		branch.append(tf);
		return branch;
	}

	/**
	 * Adds an output for a value inside one branch. When the other branch is taken, it is
	 * a filler.
	 */
	public Output<?> expose(Output<?> value) {
		return this.exposed.computeIfAbsent(value, key -> {
			RecordedBody home = RecordedOp.of(value).body;
			RecordedBody other = (home == this.then) ? this.otherwise : this.then;
			Ops tf = this.tracer.ops().withSubScope("saved");
			this.tracer.addResult(home, tf, value);
			this.tracer.addResult(other, tf, this.tracer.within(other, () -> filler(tf, value)));
			this.slots.add(this.tracer.slot(value.dataType(), Shape.unknown()));
			return output(numOutputs() - 1);
		});
	}

	@Override
	boolean canBeLowered() {
		return true;
	}

	@Override
	Map<String, AttrValue> typeAttributes() {
		return Attrs.map("Tcond", DataType.DT_BOOL, "Tin", types(this.captured.values()), "Tout", types(outputs()),
				"output_shapes", this.slots.stream().map(OutputSlot::shape).toList());
	}

	/** Makes zeros of the same shape, since XLA wants both branches to give one shape. */
	private static Output<?> filler(Ops tf, Output<?> like) {
		Shape shape = shapeOf(like);
		Output<?> dims = Recorder.constant(tf, Tensor.of(shape.hasUnknownDimension() ? new long[0] : shape.asArray()));
		return DType.find(like.dataType())
			.<Output<?>>map(type -> OpRequest.of(tf, "Fill", dims, Recorder.constant(tf, Tensor.zeros(type))).first())
			.orElseGet(() -> WhileOp.emptyList(tf, DataType.DT_FLOAT));
	}

}
