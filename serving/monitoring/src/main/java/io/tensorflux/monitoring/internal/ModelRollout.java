package io.tensorflux.monitoring.internal;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.monitoring.RolloutEvent.Step;
import io.tensorflux.monitoring.internal.RolloutTrial.Phase;
import io.tensorflux.monitoring.internal.VerdictStore.Verdict;
import io.tensorflux.monitoring.spi.RolloutControl;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.ContextThreads;

/**
 * Takes each new version of one model through its trial: shadow, perhaps canary, then a
 * verdict. It holds no lock of its own, because the repository both calls it and is
 * called by it.
 */
final class ModelRollout implements Rollout, RolloutControl, CallInterceptor {

	private final RolloutOptions options;

	private final Invoker invoker;

	private final ShadowScheduler shadows;

	private final RolloutReporter reporter;

	private final VerdictStore verdicts;

	/** A verdict writes a file and rescans the model, which no caller should wait for. */
	private final BackgroundQueue decisions;

	/**
	 * What each folder held when it was last looked at. It is empty while the files
	 * change.
	 */
	private final Map<Long, String> fingerprints = new ConcurrentHashMap<>();

	private volatile Runnable review = () -> {
	};

	private volatile Versions versions = new Versions(Set.of(), null, null);

	private volatile long oldestListed;

	private volatile @Nullable RolloutTrial trial;

	/** The evidence of the latest trial, which stays after its versions are unloaded. */
	private volatile @Nullable Evidence evidence;

	ModelRollout(RolloutOptions options, Invoker invoker, ShadowScheduler shadows, RolloutReporter reporter,
			VerdictStore verdicts, ContextThreads threads) {
		this.decisions = new BackgroundQueue(threads, "rollout-" + reporter.model, 0);
		this.options = options;
		this.invoker = invoker;
		this.shadows = shadows;
		this.reporter = reporter;
		this.verdicts = verdicts;
	}

	/** Sets how the repository hears of a new verdict, and what runs listeners. */
	Rollout reviewedBy(Runnable action, Executor events) {
		this.reporter.listeners = events;
		this.review = action;
		return this;
	}

	@Override
	public void refresh(ModelSource location, long oldest) {
		this.oldestListed = oldest;
		this.verdicts.refresh(location);
	}

	@Override
	public void found(long version, Supplier<Optional<String>> fingerprint) {
		Optional<String> known = fingerprint.get();
		known.ifPresent(files -> this.verdicts.found(version, files));
		this.fingerprints.put(version, known.orElse(""));
	}

	@Override
	public boolean isApproved(long version) {
		return !"".equals(this.fingerprints.get(version)) && isApproved(version, verdict(version));
	}

	@Override
	public boolean isApproved(AdmittedVersion version) {
		return !version.fingerprint().isEmpty()
				&& isApproved(version.number(), this.verdicts.on(version.number(), version.fingerprint()));
	}

	private boolean isApproved(long version, Optional<Verdict> verdict) {
		return verdict.map(Verdict::promoted).orElseGet(() -> this.verdicts.predatesRollouts(version));
	}

	/**
	 * While nothing is live, an untried version would be served at once. Under a number
	 * that was rejected, it must wait for an older version to be compared with.
	 */
	@Override
	public Optional<String> rejection(long version) {
		boolean waits = this.versions.live() == null && version > this.oldestListed;
		return verdict(version).or(() -> this.verdicts.on(version).filter(other -> waits))
			.filter(verdict -> !verdict.promoted())
			.map(Verdict::reason);
	}

	/** Returns the verdict on what a folder holds. */
	private Optional<Verdict> verdict(long version) {
		String files = this.fingerprints.get(version);
		return (files == null) ? this.verdicts.on(version)
				: files.isEmpty() ? Optional.empty() : this.verdicts.on(version, files);
	}

	@Override
	public void approveAsFirst(AdmittedVersion version) {
		String reason = "no other version could answer.";
		this.verdicts.record(version.number(), version.fingerprint(), true, reason);
		this.reporter.step(version.number(), Step.PROMOTED, reason);
	}

