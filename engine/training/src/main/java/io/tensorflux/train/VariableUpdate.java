package io.tensorflux.train;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;

import io.tensorflux.Tensor;
import io.tensorflux.internal.autodiff.SparseRows;
import io.tensorflux.internal.state.DefaultVariable;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.Recorder;

/**
 * One step for one variable, or for some of its rows.
 *
 * @param gradient for the whole variable, or for those rows
 * @param rows the distinct numbers of the rows, or null for all
 * @param rate the learning rate, in the variable's type
 */
record VariableUpdate(Ops tf, DefaultVariable<?> variable, Operand<?> gradient, @Nullable Operand<?> rows,
		Operand<?> rate) {

	static VariableUpdate of(Ops tf, DefaultVariable<?> variable, Operand<?> gradient, Operand<TFloat64> rate,
			boolean sparse) {
		variable.checked(gradient);
		Operand<?> typedRate = OpRequest.of(tf, "Cast", rate).attr("DstT", variable.type().dataType()).first();
		SparseRows rows = sparse ? SparseRows.of(gradient).map(found -> found.distinct(tf)).orElse(null) : null;
		return (rows != null) ? new VariableUpdate(tf, variable, rows.values(), rows.indices(), typedRate)
				: new VariableUpdate(tf, variable, gradient, null, typedRate);
	}

	VariableUpdate with(Operand<?> changedGradient) {
		return new VariableUpdate(this.tf, this.variable, changedGradient, this.rows, this.rate);
	}

	/** A limit of zero means none. */
	VariableUpdate clipped(double limit) {
		return (limit > 0) ? with(op("ClipByValue", this.gradient, number(-limit), number(limit))) : this;
	}

	/**
	 * Reads the part of the variable, or of its optimiser's state, that the step is for.
	 */
	Operand<?> read(DefaultVariable<?> state) {
		return (this.rows == null) ? state.read(this.tf)
				: state.start(this.tf, "ResourceGather")
					.inputs(this.rows)
					.attr("dtype", state.type().dataType())
					.first();
	}

	/** Subtracts from that part, atomically. */
	void subtract(DefaultVariable<?> state, Operand<?> amount) {
		state.update(this.tf, (this.rows == null) ? state.start(this.tf, "AssignSubVariableOp").inputs(amount)
				: state.start(this.tf, "ResourceScatterSub").inputs(this.rows, amount));
	}

	/** Runs a kernel that updates the variable together with its state. */
	void applyKernel(String type, Operand<?>... inputs) {
		this.variable.update(this.tf, this.variable.start(this.tf, type).inputs(inputs).attr("use_locking", true));
	}

	Operand<?> op(String type, Operand<?>... inputs) {
		return OpRequest.of(this.tf, type, inputs).first();
	}

	Operand<?> number(double value) {
		return Recorder.constant(this.tf, Tensor.scalar(value).cast(this.variable.type()));
	}

	Operand<?> cast(Operand<?> value) {
		return OpRequest.of(this.tf, "Cast", value).attr("DstT", this.variable.type().dataType()).first();
	}

}
