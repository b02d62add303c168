package io.tensorflux.internal.state;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.types.family.TNumber;
import org.tensorflow.types.family.TType;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.EagerScope;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Tracer;
import io.tensorflux.spi.CallControl;

/** A resource variable of the eager context. */
public record DefaultVariable<T extends TType>(VariableStore owner, TensorSpec spec, Supplier<EagerHandle> firstValue,
		boolean isTrainable) implements TfVariable<T>, TraceResource {

	public static DefaultVariable<?> of(TfVariable<?> variable) {
		if (variable instanceof DefaultVariable<?> ours) {
			return ours;
		}
		throw new InvalidInputException("The variable '" + variable.name() + "' was not made by a TfContext.",
				"Create it with TfContext.variable.");
	}

	@Override
	public String name() {
		return this.spec.name();
	}

	@Override
	public DType type() {
		return Objects.requireNonNull(this.spec.type());
	}

	@Override
	public Shape shape() {
		return this.spec.shape();
	}

	@Override
	public Tensor value() {
		Tracer.refuseWhileTracing("The " + this + " is read with value()", "Use read(tf).");
		return runtime().use(() -> EagerHandle.readAndClose(contents()).get(0));
	}

	@Override
	public void assign(Tensor value) {
		Tracer.refuseWhileTracing("The " + this + " is given a Tensor", "Use assign(tf, operand).");
		if (!this.spec.accepts(value)) {
			throw new InvalidInputException("The variable %s cannot take %s.".formatted(this.spec,
					Shapes.text(value.type().dataType(), value.shape())), "Its type and shape are fixed.");
		}
		EagerScope.run(runtime(), "", CallControl.NONE,
				scope -> assign(scope.ops(), Recorder.constant(scope.ops(), value)));
	}

	@Override
	public Operand<T> read(Ops tf) {
		return start(tf, "ReadVariableOp").attr("dtype", type().dataType()).first();
	}

	@Override
	public Operand<T> gather(Ops tf, Operand<? extends TNumber> indices) {
		return start(tf, "ResourceGather").inputs(indices).attr("dtype", type().dataType()).first();
	}

	@Override
	public Op assign(Ops tf, Operand<T> value) {
		return update(tf, start(tf, "AssignVariableOp").inputs(checked(value)).attr("validate_shape", true));
	}

	@Override
	public Op assignAdd(Ops tf, Operand<T> value) {
		return update(tf, start(tf, "AssignAddVariableOp").inputs(checked(value)));
	}

	@Override
	public Op assignSub(Ops tf, Operand<T> value) {
		return update(tf, start(tf, "AssignSubVariableOp").inputs(checked(value)));
	}

	/** Starts an op whose first input is this variable. */
	public OpRequest start(Ops tf, String op) {
		return OpRequest.of(tf, op, Recorder.of(tf).resource(this));
	}

	public Op update(Ops tf, OpRequest request) {
		RecordedOp node = Recorder.of(tf).guarded(this.owner.consistency, false, request::build);
		return () -> node;
	}

	/** Returns the operand, having checked that it could be this variable's value. */
	public Operand<?> checked(Operand<?> value) {
		Output<?> output = value.asOutput();
		if (output.dataType() != type().dataType() || !shape().isCompatibleWith(RecordedOp.shapeOf(output))) {
			throw SourceLines.mistake(
					"The variable %s is updated with %s at {line}.".formatted(this.spec, RecordedOp.describe(output)),
					"Use a value of its type and shape.");
		}
		return value;
	}

	@Override
	public NodeDef definition() {
		return GraphBody.node(name(), "VarHandleOp", Attrs.map("dtype", type().dataType(), "shape", shape()),
				List.of());
	}

	@Override
	public EagerHandle handle() {
		return this.owner.handle(this);
	}

	@Override
	public NativeRuntime runtime() {
		return this.owner.runtime;
	}

	@Override
	public Optional<Executor> betweenCalls() {
		return Optional.of(owner()::betweenCalls);
	}

	@Override
	public List<EagerHandle> contents() {
		return EagerCall.once(runtime(), "ReadVariableOp", "", Attrs.map("dtype", type().dataType()), List.of(handle()),
				1);
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return this == other || (other instanceof DefaultVariable<?> that && this.owner == that.owner
				&& this.spec.equals(that.spec));
	}

	@Override
	public int hashCode() {
		return this.spec.hashCode();
	}

	@Override
	public String toString() {
		return "variable '" + name() + "'";
	}

}
