package io.tensorflux.binding.spi;

import java.util.List;

/** What a method takes and returns for one row, without any list or stream around it. */
public record RowTypes(List<Declaration> parameters, Declaration result) {

	/** A parameter or a result, with what its annotations say. */
	public record Declaration(String name, DeclaredType type, FieldMarks marks) {

		public Declaration withType(DeclaredType other) {
			return new Declaration(this.name, other, this.marks);
		}

	}

}
