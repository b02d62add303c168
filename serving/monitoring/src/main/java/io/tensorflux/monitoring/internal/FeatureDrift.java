package io.tensorflux.monitoring.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.monitoring.spi.Histogram;

/**
 * The baseline and the sliding window of one feature. The lock of its
 * {@link FunctionDrift} guards it.
 */
final class FeatureDrift implements ValueSink {

	/** The window slides by dropping the oldest of its slices. */
	private static final int SLICES = 4;

	private final int windowRows;

	private final Deque<Sketch> slices = new ArrayDeque<>();

	private Sketch filling = new Sketch();

	private @Nullable Distribution baseline;

	/** If no baseline is given, the first window of values becomes it. */
	FeatureDrift(int windowRows, @Nullable Distribution baseline) {
		this.windowRows = windowRows;
		this.baseline = baseline;
	}

	@Override
	public void add(double number) {
		this.filling.add(number);
		slide();
	}

	@Override
	public void add(String category) {
		this.filling.add(category);
		slide();
	}

	@Nullable Distribution baseline() {
		return this.baseline;
	}

	/** Returns nothing until there is both a baseline and a full window. */
	Optional<Histogram> histogram(ShownValues shown) {
		return Optional.ofNullable(this.baseline)
			.filter(known -> this.slices.size() == SLICES)
			.map(known -> known.compareWith(Sketch.merge(this.slices, known.edges()), shown));
	}

	private void slide() {
		if (this.filling.count() < ((this.baseline == null) ? this.windowRows : this.windowRows / SLICES)) {
			return;
		}
		if (this.baseline == null) {
			this.baseline = this.filling.toBaseline();
		}
		else {
			if (this.slices.size() == SLICES) {
				this.slices.removeFirst();
			}
			this.slices.addLast(this.filling);
		}
		this.filling = new Sketch();
	}

}
