package io.tensorflux.codecs.internal;

import tools.jackson.core.JsonParser;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;

/** Collects one input from JSON: either a whole tensor, or row after row. */
abstract class ValueReader {

	final JsonBytes body;

	final String role;

	final TensorSpec spec;

	boolean hasValue;

	/** The index of the last row that was read, or -1. */
	int lastRow = -1;

	ValueReader(JsonBytes body, String role, TensorSpec spec) {
		this.body = body;
		this.role = role;
		this.spec = spec;
	}

	/** Reads the value at the parser as the whole tensor. */
	void readWhole(JsonParser json) {
		if (this.hasValue) {
			throw mistake("is given twice");
		}
		this.hasValue = true;
		read(json, 0);
	}

	/** Reads the value at the parser as the row of that index. */
	void readRow(JsonParser json, int index) {
		if (this.lastRow >= index) {
			throw mistake("is given twice");
		}
		this.hasValue = true;
		this.lastRow = index;
		read(json, 1);
	}

	/** Reads the value at the parser, which lies that many axes deep in the tensor. */
	abstract void read(JsonParser json, int depth);

	abstract Tensor toTensor();

	InvalidInputException mistake(String problem) {
		return new InvalidInputException(where() + " " + problem + ".", "");
	}

	String where() {
		return "The " + this.role + " '" + this.spec.name() + "'"
				+ ((this.lastRow >= 0) ? " in row " + this.lastRow : "");
	}

}