	@Override
	public void published(Versions now) {
		this.versions = now;
		AdmittedVersion live = now.live();
		AdmittedVersion candidate = now.candidate();
		RolloutTrial earlier = this.trial;
		this.fingerprints.keySet().retainAll(now.listed());
		if (live != null && isApproved(live) && this.verdicts.predatesRollouts(live.number())) {
			// From now on, other files under its number are untried.
			this.verdicts.record(live.number(), live.fingerprint(), true, "it is older than the rollouts.");
		}
		if (live == null || candidate == null) {
			this.trial = null;
		}
		else if (earlier == null || !earlier.live.equals(live) || !earlier.candidate.equals(candidate)) {
			RolloutTrial begun = new RolloutTrial(live, candidate, this.options, this.invoker);
			this.trial = begun;
			this.evidence = new Evidence(live.number(), begun.candidate.number(), begun.comparison);
			this.reporter.publishEvidence(begun.candidate.number(), begun.comparison);
			this.reporter.step(begun.candidate.number(), Step.SHADOWING,
					"it is compared with version %s on %s rows.".formatted(live.number(), this.options.minRows()));
		}
	}

	@Override
	public boolean drawsCanary(long candidate) {
		RolloutTrial current = this.trial;
		return current != null && current.phase.get() == Phase.CANARY && current.candidate.number() == candidate
				&& ThreadLocalRandom.current().nextDouble() < this.options.canaryShare();
	}

	@Override
	public boolean readsOutput(ServedFunction function, String output) {
		RolloutTrial current = this.trial;
		return current != null && current.phase.get() == Phase.SHADOW;
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions call) {
		return this::ended;
	}

	private void ended(CallResult result) {
		RolloutTrial current = this.trial;
		if (current != null && answered(current.live, result)) {
			current.errors.add(false, result.outputs());
			if (current.phase.get() == Phase.SHADOW) {
				copyToCandidate(current, result);
			}
		}
		else if (current != null && answered(current.candidate, result) && current.phase.get() == Phase.CANARY) {
			current.errors.add(true, result.outputs());
			boolean risen = current.errors.hasRisen();
			if ((risen || current.errors.isComplete()) && advance(current, Phase.CANARY, Phase.IDLE)) {
				this.decisions.offer(0, () -> decide(current.candidate, risen ? Step.ROLLED_BACK : Step.PROMOTED,
						current.errors.toString()));
			}
		}
	}

	/** The number does not tell, since both versions of a trial may have the same. */
	private static boolean answered(AdmittedVersion version, CallResult result) {
		return version.model().callable().contains(result.function().function());
	}

	private void copyToCandidate(RolloutTrial current, CallResult result) {
		List<CallOutput> answered = result.outputs().stream().filter(output -> output.error() == null).toList();
		long rows = answered.stream().mapToLong(output -> output.input().countedRows()).sum();
		if (current.isStateful(result.function().id().function())) {
			current.sawStatefulCalls = true;
			this.reporter.statefulRows.add(rows);
		}
		else if (rows > 0) {
			this.shadows.offer(ObservedCall.bytes(answered), () -> {
				if (current.equals(this.trial) && current.phase.get() == Phase.SHADOW) {
					current.shadow(result.function().function(), answered);
					this.reporter.comparedRows.add(rows);
					judge(current);
				}
			}, () -> this.reporter.droppedRows.add(rows));
		}
	}

	private void judge(RolloutTrial current) {
		if (current.comparison.rows() < this.options.minRows()) {
			return;
		}
		boolean passed = current.comparison.brokenLimits().isEmpty();
		String found = current.comparison.toString();
		boolean asCanary = passed && this.options.canaryShare() > 0;
		if (asCanary && advance(current, Phase.SHADOW, Phase.CANARY)) {
			this.reporter.step(current.candidate.number(), Step.CANARY, found);
		}
		else if (!asCanary && advance(current, Phase.SHADOW, Phase.IDLE)) {
			decide(current.candidate, passed ? Step.PROMOTED : Step.REJECTED, found);
		}
	}

	/** If several threads try to move a trial on at once, only one succeeds. */
	private boolean advance(RolloutTrial current, Phase from, Phase to) {
		return current.equals(this.trial) && current.phase.compareAndSet(from, to);
	}

	private void decide(AdmittedVersion version, Step step, String reason) {
		this.verdicts.record(version.number(), version.fingerprint(), step == Step.PROMOTED, reason);
		announce(version.number(), step, reason);
	}

