package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.spi.Lease;

/**
 * Makes the constants of one rewritten graph from a model's weights, within each model's
 * {@link RewriteBudget}. Close it once a compiled graph holds the results.
 */
final class WeightCopies implements AutoCloseable {

	private final SavedGraph saved;

	private final List<Lease<StoredWeight>> made = new ArrayList<>();

	private final Map<RewriteBudget.Allowance, Long> spent = new HashMap<>();

	WeightCopies(SavedGraph saved) {
		this.saved = saved;
	}

	/** Asks for the memory of one more copy of a constant. A literal always gets it. */
	boolean mayCopy(FrozenValue constant) {
		return constant.stored() == null || take(constant.stored().budget().someCopies, constant.bytes());
	}

	/** Asks the same for a back end that copies every weight. */
	boolean mayHandOver(FrozenValue constant) {
		return constant.stored() == null || take(constant.stored().budget().wholeCopies, constant.bytes());
	}

	private boolean take(RewriteBudget.Allowance allowance, long bytes) {
		boolean granted = allowance.tryTake(bytes);
		this.spent.merge(allowance, granted ? bytes : 0, Long::sum);
		return granted;
	}

	/** Gives the memory back, once the rewritten graph is freed. */
	void refund() {
		this.spent.forEach(RewriteBudget.Allowance::giveBack);
	}

	/** Reshapes a constant. A stored weight shares its memory with the result. */
	FrozenValue reshaped(FrozenValue source, long... dims) {
		return derive(source, "Reshape", Attrs.map("T", source.type(), "Tshape", DataType.DT_INT64), Tensor.of(dims));
	}

	/** Multiplies floats along their last axes. */
	FrozenValue scaled(FrozenValue source, Tensor scale) {
		return derive(source, "Mul", Attrs.map("T", DataType.DT_FLOAT), scale);
	}

	/** Runs an op with one output on those values. */
	Tensor evaluate(NodeDef node, List<Tensor> inputs) {
		return this.saved.evaluate(node.getOp(), OpCatalog.declaredAttributes(OpCatalog.definition(node.getOp()), node),
				inputs);
	}

	@Override
	public void close() {
		this.made.forEach(Lease::close);
		this.made.clear();
	}

	private FrozenValue derive(FrozenValue source, String op, Map<String, AttrValue> attributes, Tensor second) {
		if (source.stored() == null) {
			return FrozenValue
				.of(this.saved.evaluate(op, attributes, List.of(Objects.requireNonNull(source.literal()), second)));
		}
		Lease<StoredWeight> result = source.stored().apply(op, attributes, List.of(second));
		this.made.add(result);
		return FrozenValue.inPlace(result.get());
	}

}
