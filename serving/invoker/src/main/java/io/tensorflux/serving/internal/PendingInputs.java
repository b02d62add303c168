package io.tensorflux.serving.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * The inputs of one call that no worker has taken. Unless their order matters, they are
 * grouped by shape, so that a batch finds all that fit it wherever they stand. Each
 * answer goes back to its input's own place.
 */
final class PendingInputs {

	/** The key of the one group of a call whose inputs keep their order. */
	private static final Object IN_ORDER = new Object();

	private final Map<Object, Deque<BatchItem>> groups = new LinkedHashMap<>(2);

	private int count;

	PendingInputs(ScheduledCall call, BatchOptions options, boolean keepOrder) {
		boolean alone = call.inputs.size() == 1 && !options.mergeCallers();
		BatchItem last = null;
		Deque<BatchItem> group = null;
		for (CallInput input : call.inputs) {
			boolean likeLast = last != null && last.input().canJoin(input);
			RowShape shape = (last != null && likeLast) ? last.shape()
					: ((alone || input.rows() == 0) ? null : RowShape.of(input, options.padding().keySet()));
			if (group == null || !likeLast) {
				group = this.groups.computeIfAbsent(
						(keepOrder || shape == null || call.inputs.size() == 1) ? IN_ORDER : shape,
						key -> new ArrayDeque<>(1));
			}
			last = new BatchItem(call, this.count++, shape);
			group.add(last);
		}
	}

	int count() {
		return this.count;
	}

	/**
	 * Returns the next input for a batch of that shape, or for an empty batch if it is
	 * null. It may still be one that does not fit.
	 */
	@Nullable BatchItem peek(@Nullable RowShape shape) {
		Deque<BatchItem> group = group(shape);
		return (group != null) ? group.peek() : null;
	}

	/** Takes what {@link #peek} has returned. */
	void remove(@Nullable RowShape shape) {
		Deque<BatchItem> group = Objects.requireNonNull(group(shape));
		group.remove();
		this.count--;
		if (group.isEmpty()) {
			this.groups.values().remove(group);
		}
	}

	List<BatchItem> all() {
		return this.groups.values().stream().flatMap(Deque::stream).toList();
	}

	private @Nullable Deque<BatchItem> group(@Nullable RowShape shape) {
		if (shape != null && this.groups.size() > 1) {
			return this.groups.get(shape);
		}
		return this.groups.isEmpty() ? null : this.groups.values().iterator().next();
	}

}
