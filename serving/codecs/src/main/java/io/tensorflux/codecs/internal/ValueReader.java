package io.tensorflux.codecs.internal;

import tools.jackson.core.JsonParser;

import io.tensorflux.Tensor;

/** Collects one input from JSON: either a whole tensor, or row after row. */
interface ValueReader {

	/** Reads the value at the parser's token as the whole tensor. */
	void readWhole(JsonParser json);

	/** Reads the value at the parser's token as the row of that index. */
	void readRow(JsonParser json, int index);

	boolean hasValue();

	boolean hasRow(int index);

	Tensor toTensor();

}
