package io.tensorflux.monitoring.internal.rollout;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.monitoring.RolloutEvent.Step;
import io.tensorflux.monitoring.internal.traffic.BackgroundQueue;
import io.tensorflux.monitoring.internal.traffic.Exchange;
import io.tensorflux.repository.internal.FolderSource;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * Takes each new version of one model through its trial: shadow, perhaps canary, then a
 * verdict. It reports steps and asks for reviews only while it holds no lock, because the
 * repository calls it under its own.
 */
public final class ModelRollout implements Rollout, CallInterceptor, AutoCloseable {

	private final RolloutOptions options;

	private final Invoker invoker;

	private final SpareCapacity capacity;

	private final RolloutReporter reporter;

	private final Path fallbackFolder;

	private final Verdicts verdicts = new Verdicts();

	/**
	 * A verdict writes a file and looks at the model's folder, which no caller should
	 * wait for.
	 */
	private final BackgroundQueue decisions = new BackgroundQueue("tensorflux-rollout", Duration.ZERO);

	private volatile Runnable review = () -> {
	};

	private volatile Versions versions = new Versions(Set.of(), null, null);

	private volatile @Nullable Trial trial;

	/** The evidence of the trial that is under way, or else of the last. */
	private volatile @Nullable Evidence evidence;

	/**
	 * The verdicts go into the fallback folder if neither the options nor the model give
	 * a place for them.
	 */
	public ModelRollout(RolloutOptions options, Invoker invoker, SpareCapacity capacity, RolloutReporter reporter,
			Path fallbackFolder) {
		this.options = options;
		this.invoker = invoker;
		this.capacity = capacity;
		this.reporter = reporter;
		this.fallbackFolder = fallbackFolder;
	}

	/** Sets what has the repository act on a verdict. */
	public void onVerdict(Runnable action) {
		this.review = action;
	}

	@Override
	public void refresh(ModelSource location) {
		String model = URLEncoder.encode(this.reporter.model, StandardCharsets.UTF_8);
		Path own = this.options.statePath();
		Path folder = (location instanceof FolderSource local) ? local.location().toAbsolutePath().normalize() : null;
		if (own != null) {
			this.verdicts.refresh(own.resolve(model));
		}
		else if (folder != null && Files.isDirectory(folder) && Files.isWritable(folder)
				&& !Files.exists(folder.resolve("saved_model.pb"))) {
			this.verdicts.refresh(folder.resolve(".rollout"));
		}
		else {
			byte[] place = String.valueOf((folder != null) ? folder : location).getBytes(StandardCharsets.UTF_8);
			this.verdicts.refresh(this.fallbackFolder.resolve(model + "-" + UUID.nameUUIDFromBytes(place)));
		}
	}

	@Override
	public boolean isApproved(long version) {
		return this.verdicts.isApproved(version);
	}

	@Override
	public Optional<String> rejection(long version) {
		return this.verdicts.rejection(version);
	}

	@Override
	public void approveAsFirst(long version) {
		String reason = "no other version could answer.";
		this.verdicts.record(version, true, reason);
		this.reporter.step(version, Step.PROMOTED, reason);
	}

	@Override
	public void published(Versions now) {
		this.versions = now;
		Loaded live = now.live();
		Loaded candidate = now.candidate();
		Trial earlier = this.trial;
		if (live == null || candidate == null) {
			this.trial = null;
		}
		else if (earlier == null || !earlier.live.equals(live) || !earlier.candidate.equals(candidate)) {
			Trial begun = new Trial(live, candidate, this.options, this.invoker);
			this.trial = begun;
			this.evidence = new Evidence(live.model().version(), begun.version(), begun.comparison);
			this.reporter.show(begun.version(), begun.comparison);
			this.reporter.step(begun.version(), Step.SHADOWING, "it is compared with version %s on %s rows."
				.formatted(live.model().version(), this.options.minRows()));
		}
	}

	@Override
	public boolean drawsCanary(long candidate) {
		Trial current = this.trial;
		return current != null && current.phase == Trial.Phase.CANARY && current.version() == candidate
				&& ThreadLocalRandom.current().nextDouble() < this.options.canaryShare();
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions call) {
		return this::ended;
	}

	private void ended(CallResult result) {
		Trial current = this.trial;
		long version = result.function().id().version();
		if (current != null && version == current.live.model().version()) {
			current.errors.add(false, result.outputs());
			if (current.phase == Trial.Phase.SHADOW) {
				copy(current, result);
			}
		}
		else if (current != null && version == current.version() && current.phase == Trial.Phase.CANARY) {
			current.errors.add(true, result.outputs());
			boolean risen = current.errors.hasRisen();
			if ((risen || current.errors.isComplete()) && advance(current, Trial.Phase.CANARY, Trial.Phase.DECIDED)) {
				this.decisions.offer(0,
						() -> decide(version, risen ? Step.ROLLED_BACK : Step.PROMOTED, current.errors.toString()));
			}
		}
	}

	private void copy(Trial current, CallResult result) {
		List<CallOutput> answered = result.outputs().stream().filter(output -> output.error() == null).toList();
		long rows = answered.stream().mapToLong(output -> output.input().countedRows()).sum();
		if (current.isStateful(result.function().id().function())) {
			current.sawStatefulCalls = true;
			this.reporter.statefulRows.add(rows);
		}
		else if (rows > 0) {
			this.capacity.offer(Exchange.bytes(answered), () -> {
				if (current.equals(this.trial) && current.phase == Trial.Phase.SHADOW) {
					current.shadow(result.function().function(), answered);
					this.reporter.comparedRows.add(rows);
					judge(current);
				}
			}, () -> this.reporter.droppedRows.add(rows));
		}
	}

