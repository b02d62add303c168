package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

import com.google.protobuf.ByteString;
import org.tensorflow.ConcreteFunction;
import org.tensorflow.Operand;
import org.tensorflow.Operation;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.Scope;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.family.TType;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

/** Describes an op, which {@link #build()} hands to the recorder. */
public final class OpRequest implements OperationBuilder {

	final List<List<Output<?>>> arguments = new ArrayList<>();

	final Map<String, AttrValue> attributes = new TreeMap<>();

	final List<RecordedOp> controls = new ArrayList<>();

	final String type;

	final String name;

	String device = "";

	private final Scope scope;

	OpRequest(String type, String name, Scope scope) {
		this.type = type;
		this.name = name;
		this.scope = scope;
	}

	/** Starts an op with one input for each of its first arguments. */
	public static OpRequest of(Ops tf, String type, Operand<?>... inputs) {
		return named(tf, type, tf.scope().makeOpName(type)).inputs(inputs);
	}

	/** Starts an op of that full name. */
	public static OpRequest named(Ops tf, String type, String name) {
		return Recorder.of(tf).opBuilder(type, name, tf.scope());
	}

	/** Starts one of the ops that stand in for this one, in its place and order. */
	OpRequest part(String partType, Operand<?>... inputs) {
		OpRequest part = new OpRequest(partType, this.name + "/" + partType, this.scope);
		part.device = this.device;
		part.controls.addAll(this.controls);
		return part.inputs(inputs);
	}

	/** Starts the op that gives the result of those parts under this op's name. */
	OpRequest result(Output<?> value) {
		return new OpRequest("Identity", this.name, this.scope).addInput(value).setDevice(this.device);
	}

	public OpRequest inputs(Operand<?>... inputs) {
		Arrays.stream(inputs).forEach(input -> addInput(input.asOutput()));
		return this;
	}

	/** Adds an argument that is a list. */
	public OpRequest list(List<? extends Operand<?>> inputs) {
		this.arguments.add(inputs.stream().<Output<?>>map(Operand::asOutput).toList());
		return this;
	}

	/** Takes what {@link Attrs#of} does. */
	public OpRequest attr(String key, Object value) {
		this.attributes.put(key, Attrs.of(value));
		return this;
	}

	public OpRequest attrs(Map<String, AttrValue> values) {
		this.attributes.putAll(values);
		return this;
	}

	/** Builds the op and returns its first output. */
	public <T extends TType> Output<T> first() {
		return build().output(0);
	}

	@Override
	public RecordedOp build() {
		this.scope.apply(this);
		return ((Recorder) this.scope.env()).record(this);
	}

	@Override
	public OpRequest addInput(Output<?> input) {
		return list(List.of(input));
	}

	@Override
	public OpRequest addInputList(Output<?>[] inputs) {
		return list(List.of(inputs));
	}

	@Override
	public OpRequest addControlInput(Operation control) {
		this.controls.add(RecordedOp.of(control));
		return this;
	}

	@Override
	public OpRequest setDevice(String device) {
		this.device = device;
		return this;
	}

	@Override
	public OpRequest setAttr(String key, byte[] value) {
		return attr(key, ByteString.copyFrom(value));
	}

	@Override
	public OpRequest setAttr(String key, long[] value) {
		return attr(key, Arrays.stream(value).boxed().toList());
	}

	@Override
	public OpRequest setAttr(String key, float[] value) {
		return attr(key, IntStream.range(0, value.length).mapToObj(i -> value[i]).toList());
	}

	@Override
	public OpRequest setAttr(String key, boolean[] value) {
		return attr(key, IntStream.range(0, value.length).mapToObj(i -> value[i]).toList());
	}

	@Override
	public OpRequest setAttr(String key, org.tensorflow.Tensor value) {
		return attr(key, Tensor.of((NdArray<?>) value));
	}

	@Override
	public OpRequest setAttr(String key, org.tensorflow.Tensor[] value) {
		return attr(key, Arrays.stream(value).map(tensor -> Tensor.of((NdArray<?>) tensor)).toList());
	}

	@Override
	public OpRequest setAttr(String key, ConcreteFunction value) {
		throw Recorder.concreteFunction();
	}

	@Override
	public OpRequest setAttr(String key, ConcreteFunction[] value) {
		throw Recorder.concreteFunction();
	}

	@Override
	public OpRequest setAttr(String key, String value) {
		return attr(key, value);
	}

	@Override
	public OpRequest setAttr(String key, String[] value) {
		return attr(key, List.of(value));
	}

	@Override
	public OpRequest setAttr(String key, long value) {
		return attr(key, value);
	}

	@Override
	public OpRequest setAttr(String key, float value) {
		return attr(key, value);
	}

	@Override
	public OpRequest setAttr(String key, boolean value) {
		return attr(key, value);
	}

	@Override
	public OpRequest setAttr(String key, DataType value) {
		return attr(key, value);
	}

	@Override
	public OpRequest setAttr(String key, DataType[] value) {
		return attr(key, List.of(value));
	}

	@Override
	public OpRequest setAttr(String key, Shape value) {
		return attr(key, value);
	}

	@Override
	public OpRequest setAttr(String key, Shape[] value) {
		return attr(key, List.of(value));
	}

	@Override
	public OpRequest setAttr(String key, AttrValue value) {
		return attr(key, value);
	}

}