	private void overrule(long version, String fingerprint, Step step, String reason) {
		this.verdicts.overrule(version, fingerprint, step == Step.PROMOTED, reason);
		announce(version, step, reason);
	}

	private void announce(long version, Step step, String reason) {
		this.reporter.step(version, step, reason);
		this.review.run();
	}

	@Override
	public void promote() {
		RolloutTrial current = this.trial;
		AdmittedVersion live = this.versions.live();
		String reason = "an operator promoted it.";
		if (current != null && current.phase.getAndSet(Phase.IDLE) != Phase.IDLE) {
			overrule(current.candidate.number(), current.candidate.fingerprint(), Step.PROMOTED, reason);
			return;
		}
		Verdict rejected = this.versions.listed()
			.stream()
			.filter(listed -> live == null || listed >= live.number())
			.flatMap(listed -> verdict(listed).stream())
			.filter(verdict -> !verdict.promoted() && !verdict.fingerprint().isEmpty())
			.max(Comparator.comparingLong(Verdict::version))
			.orElseThrow(() -> nothingTo("promote", "no version is on trial or was rejected"));
		overrule(rejected.version(), rejected.fingerprint(), Step.PROMOTED, reason);
	}

	@Override
	public void reject() {
		RolloutTrial current = this.trial;
		Phase ended = (current != null) ? current.phase.getAndSet(Phase.IDLE) : Phase.IDLE;
		if (current == null || ended == Phase.IDLE) {
			throw nothingTo("reject", "no version is on trial");
		}
		overrule(current.candidate.number(), current.candidate.fingerprint(),
				(ended == Phase.CANARY) ? Step.ROLLED_BACK : Step.REJECTED, "an operator rejected it.");
	}

	@Override
	public void rollBack() {
		RolloutTrial current = this.trial;
		if (current != null && current.phase.get() == Phase.CANARY) {
			reject();
			return;
		}
		AdmittedVersion live = Optional.ofNullable(this.versions.live())
			.filter(version -> !version.fingerprint().isEmpty()
					&& this.versions.listed().stream().anyMatch(other -> other < version.number() && isApproved(other)))
			.orElseThrow(() -> nothingTo("roll back to", "its folder holds no earlier version that was served"));
		overrule(live.number(), live.fingerprint(), Step.ROLLED_BACK, "an operator rolled it back.");
	}

	private TfException nothingTo(String action, String why) {
		return new TfException(StatusCode.FAILED_PRECONDITION,
				"The model '%s' has nothing to %s: %s.".formatted(this.reporter.model, action, why), "");
	}

	@Override
	public Optional<ComparedOutputs> comparedOutputs() {
		return Optional.ofNullable(this.evidence)
			.map(latest -> new ComparedOutputs(latest.oldVersion(), latest.newVersion(), latest.comparison().rows(),
					latest.comparison().histograms()));
	}

	@Override
	public JsonNode describe() {
		RolloutTrial current = this.trial;
		Evidence latest = this.evidence;
		ObjectNode status = StoredJson.MAPPER.createObjectNode();
		status.put("phase",
				String.valueOf((current != null) ? current.phase.get() : Phase.IDLE).toLowerCase(Locale.ROOT));
		Optional.ofNullable(this.versions.live()).ifPresent(live -> status.put("live", live.number()));
		if (current != null) {
			status.put("candidate", current.candidate.number());
			if (current.sawStatefulCalls) {
				status.put("note",
						"Calls that change state are not copied. If there are no others, promote or reject it by hand.");
			}
		}
		if (latest != null) {
			ObjectNode found = status.putObject("evidence")
				.put("version", latest.newVersion())
				.put("against", latest.oldVersion())
				.put("rows", latest.comparison().rows())
				.put("minRows", this.options.minRows())
				.put("summary", latest.comparison().toString());
			Map<String, Double> figures = latest.comparison().figures();
			figures.values().removeIf(figure -> figure.isNaN());
			figures.forEach(found::put);
		}
		return status.set("verdicts", this.verdicts.describe());
	}

	void abandonTrial() {
		this.trial = null;
	}

	private record Evidence(long oldVersion, long newVersion, VersionComparison comparison) {
	}

}