	private void judge(Trial current) {
		if (current.comparison.rows() < this.options.minRows()) {
			return;
		}
		boolean passed = current.comparison.brokenLimits().isEmpty();
		String found = current.comparison.toString();
		if (passed && this.options.canaryShare() > 0) {
			if (advance(current, Trial.Phase.SHADOW, Trial.Phase.CANARY)) {
				this.reporter.step(current.version(), Step.CANARY, found);
			}
		}
		else if (advance(current, Trial.Phase.SHADOW, Trial.Phase.DECIDED)) {
			decide(current.version(), passed ? Step.PROMOTED : Step.REJECTED, found);
		}
	}

	/** Of several threads that would move a trial on, one does. */
	private synchronized boolean advance(Trial current, Trial.Phase from, Trial.Phase to) {
		boolean moves = current.equals(this.trial) && current.phase == from;
		current.phase = moves ? to : current.phase;
		return moves;
	}

	private void decide(long version, Step step, String reason) {
		this.verdicts.record(version, step == Step.PROMOTED, reason);
		this.reporter.step(version, step, reason);
		this.review.run();
	}

	/**
	 * Promotes the candidate or, if there is none, the highest rejected version above the
	 * live one.
	 */
	public void promote() {
		Loaded live = this.versions.live();
		long version = endTrial().map(Ended::version)
			.or(() -> this.versions.listed()
				.stream()
				.filter(listed -> rejection(listed).isPresent() && (live == null || listed > live.model().version()))
				.max(Long::compare))
			.orElseThrow(() -> nothingTo("promote", "no version is on trial or was rejected"));
		decide(version, Step.PROMOTED, "an operator promoted it.");
	}

	/** Rejects the candidate. */
	public void reject() {
		Ended ended = endTrial().orElseThrow(() -> nothingTo("reject", "no version is on trial"));
		decide(ended.version(), ended.wasCanary() ? Step.ROLLED_BACK : Step.REJECTED, "an operator rejected it.");
	}

	/**
	 * Rejects the canary or, if there is none, the live version, which answers until the
	 * one before it is loaded.
	 */
	public void rollBack() {
		Trial current = this.trial;
		if (current != null && current.phase == Trial.Phase.CANARY) {
			reject();
			return;
		}
		long live = Optional.ofNullable(this.versions.live())
			.map(loaded -> loaded.model().version())
			.filter(version -> this.versions.listed().stream().anyMatch(other -> other < version && isApproved(other)))
			.orElseThrow(() -> nothingTo("roll back to", "its folder holds no earlier version that was served"));
		decide(live, Step.ROLLED_BACK, "an operator rolled it back.");
	}

	private synchronized Optional<Ended> endTrial() {
		Trial current = this.trial;
		if (current == null || current.phase == Trial.Phase.DECIDED) {
			return Optional.empty();
		}
		Ended ended = new Ended(current.version(), current.phase == Trial.Phase.CANARY);
		current.phase = Trial.Phase.DECIDED;
		return Optional.of(ended);
	}

	private TfException nothingTo(String action, String why) {
		return new TfException(StatusCode.FAILED_PRECONDITION,
				"The model '%s' has nothing to %s: %s.".formatted(this.reporter.model, action, why), "");
	}

	public Optional<Evidence> evidence() {
		return Optional.ofNullable(this.evidence);
	}

	/** Returns where the rollout stands, as a tree for JSON. */
	public Map<String, Object> describe() {
		Trial current = this.trial;
		Map<String, Object> tree = JsonBody.object("phase", (current == null || current.phase == Trial.Phase.DECIDED)
				? "idle" : current.phase.name().toLowerCase(Locale.ROOT));
		Optional.ofNullable(this.versions.live()).ifPresent(live -> tree.put("live", live.model().version()));
		if (current != null) {
			tree.put("candidate", current.version());
			if (current.sawStatefulCalls) {
				tree.put("note",
						"Calls that change state are not copied. If there are no others, promote or reject it by hand.");
			}
		}
		evidence().ifPresent(latest -> {
			Map<String, Object> found = JsonBody.object("version", latest.newVersion(), "against", latest.oldVersion(),
					"rows", latest.comparison().rows(), "minRows", this.options.minRows(), "summary",
					latest.comparison().toString());
			latest.comparison()
				.figures()
				.entrySet()
				.stream()
				.filter(figure -> !figure.getValue().isNaN())
				.forEach(figure -> found.put(figure.getKey(), figure.getValue()));
			tree.put("evidence", found);
		});
		tree.put("verdicts", this.verdicts.describe());
		return tree;
	}

	@Override
	public void close() {
		this.trial = null;
		this.decisions.close();
	}

	/**
	 * What one trial has found.
	 *
	 * @param oldVersion the version that was live
	 * @param newVersion the candidate
	 * @param comparison how they compare
	 */
	public record Evidence(long oldVersion, long newVersion, Comparison comparison) {
	}

	private record Ended(long version, boolean wasCanary) {
	}

}
