package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.optimize.TrialInputs.Kind;
import io.tensorflux.internal.support.AnswerComparison;
import io.tensorflux.internal.support.LoadPace;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/**
 * Records what the saved graph does with the samples and with each kind of made-up input,
 * and compares a faster graph with that.
 */
final class GraphTrial {

	private static final int MAX_SAMPLES = 8;

	/** The lengths to try for an open axis. Some networks need a certain picture size. */
	private static final List<Long> OPEN_LENGTHS = List.of(32L, 224L, 1L);

	private static final long MAX_OUTPUT_BYTES = 16 << 20;

	/**
	 * Every op rounds, so a faster graph may move an answer this many times as far as the
	 * last bits of the input alone do.
	 */
	private static final int TIMES_THE_INPUTS_ROUNDING = 4;

	private static final int NUDGES = 3;

	/**
	 * The size of an ordinary input. Zeros are rounded as it is, after their first bias.
	 */
	private static final float USUAL_SIZE = 0.5f;

	static final CallControl CONTROL = new CallControl() {

		@Override
		public Duration timeLimit() {
			return Duration.ofSeconds(10);
		}

		@Override
		public void beforeCopy(OutputSize output) {
			if (output.heapBytes() > MAX_OUTPUT_BYTES) {
				throw new TfException(StatusCode.RESOURCE_EXHAUSTED, "The answer is too large to compare.", "");
			}
		}

	};

	private final GraphCall saved;

	private final DeclaredArguments declared;

	private final List<Case> answered = new ArrayList<>();

	/** The inputs that the saved graph refuses, which a faster one must not answer. */
	private final List<List<Tensor>> refused = new ArrayList<>();

	private final Set<List<Tensor>> tried = new HashSet<>();

	/** The cases that each faster graph has answered. */
	private final IdentityHashMap<GraphCall, List<Case>> taken = new IdentityHashMap<>();

	/** Set once an input has run out of time, as the next ones probably would. */
	private boolean timedOut;

	private GraphTrial(GraphCall saved, DeclaredArguments declared) {
		this.saved = saved;
		this.declared = declared;
	}

	/** Runs the saved graph on all inputs. Returns null if it answers none. */
	static @Nullable GraphTrial of(GraphCall saved, DeclaredArguments declared, List<List<Tensor>> samples,
			TrialInputs inputs) {
		GraphTrial trial = new GraphTrial(saved, declared);
		samples.stream().filter(declared::accept).limit(MAX_SAMPLES).forEach(sample -> trial.record(null, sample));
		List<Tensor> sample = trial.answered.isEmpty() ? null : trial.answered.get(0).arguments;
		for (long length : OPEN_LENGTHS) {
			for (Kind kind : Kind.values()) {
				// Once the first kinds are refused, the length is probably what is wrong.
				boolean promising = !trial.answered.isEmpty() || kind == Kind.FRACTIONS || kind == Kind.ZEROS;
				if (promising && !trial.timedOut && (!kind.changesLengths() || declared.haveOpenLengths())) {
					inputs.make(kind, sample, length).ifPresent(arguments -> trial.record(kind, arguments));
				}
			}
			if (!trial.answered.isEmpty()) {
				return trial;
			}
		}
		return null;
	}

	/** Returns a comparison that knows how large this graph's outputs usually are. */
	AnswerComparison elementByElement() {
		return AnswerComparison.elementByElement(this.answered.stream().map(Case::answer).toList());
	}

	/**
	 * Returns how far the saved graph's own answer moves when a wave changes in its last
	 * bits. A graph that magnifies those would magnify any change in its rounding, also
	 * where the trial happens to see none.
	 */
	double magnifiedRounding(AnswerComparison comparison) {
		return this.answered.stream()
			.filter(known -> known.kind == Kind.SLOW_WAVE)
			.mapToDouble(wave -> moveOfNudge(wave, comparison, 0, 0))
			.max()
			.orElse(0);
	}

	/**
	 * Tells whether each answer that moved beyond the limit is one that the saved graph
	 * itself moves about as far when its input changes in the last bits. A deep network
	 * does that. No answer may move further than the audit would let it.
	 */
	boolean differsOnlyByRounding(Result result, AnswerComparison comparison, double limit) {
		return result.deviation(comparison) <= LiveAudit.TIMES_THE_TRIALS_LIMIT * limit
				&& result.pairs.stream().allMatch(pair -> {
					double deviation = comparison.deviation(pair.saved.answer, pair.faster);
					return deviation <= limit || IntStream.range(0, NUDGES)
						.anyMatch(seed -> deviation <= TIMES_THE_INPUTS_ROUNDING
								* moveOfNudge(pair.saved, comparison, seed, USUAL_SIZE));
				});
	}

