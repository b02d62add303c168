package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.KernelDef;
import org.tensorflow.proto.OpDef;

/**
 * What TensorFlow knows about its ops. A graph is written in those ops whichever back end
 * runs it, so the passes need this, but not the library that it comes from.
 */
public interface OpRegistry {

	/** Returns an op's definition, or null if the name is a function's or unknown. */
	@Nullable OpDef find(String type);

	/** Returns the kernels that this process has for an op, on any kind of device. */
	List<KernelDef> kernels(String type);

	ShapeChecker newShapeChecker();

	/** A graph that is never run, and only checks its ops. It is for one thread. */
	interface ShapeChecker extends AutoCloseable {

		/**
		 * Adds an op, with one list of inputs for each argument of its definition, and
		 * returns the shapes of its outputs. It throws if the inputs do not fit the op.
		 */
		List<Shape> add(String name, OpDef definition, List<List<Port>> inputs, Map<String, AttrValue> attributes);

		@Override
		void close();

	}

}
