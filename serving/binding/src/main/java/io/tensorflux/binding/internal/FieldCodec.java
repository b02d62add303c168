package io.tensorflux.binding.internal;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.support.ErrorText;

/** Converts one field to one row of its tensor, or back. Its errors name the field. */
final class FieldCodec {

	final RowField field;

	final TensorSpec row;

	/**
	 * The value of each enum constant that it may hold, and that the model should know.
	 */
	final Map<Enum<?>, Tensor> constants = new LinkedHashMap<>();

	private final Missing missing;

	private final Conversion conversion;

	private final PlainCodec plain;

	/** Throws {@link MisfitException} if the field can never fit. */
	FieldCodec(RowField field, TensorSpec row, BindingOptions options, boolean input, boolean ragged) {
		this.field = field;
		this.row = row;
		this.missing = options.missing(field.marks());
		this.conversion = new Conversions(options, input, row.type(), field.marks()).of(field.valueType());
		this.plain = new PlainCodec(this.conversion.plain(), row, ragged);
		this.plain.misfit(input).ifPresent(reason -> {
			throw new MisfitException(reason);
		});
		DType type = Objects.requireNonNull(row.type());
		if (input && field.marks().missingIsNaN() && !type.isFloating()) {
			throw new MisfitException("only a float can be NaN; remove @TfMissingAsNaN");
		}
		this.conversion.constants().forEach((constant, value) -> {
			try {
				this.constants.put(constant, ElementBuffer.scalar(value, type));
			}
			catch (InvalidInputException unfit) {
				throw new MisfitException("for " + constant.name() + ", " + unfit.problem());
			}
		});
	}

	/**
	 * Returns what a null in the field stands for, if it has been declared to stand for
	 * anything.
	 */
	Optional<Tensor> encodeNull() {
		return (this.missing.fills(this.row.type()) && this.plain.isSingle())
				? Optional
					.of(this.plain.shaped(ElementBuffer.scalar(Double.NaN, Objects.requireNonNull(this.row.type()))))
				: Optional.empty();
	}

	InvalidInputException isNull() {
		return isNull(this.field.name(), this.plain.isSingle() ? this.missing : Missing.REFUSED, this.row);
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

	static InvalidInputException isNull(String field, Missing missing, TensorSpec input) {
		return missing.refusal(input.type(), "The field '" + field
				+ "' is null. Give it a value: its input has no default, and a tensor has no nulls.");
	}

}
