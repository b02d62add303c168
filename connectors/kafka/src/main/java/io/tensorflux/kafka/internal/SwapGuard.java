package io.tensorflux.kafka.internal;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * Tells a version that fails all records from records that are all bad, so that a swap
 * cannot empty a topic into the dead letters.
 * <p>
 * A version is trusted once it has answered a record. Until then, a poll of which it
 * answers nothing is held back if another version was there before it. Which one that was
 * is committed with the offsets, so that a restart or another process knows it too.
 */
final class SwapGuard {

	/** The metadata of a committed offset. Another format gets another prefix. */
	private static final String NOTE = "tensorflux-v1 version=";

	private static final int KEPT_RECORDS = 8;

	private static final Duration LONGEST_CHECK = Duration.ofSeconds(30);

	private final Invoker invoker;

	/** The versions that the group's offsets name. */
	private final Set<Long> committed = new ConcurrentSkipListSet<>();

	/** Some records that were answered last, or null if none were in this process. */
	private volatile @Nullable Answered answered;

	/** The version that was served when the pipeline first saw its model. */
	private volatile @Nullable Long first;

	SwapGuard(Invoker invoker) {
		this.invoker = invoker;
	}

	/**
	 * Hears of the version that is served, which matters if a swap comes before any
	 * record.
	 */
	void serving(LongSupplier version) {
		if (this.first == null) {
			this.first = version.getAsLong();
		}
	}

	void readCommitted(@Nullable OffsetAndMetadata offset) {
		if (offset != null && offset.metadata().startsWith(NOTE)) {
			ModelFolders.versionNumber(offset.metadata().substring(NOTE.length())).ifPresent(this.committed::add);
		}
	}

	/** Returns an offset to commit, which names the version that is known to answer. */
	OffsetAndMetadata offset(long next) {
		return new OffsetAndMetadata(next,
				earlierVersions().stream().max(Long::compare).map(version -> NOTE + version).orElse(""));
	}

	/**
	 * Throws if a poll's failures are likely to be the version's fault.
	 * @param decoder makes a record's value into an input of that function
	 */
	void check(ServedFunction function, List<Delivery> poll, Function<Object, CallInput> decoder) {
		AtomicBoolean trusted = function.attachment(this, AtomicBoolean.class, AtomicBoolean::new);
		long version = function.id().version();
		List<Object> good = poll.stream()
			.filter(delivery -> delivery.problem == null)
			.flatMap(delivery -> Stream.ofNullable(delivery.value))
			.limit(KEPT_RECORDS)
			.toList();
		if (!good.isEmpty()) {
			trusted.set(true);
			this.answered = new Answered(version, good);
			return;
		}
		// What is neither JSON nor an example is bad for every version.
		Optional<Delivery> suspect = poll.stream()
			.filter(delivery -> !trusted.get() && delivery.problem != null && RecordValues.isWellFormed(delivery.value))
			.findFirst();
		if (suspect.isEmpty()) {
			return;
		}
		Answered last = this.answered;
		Set<Long> earlier = earlierVersions();
		if (last == null && (earlier.isEmpty() || earlier.contains(version))) {
			return;
		}
		// Running records again would change the state of a model that has one.
		if (last != null && function.isStateless() && answersAny(function, last.records(), decoder)) {
			trusted.set(true);
			this.answered = new Answered(version, last.records());
			return;
		}
		throw new Paused(
				"Version %s of the model has failed every record since it took over from version %s, so none is set aside. Roll it back, or publish a version that answers them. To give them up, stop the pipeline and move the group's offsets past them."
					.formatted(version, Collections.max(earlier)),
				suspect.get());
	}

	private Set<Long> earlierVersions() {
		Answered last = this.answered;
		if (last != null) {
			return Set.of(last.version());
		}
		return this.committed.isEmpty() ? Stream.ofNullable(this.first).collect(Collectors.toSet()) : this.committed;
	}

	private boolean answersAny(ServedFunction function, List<Object> records, Function<Object, CallInput> decoder) {
		return this.invoker.runUnobserved(function.function(), records.stream().map(decoder).toList(), LONGEST_CHECK)
			.outputs()
			.stream()
			.anyMatch(output -> output.error() == null);
	}

	private record Answered(long version, List<Object> records) {
	}

	/** A poll is held back. Its message quotes no record, so health may show it. */
	static final class Paused extends RuntimeException {

		private static final long serialVersionUID = 1L;

		/** Why one of the records failed, which is only for the log. */
		final String example;

		Paused(String reason, Delivery failed) {
			super(reason);
			this.example = "The record " + failed.place() + ": " + failed.loggedProblem;
		}

	}

}
