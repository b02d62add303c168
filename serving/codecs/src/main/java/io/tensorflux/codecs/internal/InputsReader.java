package io.tensorflux.codecs.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.support.ErrorText;

/** Reads all inputs or outputs of one call, by rows or by columns. */
final class InputsReader {

	private final Map<String, ValueReader> readers = new LinkedHashMap<>();

	private final List<TensorSpec> specs;

	private final Set<String> optional;

	private final String role;

	InputsReader(JsonBytes body, String role, InputSpecs inputs) {
		this.role = role;
		this.specs = inputs.specs();
		this.optional = inputs.optional();
		this.specs.forEach(spec -> this.readers.put(spec.name(), inputs.ragged().contains(spec.name())
				? new RaggedReader(body, role, spec) : new TensorReader(body, role, spec, true)));
	}

	/** Reads a lone row, as a batch of one. */
	Tensors row(JsonParser json) {
		if (startsNames(json)) {
			namedRow(json, 0);
		}
		else {
			only("a row").readRow(json, 0);
		}
		return tensors();
	}

	Tensors rows(JsonParser json) {
		if (json.currentToken() != JsonToken.START_ARRAY || json.nextToken() == JsonToken.END_ARRAY) {
			throw new InvalidInputException("instances is not an array of at least one row.",
					"Put the rows in brackets, even a single one.");
		}
		boolean firstNamed = false;
		for (int row = 0; json.currentToken() != JsonToken.END_ARRAY; row++, json.nextToken()) {
			boolean named = startsNames(json);
			firstNamed = (row == 0) ? named : firstNamed;
			if (named != firstNamed) {
				throw new InvalidInputException("Row " + row + " of instances mixes named and bare rows.",
						"Write all rows alike.");
			}
			if (named) {
				namedRow(json, row);
			}
			else {
				only("instances").readRow(json, row);
			}
		}
		return tensors();
	}

	Tensors columns(JsonParser json) {
		if (!startsNames(json)) {
			only("inputs").readWhole(json);
			return tensors();
		}
		for (; json.currentToken() == JsonToken.PROPERTY_NAME; json.nextToken()) {
			ValueReader reader = this.readers.get(json.currentName());
			json.nextToken();
			if (reader != null) {
				reader.readWhole(json);
			}
			else {
				json.skipChildren();
			}
		}
		require(reader -> reader.hasValue, "inputs");
		return tensors();
	}

	private void namedRow(JsonParser json, int row) {
		for (; json.currentToken() == JsonToken.PROPERTY_NAME; json.nextToken()) {
			ValueReader reader = this.readers.get(json.currentName());
			if (reader == null) {
				throw new InvalidInputException("Row %s has '%s', which is no %s.".formatted(row,
						ErrorText.shorten(json.currentName()), this.role),
						"The " + this.role + "s are " + this.specs + ".");
			}
			if (row > 0 && !reader.hasValue) {
				throw new InvalidInputException(
						"The " + this.role + " '" + json.currentName() + "' is missing from row 0.",
						"Give it in all rows or in none.");
			}
			json.nextToken();
			reader.readRow(json, row);
		}
		require(reader -> reader.lastRow == row, "row " + row);
	}

	/** Steps into an object. One that starts with b64 is a value, not a set of names. */
	private boolean startsNames(JsonParser json) {
		return json.currentToken() == JsonToken.START_OBJECT
				&& (!"b64".equals(json.nextName()) || this.readers.containsKey("b64"));
	}

	/**
	 * A value without a name goes to the only input, or to the only one without a
	 * default.
	 */
	private ValueReader only(String key) {
		List<String> candidates = this.readers.keySet()
			.stream()
			.filter(name -> this.readers.size() == 1 || !this.optional.contains(name))
			.toList();
		if (candidates.isEmpty() && this.readers.isEmpty()) {
			throw new InvalidInputException("The signature has no inputs.", "Send {\"inputs\": {}}.");
		}
		if (candidates.size() != 1) {
			throw new InvalidInputException("The signature has " + this.readers.size() + " " + this.role
					+ "s, so the values in " + key + " need names.",
					"Use objects with the keys " + this.readers.keySet() + ".");
		}
		return Objects.requireNonNull(this.readers.get(candidates.get(0)));
	}

	/** An input with a default may be left out, but then of all rows. */
	private void require(Predicate<ValueReader> present, String where) {
		this.readers.forEach((name, reader) -> {
			if (!present.test(reader) && (reader.hasValue || !this.optional.contains(name))) {
				throw new InvalidInputException("The " + this.role + " '" + name + "' is missing from " + where + ".",
						"The " + this.role + "s are " + this.specs + ".");
			}
		});
	}

	private Tensors tensors() {
		List<String> names = new ArrayList<>();
		List<Tensor> values = new ArrayList<>();
		this.readers.forEach((name, reader) -> {
			if (reader.hasValue) {
				names.add(name);
				values.add(reader.toTensor());
			}
		});
		return Tensors.of(names, values);
	}

}
