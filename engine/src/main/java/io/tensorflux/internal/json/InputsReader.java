package io.tensorflux.internal.json;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;

/** Reads all inputs of one call, from {@code instances} or {@code inputs}. */
final class InputsReader {

	private final Map<String, TensorReader> readers = new LinkedHashMap<>();

	private final List<TensorSpec> specs;

	InputsReader(String signature, List<TensorSpec> specs) {
		if (specs.isEmpty()) {
			throw new InvalidInputException(
					"The signature '" + signature + "' has no inputs, so it cannot be called over REST.",
					"Call it from Java.");
		}
		this.specs = specs;
		specs.forEach(spec -> this.readers.put(spec.name(), new TensorReader(spec)));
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
				throw new InvalidInputException(
						"Row %s has '%s', which is no input.".formatted(row, PredictJson.shorten(json.currentName())),
						"The inputs are " + this.specs + ".");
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
		if (this.readers.size() > 1) {
			throw new InvalidInputException(
					"The signature has several inputs, so the values in " + key + " need names.",
					"Use objects with the keys " + this.readers.keySet() + ".");
		}
		return this.readers.values().iterator().next();
	}

	private void require(Predicate<TensorReader> present, String where) {
		this.readers.forEach((name, reader) -> {
			if (!present.test(reader)) {
				throw new InvalidInputException("The input '" + name + "' is missing from " + where + ".",
						"The inputs are " + this.specs + ".");
			}
		});
	}

	private Tensors tensors() {
		return Tensors.of(List.copyOf(this.readers.keySet()),
				this.readers.values().stream().map(TensorReader::toTensor).toList());
	}

}
