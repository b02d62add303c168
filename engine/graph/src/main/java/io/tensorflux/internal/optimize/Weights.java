package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.spi.Lease;

/**
 * Makes the constants of one rewritten graph from a model's weights, within each model's
 * {@link RewriteBudget}. Close it once a compiled graph holds the results.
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

	private final SavedGraph saved;

	private final List<Lease<StoredWeight>> made = new ArrayList<>();

	private final Map<RewriteBudget, Long> spent = new HashMap<>();

	Weights(SavedGraph saved) {
		this.saved = saved;
	}

	static Constant of(StoredWeight weight) {
		Constant stored = new Constant.Stored(weight);
		boolean small = DType.find(weight.type()).filter(type -> type != DType.STRING).isPresent()
				&& (bytes(stored) < LITERAL_BYTES
						|| (stored.shape().numDimensions() == 1 && stored.shape().size() <= LITERAL_VECTOR_SIZE));
		return small ? new Constant.Literal(weight.read()) : stored;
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
		return derive(source, "Reshape", Attrs.map("T", source.type(), "Tshape", DataType.DT_INT64), Tensor.of(dims));
	}

	/** Multiplies floats along their last axes. */
	Constant scaled(Constant source, Tensor scale) {
		return derive(source, "Mul", Attrs.map("T", DataType.DT_FLOAT), scale);
	}

	/** Returns the Euclidean norm of a weight of floats. */
	double norm(Constant.Stored floats) {
		return floats.weight()
			.apply("L2Loss", Attrs.map("T", floats.type()), List.of())
			.use(halfOfSquares -> Math.sqrt(2 * halfOfSquares.read().toDouble()));
	}

	/** Runs an op with one output on those values. */
	Tensor evaluate(NodeDef node, List<Tensor> inputs) {
		return this.saved.evaluate(node.getOp(), OpCatalog.declaredAttributes(OpCatalog.definition(node.getOp()), node),
				inputs);
	}

	@Override
	public void close() {
		this.made.forEach(Lease::close);
	}

	private Constant derive(Constant source, String op, Map<String, AttrValue> attributes, Tensor second) {
		if (source instanceof Constant.Stored stored) {
			Lease<StoredWeight> result = stored.weight().apply(op, attributes, List.of(second));
			this.made.add(result);
			return new Constant.Stored(result.get());
		}
		return new Constant.Literal(
				this.saved.evaluate(op, attributes, List.of(((Constant.Literal) source).value(), second)));
	}

}
