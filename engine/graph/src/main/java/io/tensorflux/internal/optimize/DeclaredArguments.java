package io.tensorflux.internal.optimize;

import java.util.Arrays;
import java.util.List;
import java.util.Map;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.graph.GraphBody;

/** The arguments for which the rewrites hold. Nothing else checks them in a run. */
record DeclaredArguments(List<TensorSpec> specs) {

	/** Reads the first inputs of a graph. */
	static DeclaredArguments of(GraphBody body, int count) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		return new DeclaredArguments(body.inputs().subList(0, count).stream().map(name -> {
			NodeDef node = GraphBody.find(nodes, name);
			DType type = DType.find(node.getAttrOrThrow("dtype").getType()).orElse(null);
			return new TensorSpec(name, type, GraphBody.shape(node, 0));
		}).toList());
	}

	/** Tells whether the values are as declared, and none is empty. */
	boolean accept(List<Tensor> values) {
		for (int i = 0; i < values.size(); i++) {
			if (values.get(i).size() == 0 || !this.specs.get(i).accepts(values.get(i))) {
				return false;
			}
		}
		return true;
	}

	/** Tells the same of sets of values that will be joined along their first axis. */
	boolean acceptJoined(List<List<Tensor>> parts) {
		for (List<Tensor> part : parts) {
			if (!accept(part)) {
				return false;
			}
		}
		return parts.size() == 1 || this.specs.stream()
			.map(TensorSpec::shape)
			.allMatch(shape -> shape.isUnknown() || (shape.numDimensions() > 0 && shape.get(0) < 0));
	}

	boolean haveOpenLengths() {
		return this.specs.stream()
			.map(TensorSpec::shape)
			.anyMatch(shape -> !shape.isUnknown() && Arrays.stream(shape.asArray()).skip(1).anyMatch(size -> size < 0));
	}

}
