package io.tensorflux.binding.spi;

import java.util.List;

/**
 * What a method takes and returns for one row, without any list or stream around it.
 *
 * @param item the index of the one parameter that differs between rows which share the
 * others, or -1 if they share none
 */
public record RowTypes(List<Declaration> parameters, Declaration result, int item) {

	public RowTypes(List<Declaration> parameters, Declaration result) {
		this(parameters, result, -1);
	}

	/** A parameter or a result, with what its annotations say. */
	public record Declaration(String name, DeclaredType type, FieldMarks marks) {

		public Declaration withType(DeclaredType other) {
			return new Declaration(this.name, other, this.marks);
		}

	}

}
