package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.support.Shapes;

/**
 * A {@code While}. Its inputs are the first loop values, then what the condition and body
 * captured. It is never a {@code StatelessWhile}, which overflows the native stack when
 * constant-folded.
 */
public final class WhileOp extends CompoundOp {

	final Map<Output<?>, Output<?>> collected = new HashMap<>();

	final RecordedBody condition;

	public final RecordedBody step;

	private WhileOp(Tracer tracer, Ops tf, RecordedBody condition, RecordedBody step,
			Map<String, AttrValue> attributes) {
		super(tracer, tf, "While", Map.of("cond", condition, "body", step), attributes);
		this.condition = condition;
		this.step = step;
	}

	/**
	 * Traces the body again, with more general shapes, until its results fit its
	 * parameters.
	 */
	static WhileOp record(Tracer tracer, Ops tf, List<Output<?>> initial, CodeBlock conditionBlock, CodeBlock stepBlock,
			Map<String, AttrValue> attributes) {
		List<DataType> types = types(initial);
		List<Shape> shapes = new ArrayList<>(initial.stream().map(RecordedOp::shapeOf).toList());
		RecordedBody step;
		boolean settled;
		do {
			step = tracer.nest(tf, "body", types, shapes, stepBlock);
			checkTypes(initial, step.results);
			settled = true;
			for (int i = 0; i < shapes.size(); i++) {
				Shape joined = Shapes.join(shapes.get(i), shapeOf(step.results.get(i)));
				settled &= Shapes.same(joined, shapes.set(i, joined));
			}
		}
		while (!settled);
		WhileOp loop = new WhileOp(tracer, tf, tracer.nest(tf, "condition", types, shapes, conditionBlock), step,
				attributes);
		for (int i = 0; i < shapes.size(); i++) {
			loop.ownInputs.add(tracer.localize(initial.get(i)));
			loop.slots.add(tracer.slot(types.get(i), shapes.get(i)));
		}
		loop.append(tf);
		return loop;
	}

	static void checkTypes(List<Output<?>> before, List<Output<?>> after) {
		if (!types(before).equals(types(after))) {
			throw SourceLines.mistake(
					"The values of the loop at {line} start as %s, but its body returns %s.".formatted(text(before),
							text(after)),
					"Return one operand of the same type for each value: cast the result, or start from a value of its type.");
		}
	}

	static Output<?> emptyList(Ops tf, DataType elementType) {
		return OpRequest.of(tf, "EmptyTensorList", tf.constant(-1), tf.constant(-1))
			.attr("element_dtype", elementType)
			.first();
	}

	/** Adds an output that counts the rounds. */
	public Output<?> countRounds() {
		return carry(tf -> tf.constant(0).asOutput(),
				(tf, count) -> OpRequest.of(tf, "AddV2", count, tf.constant(1)).first());
	}

	/** Adds an output that lists what a value inside the body was in each round. */
	public Output<?> collect(Output<?> value) {
		return this.collected.computeIfAbsent(value, key -> carry(tf -> emptyList(tf, value.dataType()),
				(tf, list) -> OpRequest.of(tf, "TensorListPushBack", list, value).first()));
	}

	/** Gives the loop one more value. */
	private Output<?> carry(Function<Ops, Output<?>> first, BiFunction<Ops, Output<?>, Output<?>> next) {
		Ops tf = this.tracer.ops().withSubScope("saved");
		List<RecordedOp> siblings = this.body.nodes;
		int count = siblings.size();
		Output<?> start = this.tracer.within(this.body, () -> first.apply(tf));
		// The new ops go before the loop, which reads them.
		Collections.rotate(siblings.subList(siblings.indexOf(this), siblings.size()), siblings.size() - count);
		Output<?> parameter = this.tracer.parameter(this.step, "saved", start.dataType(), Shape.scalar());
		this.ownInputs.add(start);
		this.step.parameters.add(parameter);
		this.condition.parameters.add(this.tracer.parameter(this.condition, "saved", start.dataType(), Shape.scalar()));
		this.tracer.addResult(this.step, tf, this.tracer.within(this.step, () -> next.apply(tf, parameter)));
		this.slots.add(this.tracer.slot(start.dataType(), Shape.scalar()));
		return output(numOutputs() - 1);
	}

	/**
	 * In a lowered loop whose shapes change, TensorFlow's optimiser can take the first
	 * round's sizes for those of all rounds.
	 */
	@Override
	boolean canBeLowered() {
		return this.slots.stream().noneMatch(slot -> slot.shape().hasUnknownDimension());
	}

	@Override
	Map<String, AttrValue> typeAttributes() {
		return Attrs.map("T", types(inputs()), "output_shapes",
				Stream.concat(outputs().stream(), this.captured.values().stream()).map(RecordedOp::shapeOf).toList());
	}

}
