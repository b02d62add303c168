package io.tensorflux.codecs.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;

/**
 * Collects an input whose lists may differ in length. Its signature says how deep they
 * are nested.
 */
final class RaggedReader implements ValueReader {

	/** What one list costs on the heap beside its elements. */
	private static final int LIST_OVERHEAD = 160;

	private final JsonBytes body;

	private final String role;

	private final TensorSpec spec;

	/** Old sparse inputs declare no rank, and are nearly always matrices. */
	private final int rank;

	private final List<Tensor> rows = new ArrayList<>();

	private @Nullable Tensor whole;

	RaggedReader(JsonBytes body, String role, TensorSpec spec) {
		this.body = body;
		this.role = role;
		this.spec = spec;
		this.rank = spec.shape().isUnknown() ? 2 : spec.shape().numDimensions();
	}

	@Override
	public void readWhole(JsonParser json) {
		if (hasValue()) {
			throw mistake("is given twice");
		}
		this.whole = read(json, this.rank);
	}

	@Override
	public void readRow(JsonParser json, int index) {
		if (this.rows.size() > index) {
			throw mistake("is given twice");
		}
		this.rows.add(read(json, this.rank - 1));
	}

	@Override
	public boolean hasValue() {
		return this.whole != null || !this.rows.isEmpty();
	}

	@Override
	public boolean hasRow(int index) {
		return this.rows.size() == index + 1;
	}

	@Override
	public Tensor toTensor() {
		return (this.whole != null) ? this.whole : Tensor.ragged(this.rows);
	}

	private Tensor read(JsonParser json, int depth) {
		this.body.allocating().accept(LIST_OVERHEAD);
		if (depth > 1 && json.currentToken() == JsonToken.START_ARRAY) {
			List<Tensor> lists = new ArrayList<>();
			while (json.nextToken() != JsonToken.END_ARRAY) {
				lists.add(read(json, depth - 1));
			}
			return lists.isEmpty() ? empty(depth) : Tensor.ragged(lists);
		}
		TensorReader innermost = new TensorReader(this.body, this.role, this.spec, true);
		innermost.readWhole(json);
		Tensor values = innermost.toTensor();
		if (values.rank() != depth) {
			throw mistake("must be nested " + this.rank + " deep");
		}
		this.body.allocating().accept(values.byteSize());
		return values;
	}

	private Tensor empty(int depth) {
		return Tensor.zeros(Objects.requireNonNull(this.spec.type()),
				IntStream.range(this.rank - depth, this.rank)
					.mapToLong(axis -> (axis == this.rank - depth || this.spec.shape().isUnknown()) ? 0
							: Math.max(0, this.spec.shape().get(axis)))
					.toArray());
	}

	private InvalidInputException mistake(String problem) {
		return new InvalidInputException("The " + this.role + " '" + this.spec.name() + "' " + problem + ".", "");
	}

}
