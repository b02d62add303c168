package io.tensorflux.serving.spi.binding;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.spi.ErrorText;

/** Converts one field to one row of its tensor, or back. Its errors name the field. */
final class FieldCodec {

	final Property field;

	final TensorSpec row;

	private final Conversion conversion;

	private final PlainCodec plain;

	/** Throws {@link MisfitException} if the field can never fit. */
	FieldCodec(Property field, TensorSpec row, BindingOptions options, boolean input, boolean ragged) {
		this.field = field;
		this.row = row;
		this.conversion = new Conversions(options, input, row.type(), field.marks().unit()).of(field.valueType());
		this.plain = new PlainCodec(this.conversion.plain(), row, ragged);
		this.plain.misfit(input).ifPresent(reason -> {
			throw new MisfitException(reason);
		});
	}

	Tensor encode(Object value) {
		try {
			return this.plain.encode(this.conversion.change().apply(value));
		}
		catch (RuntimeException wrong) {
			throw named(this.field.name(), wrong);
		}
	}

	Object decode(Tensors outputs) {
		Tensor tensor = outputs.get(this.row.name());
		try {
			return this.field.wrap(this.conversion.change().apply(this.plain.decode(tensor)));
		}
		catch (RuntimeException wrong) {
			throw named(this.field.name(), wrong);
		}
	}

	static InvalidInputException named(String field, RuntimeException wrong) {
		String start = "The field '" + ErrorText.shorten(field) + "' does not fit. ";
		return (wrong instanceof TfException known) ? new InvalidInputException(start + known.problem(), known.fix())
				: new InvalidInputException(start + "It cannot be converted: " + wrong + ".",
						"Check its value and its type.");
	}

	static InvalidInputException missing(String field) {
		return new InvalidInputException("The field '" + field + "' is null.",
				"Give it a value: its input has no default, and a tensor has no nulls.");
	}

}