	private double moveOfNudge(Case known, AnswerComparison comparison, int seed, float leastSize) {
		return answer(this.saved, TrialInputs.nudged(known.arguments, seed, leastSize))
			.map(answer -> comparison.deviation(known.answer, answer))
			.orElse(0.0);
	}

	/** Runs a faster graph on all inputs, and leaves out those on which it fails. */
	Result run(GraphCall faster) {
		List<Pair> pairs = new ArrayList<>();
		this.answered
			.forEach(known -> answer(faster, known.arguments).ifPresent(answer -> pairs.add(new Pair(known, answer))));
		this.taken.put(faster, pairs.stream().map(Pair::saved).toList());
		return new Result(pairs, this.answered.size(),
				this.refused.stream().anyMatch(arguments -> answer(faster, arguments).isPresent()));
	}

	/** Returns the first input that all those graphs answered in their {@link #run}. */
	List<Tensor> answeredByAll(List<GraphCall> graphs) {
		return this.answered.stream()
			.filter(known -> graphs.stream()
				.allMatch(graph -> this.taken.getOrDefault(graph, List.of()).contains(known)))
			.findFirst()
			.orElseThrow(() -> new TfException(StatusCode.ABORTED, "The faster graphs take no input in common.",
					"")).arguments;
	}

	private void record(@Nullable Kind kind, List<Tensor> arguments) {
		if (!this.declared.accept(arguments) || !this.tried.add(arguments)) {
			return;
		}
		LoadPace.yieldToCalls();
		try {
			this.answered.add(new Case(kind, arguments, this.saved.call(List.of(arguments), CONTROL)));
		}
		catch (ClosedException closed) {
			throw closed;
		}
		catch (TfException failure) {
			this.timedOut |= failure.code() == StatusCode.DEADLINE_EXCEEDED;
			if (OptimizedCall.isGraphsOwn(failure)) {
				this.refused.add(arguments);
			}
		}
	}

	private static Optional<List<Tensor>> answer(GraphCall call, List<Tensor> arguments) {
		LoadPace.yieldToCalls();
		try {
			return Optional.of(call.call(List.of(arguments), CONTROL));
		}
		catch (TfException failure) {
			if (OptimizedCall.isGraphsOwn(failure)) {
				return Optional.empty();
			}
			throw failure;
		}
	}

	/** An input, which is a sample if it has no kind, and the saved graph's answer. */
	record Case(@Nullable Kind kind, List<Tensor> arguments, List<Tensor> answer) {
	}

	/** A case, and what the faster graph answered to it. */
	record Pair(Case saved, List<Tensor> faster) {
	}

	/**
	 * What a faster graph did.
	 *
	 * @param pairs the cases that it answered, the samples first
	 * @param cases how many the saved graph answered
	 * @param answersRefused whether it answered an input that the saved graph refuses
	 */
	record Result(List<Pair> pairs, int cases, boolean answersRefused) {

		/** A graph that leaves most calls to the saved one only adds to their time. */
		boolean takesOrdinaryCalls() {
			return 3 * this.pairs.size() >= this.cases;
		}

		List<Tensor> firstArguments() {
			return this.pairs.get(0).saved.arguments;
		}

		double deviation(AnswerComparison comparison) {
			return worst(this.pairs, comparison);
		}

		/**
		 * Counts only the samples, or else the first made-up input, for their values. The
		 * user states a tolerance for real inputs, and not for extreme ones.
		 */
		double deviationOfOrdinaryCalls(AnswerComparison comparison) {
			List<Pair> samples = this.pairs.stream().filter(pair -> pair.saved.kind == null).toList();
			boolean sameForm = Double.isFinite(deviation(comparison));
			return sameForm ? worst(samples.isEmpty() ? this.pairs.subList(0, 1) : samples, comparison)
					: Double.POSITIVE_INFINITY;
		}

		private double worst(List<Pair> some, AnswerComparison comparison) {
			DoubleStream deviations = some.stream()
				.mapToDouble(pair -> comparison.deviation(pair.saved.answer, pair.faster));
			return this.answersRefused ? Double.POSITIVE_INFINITY : deviations.max().orElse(0);
		}

	}

}
