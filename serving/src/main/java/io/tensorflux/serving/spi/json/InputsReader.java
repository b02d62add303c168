package io.tensorflux.serving.spi.json;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.spi.ErrorText;

/** Reads all inputs or outputs of one call, by rows or by columns. */
final class InputsReader {

	private final Map<String, TensorReader> readers = new LinkedHashMap<>();

	private final List<TensorSpec> specs;

	private final String role;

	InputsReader(JsonBody body, String role, List<TensorSpec> specs) {
		this.role = role;
		this.specs = specs;
		specs.forEach(spec -> this.readers.put(spec.name(), new TensorReader(body, role, spec, true)));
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
			TensorReader reader = this.readers.get(json.currentName());
			json.nextToken();
			if (reader != null) {
				reader.readWhole(json);
			}
			else {
				json.skipChildren();
			}
		}
		require(TensorReader::hasValue, "inputs");
		return tensors();
	}

	private void namedRow(JsonParser json, int row) {
		for (; json.currentToken() == JsonToken.PROPERTY_NAME; json.nextToken()) {
			TensorReader reader = this.readers.get(json.currentName());
			if (reader == null) {
				throw new InvalidInputException("Row %s has '%s', which is no %s.".formatted(row,
						ErrorText.shorten(json.currentName()), this.role),
						"The " + this.role + "s are " + this.specs + ".");
			}
			json.nextToken();
			reader.readRow(json, row);
		}
		require(reader -> reader.hasRow(row), "row " + row);
	}

	/** Steps into an object. One that starts with b64 is a value, not a set of names. */
	private boolean startsNames(JsonParser json) {
		return json.currentToken() == JsonToken.START_OBJECT
				&& (!"b64".equals(json.nextName()) || this.readers.containsKey("b64"));
	}

	private TensorReader only(String key) {
		if (this.readers.size() != 1) {
			throw new InvalidInputException("The signature has " + this.readers.size() + " " + this.role
					+ "s, so the values in " + key + " need names.",
					"Use objects with the keys " + this.readers.keySet() + ".");
		}
		return this.readers.values().iterator().next();
	}

	private void require(Predicate<TensorReader> present, String where) {
		this.readers.forEach((name, reader) -> {
			if (!present.test(reader)) {
				throw new InvalidInputException("The " + this.role + " '" + name + "' is missing from " + where + ".",
						"The " + this.role + "s are " + this.specs + ".");
			}
		});
	}

	private Tensors tensors() {
		return Tensors.of(List.copyOf(this.readers.keySet()),
				this.readers.values().stream().map(TensorReader::toTensor).toList());
	}

}
