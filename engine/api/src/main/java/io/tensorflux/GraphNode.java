package io.tensorflux;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

/** One operation of a {@link FunctionGraph}. Immutable. */
public interface GraphNode {

	/** Returns its full name. */
	String name();

	/**
	 * Returns the kind of op, such as {@code MatMul}. A function's arguments are
	 * {@code Placeholder}s.
	 */
	String type();

	/** Returns the device that it asks for, or an empty string. */
	String device();

	/** Returns the operation whose nested function it is in, if any. */
	Optional<GraphNode> caller();

	/** Returns the tensors that it reads. */
	List<Output> inputs();

	/** Returns the tensors that it makes. */
	List<Output> outputs();

	/** Returns the operations that must finish before it starts. */
	List<GraphNode> controlInputs();

	/** Tells whether TensorFlow counts this kind of op as having or touching state. */
	boolean isStateful();

	/** Returns its attributes by name, defaults included. */
	Map<String, Attribute> attributes();

	/** Returns its definition, with names as they are inside its own function. */
	NodeDef nodeDef();

	/** A tensor that an operation makes. */
	interface Output {

		/** Returns its full name, {@code operation:index}. */
		String name();

		/** Returns the operation that makes it. */
		GraphNode operation();

		/** Returns its type, which may be one that a {@link Tensor} cannot hold. */
		DataType dataType();

		/** Returns as much of its shape as the graph records. */
		Shape shape();

		/** Returns the operations that read it. */
		List<GraphNode> consumers();

	}

	/**
	 * An attribute. Its values are {@code Long}, {@code Float}, {@code Boolean},
	 * {@code String} (for a function, its name), {@link DataType}, {@link Shape} or
	 * {@link Tensor}.
	 */
	interface Attribute {

		/**
		 * Returns TensorFlow's name for its type, such as {@code int} or
		 * {@code list(shape)}.
		 */
		String type();

		/** Tells whether it is a list. */
		boolean isList();

		/** Returns the length of the list, or 1. */
		int size();

		/**
		 * Returns the op's definition of it, with its default and allowed values.
		 * Attributes that start with an underscore have none.
		 */
		Optional<OpDef.AttrDef> definition();

		/** Returns the value of one that is no list. */
		<V> V as(Class<V> type);

		/** Returns the values of a list. */
		<V> List<V> asList(Class<V> type);

		/** Returns it as TensorFlow stores it. */
		AttrValue proto();

	}

}
