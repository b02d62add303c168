package io.tensorflux.repository.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

/**
 * Calls a signature of a new version with rows that the live version may answer. The live
 * one is called only if an answer is in doubt, since it has callers to serve.
 */
final class SideBySide {

	private static final Duration TIMEOUT = Duration.ofSeconds(10);

	/** How calls fail or change their form, as clauses. */
	final Set<String> changes = new LinkedHashSet<>();

	/** Which outputs have no finite value any more, as clauses. */
	final Set<String> notFinite = new LinkedHashSet<>();

	private final SavedSignature live;

	private final SavedSignature next;

	/** The two must declare compatible signatures. */
	SideBySide(SavedSignature live, SavedSignature next) {
		this.live = live;
		this.next = next;
		if (live.stateWriter().isEmpty() && next.stateWriter().isEmpty()) {
			Tensors zeros = MadeUpInputs.of(live);
			Tensors small = varied(zeros, 1);
			Set<String> lost = compare(small, false);
			if (!lost.isEmpty()) {
				// A sound model may take the logarithm of a difference, or divide by one.
				lost.retainAll(compare(varied(zeros, 100), false));
			}
			if (!zeros.equals(small)) {
				// It may also divide by its input's norm, so answers to zeros need not be
				// finite.
				compare(zeros, false);
			}
			Invoker.of(live)
				.served(live)
				.exampleInputs()
				.filter(sample -> !sample.equals(zeros))
				.ifPresent(sample -> lost.addAll(compare(sample, true)));
			lost.forEach(name -> this.notFinite
				.add("the output '" + name + "' has no finite value where the live version's has"));
		}
	}

	/**
	 * Returns two rows if rows are independent. Floats become fractions of the scale, and
	 * other numbers 1, since an id of 0 often stands for padding.
	 */
	private Tensors varied(Tensors zeros, double scale) {
		boolean takesRows = this.live.rowProof().outcome() == RowProof.Outcome.PROVEN && this.live.inputSpecs()
			.required()
			.stream()
			.allMatch(input -> input.shape().numDimensions() > 0 && input.shape().get(0) < 0);
		Random random = new Random(0);
		return zeros.map(row -> takesRows ? Tensor.concat(List.of(row, row)) : row)
			.map(input -> !isReal(input) ? input
					: Tensor
						.of(random.doubles(input.size(), 0.1, 0.9)
							.map(fraction -> input.type().isFloating() ? fraction * scale : 1)
							.toArray())
						.cast(input.type())
						.reshape(input.shape().asArray()));
	}

	/**
	 * Notes the changes, and returns the outputs that only the live version keeps finite.
	 * @param isSample whether the inputs may be a real request, which no note may quote
	 */
	private Set<String> compare(Tensors inputs, boolean isSample) {
		Set<String> lost = new LinkedHashSet<>();
		Tensors answer;
		try {
			answer = this.next.run(List.of(inputs), false, CallControl.within(TIMEOUT));
		}
		catch (TfException thrown) {
			TfException failure = isSample ? ErrorText.withoutValues(thrown) : thrown;
			if (liveAnswer(inputs).isPresent()) {
				if (failure instanceof ClosedException || LoadRetry.mayPass(failure)) {
					// This has the version tried again, since a busy machine may be to
					// blame.
					throw failure;
				}
				this.changes.add("it fails on rows that the live version answers (" + failure.problem().strip() + ")");
			}
			return lost;
		}
		List<TensorSpec> doubtful = this.live.signature()
			.outputs()
			.stream()
			.filter(old -> isInDoubt(old, answer.get(old.name())))
			.toList();
		Tensors known = doubtful.isEmpty() ? null : liveAnswer(inputs).orElse(null);
		for (TensorSpec old : doubtful) {
			if (known != null && !known.get(old.name()).isRagged()) {
				compareShapes(old, known.get(old.name()), answer.get(old.name()));
				if (hasNoFiniteValue(answer.get(old.name())) && !hasNoFiniteValue(known.get(old.name()))) {
					lost.add(old.name());
				}
			}
		}
		return lost;
	}

	private boolean isInDoubt(TensorSpec old, Tensor output) {
		return !output.isRagged() && (old.shape().isUnknown() || !old.equals(nextSpec(old)) || !old.accepts(output)
				|| hasNoFiniteValue(output));
	}

	/**
	 * A length that both versions leave open may depend on the weights, as a text's does.
	 */
	private void compareShapes(TensorSpec old, Tensor before, Tensor after) {
		if (!Shapes.same(before.shape(), after.shape())
				&& (before.rank() != after.rank() || !old.accepts(after) || !nextSpec(old).accepts(before))) {
			this.changes.add("the output '%s' has the shape %s where the live version gives %s".formatted(old.name(),
					Shapes.text(after.shape()), Shapes.text(before.shape())));
		}
	}

	private TensorSpec nextSpec(TensorSpec old) {
		return this.next.signature()
			.outputs()
			.stream()
			.filter(output -> output.name().equals(old.name()))
			.findFirst()
			.orElseThrow();
	}

	private Optional<Tensors> liveAnswer(Tensors inputs) {
		try {
			return Optional.of(this.live.run(List.of(inputs), false, CallControl.within(TIMEOUT)));
		}
		catch (TfException refusedToo) {
			return Optional.empty();
		}
	}

	private static boolean isReal(Tensor input) {
		return !input.isRagged()
				&& (input.type().isFloating() || input.type().isInteger() || input.type() == DType.BOOL);
	}

	private static boolean hasNoFiniteValue(Tensor output) {
		return output.type().isFloating() && output.size() > 0
				&& Arrays.stream(output.toDoubleArray()).noneMatch(Double::isFinite);
	}

}
