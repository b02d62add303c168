package io.tensorflux.internal.trace;

import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.types.family.TType;

import io.tensorflux.OperandList;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.call.SourceLines;

/** A list of outputs, as the operands that users get. */
public class OutputList implements OperandList {

	private final List<Output<?>> values;

	private final List<String> names;

	public OutputList(List<Output<?>> values) {
		this(List.of(), values);
	}

	public OutputList(List<String> names, List<Output<?>> values) {
		this.names = names;
		this.values = List.copyOf(values);
	}

	@Override
	public <T extends TType> Operand<T> get(String name) {
		if (!this.names.contains(name)) {
			throw new UnknownNameException(
					"There is no operand '%s', asked for at %s.".formatted(name, SourceLines.current()), this.names);
		}
		return get(this.names.indexOf(name));
	}

	/** Returns the names of the operands, or none if they have only positions. */
	public final List<String> names() {
		return this.names;
	}

	public final List<Output<?>> values() {
		return this.values;
	}

	/** Takes operands from the user. */
	public static List<Output<?>> outputs(@Nullable List<? extends Operand<?>> operands) {
		if (operands == null || operands.stream().anyMatch(Objects::isNull)) {
			throw SourceLines.mistake("An operand at {line} is null.",
					"Give an operand for each value. For a branch that only has effects, use Control.when.");
		}
		return operands.stream().<Output<?>>map(Operand::asOutput).toList();
	}

	@Override
	public final <T extends TType> Operand<T> get(int index) {
		if (index < 0 || index >= this.values.size()) {
			throw SourceLines.mistake(
					"There is no operand %s at {line}: there are %s.".formatted(index, this.values.size()),
					"Count from 0.");
		}
		Output<?> value = this.values.get(index);
		return value.op().output(value.index());
	}

	@Override
	public final List<Operand<?>> toList() {
		return List.copyOf(this.values);
	}

}
