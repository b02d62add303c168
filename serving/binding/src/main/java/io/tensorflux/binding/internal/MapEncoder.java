package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.FieldMarks;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Vocabulary;

/** Turns a map into one row. No class declares its content, so each call checks it. */
record MapEncoder(InputSpecs rows, BindingOptions options, GraphFunction function, Map<ValueKind, FieldCodec> codecs) {

	MapEncoder(InputSpecs rows, BindingOptions options, GraphFunction function) {
		this(rows, options, function, new ConcurrentHashMap<>());
	}

	Tensors encode(Object map) {
		Map<String, Tensor> row = new TreeMap<>();
		List<String> unknown = new ArrayList<>();
		((Map<?, ?>) map).forEach((key, given) -> {
			TensorSpec spec = NameMatcher.find(String.valueOf(key), this.rows.specs(), TensorSpec::name).orElse(null);
			Object value = RowField.present(given);
			if (value == null && spec != null && this.options.missing(FieldMarks.NONE).fills(spec.type())
					&& (spec.shape().isUnknown() || spec.shape().size() == 1)) {
				value = Double.NaN;
			}
			if (spec == null) {
				unknown.add(String.valueOf(key));
			}
			else if (value != null && row.put(spec.name(), encode(spec, value)) != null) {
				throw new InvalidInputException("Two keys of the row name the input '" + spec.name() + "'.",
						"Keep one.");
			}
		});
		for (String key : unknown) {
			if (!this.options.ignoreUnknownFields() || this.rows.specs()
				.stream()
				.anyMatch(spec -> !row.containsKey(spec.name()) && NameMatcher.looksMisspelt(key, spec.name()))) {
				throw new InvalidInputException("The key '" + ErrorText.shorten(key) + "' is no input.",
						"The inputs are " + this.rows.specs() + ".");
			}
		}
		this.rows.required().stream().filter(spec -> !row.containsKey(spec.name())).findFirst().ifPresent(spec -> {
			throw FieldCodec.isNull(spec.name(), this.options.missing(FieldMarks.NONE), spec);
		});
		return Tensors.of(row);
	}

	/** Encodes a value, and checks the enum constants in it against the vocabulary. */
	private Tensor encode(TensorSpec spec, Object value) {
		FieldCodec codec = this.codecs.computeIfAbsent(kindOf(value, spec, 0), kind -> newCodec(spec, kind));
		Tensor tensor = codec.encode(value);
		Vocabulary vocabulary = (!codec.constants.isEmpty() && this.function instanceof ManagedFunction managed)
				? managed.vocabularies().get(spec.name()) : null;
		if (vocabulary != null && vocabulary.countUnknown(tensor) > 0) {
			codec.constants.forEach((constant, sent) -> {
				if (holds(tensor, sent) && vocabulary.countUnknown(sent) > 0) {
					throw new InvalidInputException(EnumConstants.miss(constant, sent, spec.name(), vocabulary),
							EnumConstants.FIX);
				}
			});
		}
		return tensor;
	}

	private static boolean holds(Tensor values, Tensor scalar) {
		return (values.rank() == 0) ? values.equals(scalar)
				: IntStream.range(0, values.dim(0)).anyMatch(row -> holds(values.row(row), scalar));
	}

	private FieldCodec newCodec(TensorSpec spec, ValueKind kind) {
		DeclaredType type = DeclaredType.of(kind.element()).inLists(kind.lists());
		try {
			return new FieldCodec(new RowField(spec.name(), type, FieldMarks.NONE, row -> row), spec, this.options,
					true, this.rows.ragged().contains(spec.name()));
		}
		catch (MisfitException misfit) {
			String problem = "It is a %s, and a row has %s: %s.".formatted(type, spec, misfit.getMessage());
			throw FieldCodec.named(spec.name(),
					new InvalidInputException(problem, "Mend that, or give a value of the input's own type."));
		}
	}

	/** Parsed JSON mixes integers and doubles in a list, so all numbers are one kind. */
	private static ValueKind kindOf(@Nullable Object value, TensorSpec spec, int lists) {
		if (value instanceof Collection<?> elements) {
			return kindOf(elements.stream().filter(Objects::nonNull).findFirst().orElse(null), spec, lists + 1);
		}
		if (value == null) {
			return new ValueKind(spec.name(), lists, (spec.type() == DType.STRING) ? String.class
					: ((spec.type() == DType.BOOL) ? Boolean.class : Number.class));
		}
		return new ValueKind(spec.name(), lists,
				(value instanceof Number && spec.type() != DType.STRING) ? Number.class : value.getClass());
	}

	/** The key of a codec, which is much cheaper to make in each call than a type. */
	record ValueKind(String input, int lists, Class<?> element) {
	}

}
