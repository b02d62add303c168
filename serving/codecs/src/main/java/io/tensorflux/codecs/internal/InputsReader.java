package io.tensorflux.codecs.internal;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.InputSpecs;

/** Reads all inputs or outputs of one call, by rows or by columns. */
final class InputsReader {

	private final Map<String, TensorReader> readers = new LinkedHashMap<>();

	private final InputSpecs inputs;

	private final String role;

	InputsReader(JsonBytes body, String role, InputSpecs inputs) {
		this.role = role;
		this.inputs = inputs;
		inputs.specs()
			.forEach(spec -> this.readers.put(spec.name(), inputs.ragged().contains(spec.name())
					? new RaggedReader(body, role, spec) : new TensorReader(body, role, spec, true)));
	}

	/** Reads a lone row, as a batch of one. */
	Tensors row(JsonParser json) {
		readRow(json, 0, startsNames(json), "a row");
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
			readRow(json, row, named, "instances");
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
		require(reader -> reader.hasValue, "inputs");
		return tensors();
	}

	private void readRow(JsonParser json, int row, boolean named, String where) {
		if (!named) {
			only(where).readRow(json, row);
			return;
		}
		for (; json.currentToken() == JsonToken.PROPERTY_NAME; json.nextToken()) {
			TensorReader reader = this.readers.get(json.currentName());
			if (reader == null) {
				throw wrongName("Row %s has '%s', which is no %s.".formatted(row, ErrorText.shorten(json.currentName()),
						this.role));
			}
			if (row > 0 && !reader.hasValue) {
				throw new InvalidInputException(
						"The %s '%s' is missing from row 0.".formatted(this.role, json.currentName()),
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

	/** Returns the reader that takes a value without a name. */
	private TensorReader only(String key) {
		if (this.readers.isEmpty()) {
			throw new InvalidInputException("The signature has no inputs.", "Send {\"inputs\": {}}.");
		}
		return this.inputs.only()
			.map(spec -> this.readers.get(spec.name()))
			.orElseThrow(() -> new InvalidInputException("The signature has %s %ss, so the values in %s need names."
				.formatted(this.readers.size(), this.role, key),
					"Use objects with the keys " + this.readers.keySet() + "."));
	}

	/** An input with a default may be left out, but then of all rows. */
	private void require(Predicate<TensorReader> present, String where) {
		this.readers.forEach((name, reader) -> {
			if (!present.test(reader) && (reader.hasValue || !this.inputs.optional().contains(name))) {
				throw wrongName("The " + this.role + " '" + name + "' is missing from " + where + ".");
			}
		});
	}

	private InvalidInputException wrongName(String problem) {
		return new InvalidInputException(problem, "The " + this.role + "s are " + this.inputs.specs() + ".");
	}

	private Tensors tensors() {
		Map<String, Tensor> tensors = new LinkedHashMap<>();
		this.readers.forEach((name, reader) -> {
			if (reader.hasValue) {
				tensors.put(name, reader.toTensor());
			}
		});
		return Tensors.of(tensors);
	}

}
