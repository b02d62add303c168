package io.tensorflux.tables.spi;

import java.util.Collection;
import java.util.List;
import java.util.Map;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.tables.internal.ColumnMatcher;

/**
 * A function's inputs and outputs as the columns of a table. An input takes the column
 * with its name, apart from case and punctuation, or else those with its name and a
 * number, such as {@code history_0} to {@code history_15}. The user may choose others:
 * one, a list, a pattern such as {@code pixel*}, or a range such as {@code jan..dec}.
 */
public interface TableSignature {

	/**
	 * Takes the columns that the user chose for some inputs, and throws if one is no
	 * input.
	 */
	static TableSignature of(InputSpecs inputs, List<TensorSpec> outputs, Map<String, List<String>> chosen) {
		return new ColumnMatcher(inputs, outputs, chosen);
	}

	/** Returns the user's choice of columns, with that for one more input. */
	static Map<String, List<String>> choose(Map<String, List<String>> chosen, String input, String... columns) {
		return ColumnMatcher.choose(chosen, input, columns);
	}

	InputSpecs inputs();

	List<TensorSpec> outputs();

	/**
	 * Finds the columns of every input.
	 * @throws InvalidInputException if a column is missing, or the choice is ambiguous
	 */
	ColumnBinding bind(List<String> names);

	/** Counts the inputs that have a column here, which tells a header from a title. */
	long countNamedInputs(List<String> names);

	/** Returns a column for each output. A name that is taken gains {@code _answer}. */
	List<AnswerColumn> answerColumns(Collection<String> taken);

}
