package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.ExecutionPolicy;
import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.OpCatalog;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpArguments;
import io.tensorflux.internal.trace.ModelWeight;
import io.tensorflux.internal.trace.RewriteBudget;

/**
 * Makes the constants of one rewritten graph from a model's weights, within each model's
 * {@link RewriteBudget}. Close it once a session holds the results.
 */
final class Weights implements AutoCloseable {

	/**
	 * A graph is copied several times inside TensorFlow, so it holds only values as small
	 * as this.
	 */
	private static final long LITERAL_BYTES = 16 << 10;

	/**
	 * Vectors may be longer, since they are biases and scales that the passes compute
	 * with.
	 */
	static final long LITERAL_VECTOR_SIZE = 16 << 10;

	private final NativeRuntime runtime;

	private final List<Handle> made = new ArrayList<>();

	private final Map<RewriteBudget, Long> spent = new HashMap<>();

	Weights(NativeRuntime runtime) {
		this.runtime = runtime;
	}

	static Constant of(ModelWeight weight) {
		Constant stored = new Constant.Stored(weight);
		boolean small = DType.find(weight.type()).filter(type -> type != DType.STRING).isPresent()
				&& (bytes(stored) < LITERAL_BYTES
						|| (stored.shape().numDimensions() == 1 && stored.shape().size() <= LITERAL_VECTOR_SIZE));
		return small ? new Constant.Literal(weight.handle().read()) : stored;
	}

	static long bytes(Constant constant) {
		return constant.shape().size() * DType.find(constant.type()).map(DType::byteSize).orElse(0);
	}

	/** Asks for the memory of one more copy of a constant. A small one always gets it. */
	boolean mayCopy(Constant constant) {
		if (!(constant instanceof Constant.Stored stored)) {
			return true;
		}
		boolean granted = stored.weight().budget().tryTake(bytes(stored));
		this.spent.merge(stored.weight().budget(), granted ? bytes(stored) : 0, Long::sum);
		return granted;
	}

	/** Gives the memory back, once the rewritten graph is freed. */
	void refund() {
		this.spent.forEach(RewriteBudget::giveBack);
	}

	/** The result shares the source's memory. */
	Constant reshaped(Constant source, long... dims) {
		return derive(source, value -> run("Reshape", Attrs.map("T", source.type(), "Tshape", DataType.DT_INT64), value,
				Tensor.of(dims)));
	}

	/** Multiplies floats along their last axes. */
	Constant scaled(Constant source, Tensor scale) {
		return derive(source, value -> run("Mul", Attrs.map("T", DataType.DT_FLOAT), value, scale));
	}

	/** Returns the Euclidean norm of a weight of floats. */
	double norm(Constant.Stored floats) {
		try (Handle halfOfSquares = EagerCall
			.once(this.runtime, "L2Loss", Attrs.map("T", floats.type()), List.of(floats.weight().handle()), 1)
			.get(0)) {
			return Math.sqrt(2 * halfOfSquares.read().toDouble());
		}
	}

	/** Runs an op with one output on those values. */
	Tensor evaluate(NodeDef node, List<Tensor> inputs) {
		Map<String, AttrValue> attributes = OpArguments
			.withDefaults(Objects.requireNonNull(OpCatalog.find(node.getOp())), node.getAttrMap());
		attributes.keySet().removeIf(name -> name.startsWith("_"));
		return new EagerCall(this.runtime, node.getOp(), "", attributes, 1, ExecutionPolicy.GraphKind.STRAIGHT)
			.call(inputs, List.of(), this.runtime.deadline())
			.get(0);
	}

	@Override
	public void close() {
		this.made.forEach(Handle::close);
	}

	private Constant derive(Constant source, UnaryOperator<Handle> change) {
		if (source instanceof Constant.Stored stored) {
			ModelWeight weight = stored.weight();
			Handle result = change.apply(weight.handle());
			this.made.add(result);
			return new Constant.Stored(new ModelWeight(weight.model(),
					GraphBody.placeholder(weight.definition().getName(), source.type(), result.shape()), result,
					Optional.empty(), weight.budget()));
		}
		try (Handle value = Handle.of(this.runtime, ((Constant.Literal) source).value());
				Handle result = change.apply(value)) {
			return new Constant.Literal(result.read());
		}
	}

	private Handle run(String op, Map<String, AttrValue> attributes, Handle first, Tensor second) {
		try (Handle other = Handle.of(this.runtime, second)) {
			return EagerCall.once(this.runtime, op, attributes, List.of(first, other), 1).get(0);
		}
	}

}
