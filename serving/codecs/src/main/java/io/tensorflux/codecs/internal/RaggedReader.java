package io.tensorflux.codecs.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;

/** Collects an input whose lists may differ in length. Its signature gives the depth. */
final class RaggedReader extends TensorReader {

	/** What one list costs on the heap beside its elements. */
	private static final int LIST_OVERHEAD = 160;

	/** Old sparse inputs declare no rank, and are nearly always matrices. */
	private final int rank;

	/** The rows, or else the whole tensor alone. */
	private final List<Tensor> values = new ArrayList<>();

	RaggedReader(JsonBytes body, String role, TensorSpec spec) {
		super(body, role, spec, true);
		this.rank = spec.shape().isUnknown() ? 2 : spec.shape().numDimensions();
	}

	@Override
	void read(JsonParser json, int depth) {
		this.values.add(lists(json, this.rank - depth));
	}

	@Override
	Tensor toTensor() {
		return (this.lastRow < 0) ? this.values.get(0) : Tensor.ragged(this.values);
	}

	/** Reads lists that are nested {@code depth} deep. */
	private Tensor lists(JsonParser json, int depth) {
		this.body.allocating().accept(LIST_OVERHEAD);
		if (depth > 1 && json.currentToken() == JsonToken.START_ARRAY) {
			List<Tensor> lists = new ArrayList<>();
			while (json.nextToken() != JsonToken.END_ARRAY) {
				lists.add(lists(json, depth - 1));
			}
			return lists.isEmpty() ? empty(depth) : Tensor.ragged(lists);
		}
		Tensor values = new TensorReader(this.body, this.role, this.spec, true).readWhole(json).toTensor();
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

}
