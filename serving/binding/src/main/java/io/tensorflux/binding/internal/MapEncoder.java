package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.FieldMarks;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Vocabulary;
import io.tensorflux.support.ErrorText;

/**
 * Turns a map into one row. Its keys and the types of its values are checked in each
 * call, since no class declares them.
 */
final class MapEncoder {

	private final InputSpecs rows;

	private final BindingOptions options;

	private final Missing missing;

	private final Supplier<Map<String, Vocabulary>> vocabularies;

	private final Map<ValueKind, FieldCodec> codecs = new ConcurrentHashMap<>();

	MapEncoder(InputSpecs rows, BindingOptions options, Supplier<Map<String, Vocabulary>> vocabularies) {
		this.vocabularies = vocabularies;
		this.missing = options.missing(FieldMarks.NONE);
		this.rows = rows;
		this.options = options;
	}

	Tensors encode(Object map) {
		Map<String, Tensor> row = new TreeMap<>();
		List<String> unknown = new ArrayList<>();
		((Map<?, ?>) map).forEach((key, given) -> {
			TensorSpec spec = NameMatcher.find(String.valueOf(key), this.rows.specs(), TensorSpec::name).orElse(null);
			Object value = RowField.present(given);
			if (value == null && spec != null && this.missing.fills(spec.type())
					&& (spec.shape().isUnknown() || spec.shape().size() == 1)) {
				value = Double.NaN;
			}
			if (spec == null) {
				unknown.add(String.valueOf(key));
			}
			else if (value != null && row.put(spec.name(), encode(codec(spec, value), value)) != null) {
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
			throw FieldCodec.isNull(spec.name(), this.missing, spec);
		});
		return Tensors.of(row);
	}

	/** Encodes a value, and checks the enum constants in it against the vocabulary. */
	private Tensor encode(FieldCodec codec, Object value) {
		Tensor tensor = codec.encode(value);
		Vocabulary vocabulary = codec.constants.isEmpty() ? null : this.vocabularies.get().get(codec.row.name());
		if (vocabulary != null && vocabulary.countUnknown(tensor) > 0) {
			codec.constants.forEach((constant, sent) -> {
				if (holds(tensor, sent) && vocabulary.countUnknown(sent) > 0) {
					throw new InvalidInputException(VocabularyCheck.miss(constant, sent, codec.row.name(), vocabulary),
							VocabularyCheck.FIX);
				}
			});
		}
		return tensor;
	}

	private static boolean holds(Tensor values, Tensor scalar) {
		return (values.rank() == 0) ? values.equals(scalar)
				: IntStream.range(0, values.dim(0)).anyMatch(row -> holds(values.row(row), scalar));
	}

	private FieldCodec codec(TensorSpec spec, Object value) {
		return this.codecs.computeIfAbsent(kindOf(value, spec, 0), kind -> newCodec(spec, kind.type()));
	}

	private FieldCodec newCodec(TensorSpec spec, DeclaredType type) {
		try {
			return new FieldCodec(new RowField(spec.name(), type, FieldMarks.NONE, row -> row), spec, this.options,
					true, this.rows.ragged().contains(spec.name()));
		}
		catch (MisfitException misfit) {
			throw FieldCodec.named(spec.name(),
					new InvalidInputException(
							"It is a %s, and a row has %s: %s.".formatted(type, spec, misfit.getMessage()),
							"Mend that, or give a value of the input's own type."));
		}
	}

	/**
	 * Parsed JSON mixes integers and doubles in one list, so all numbers count as one
	 * type.
	 */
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
	private record ValueKind(String input, int lists, Class<?> element) {

		DeclaredType type() {
			return Stream.iterate(DeclaredType.of(this.element), DeclaredType::inList)
				.skip(this.lists)
				.findFirst()
				.orElseThrow();
		}

	}

}
