package io.tensorflux.internal.trace;

import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.types.family.TType;

import io.tensorflux.OperandList;
import io.tensorflux.TraceException;

/** Shows outputs to the user as operands. */
public class OutputList implements OperandList {

	private final List<Output<?>> values;

	public OutputList(List<Output<?>> values) {
		this.values = List.copyOf(values);
	}

	/** Takes operands from the user. */
	public static List<Output<?>> outputs(@Nullable List<? extends Operand<?>> operands) {
		if (operands == null || operands.stream().anyMatch(Objects::isNull)) {
			throw new TraceException("An operand at " + SourceLines.current() + " is null.",
					"Give an operand for each value. For a branch that only has effects, use Control.when.");
		}
		return operands.stream().<Output<?>>map(Operand::asOutput).toList();
	}

	@Override
	public final <T extends TType> Operand<T> get(int index) {
		if (index < 0 || index >= this.values.size()) {
			throw new TraceException("There is no operand %s at %s: there are %s.".formatted(index,
					SourceLines.current(), this.values.size()), "Count from 0.");
		}
		Output<?> value = this.values.get(index);
		return value.op().output(value.index());
	}

	@Override
	public final List<Operand<?>> toList() {
		return List.copyOf(this.values);
	}

}
