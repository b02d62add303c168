package io.tensorflux.internal.graph;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/**
 * Keeps the results that nobody reads off the heap. Running a smaller graph instead would
 * need a session, a trial and a proof for each set of outputs that callers think of.
 */
public record SkippingControl(CallControl caller, IntPredicate skipped) implements CallControl {

	/** Takes the place of a result that was skipped. */
	public static final Tensor SKIPPED = Tensor.zeros(DType.BOOL, 0, 0, 0);

	/** Returns the control for a graph whose results belong to the outputs so named. */
	public static CallControl of(CallControl caller, List<String> outputs) {
		Set<String> wanted = caller.wantedOutputs();
		return (wanted != null) ? new SkippingControl(caller, result -> !wanted.contains(outputs.get(result))) : caller;
	}

	@Override
	public boolean skips(int result) {
		return this.skipped.test(result);
	}

	@Override
	public Duration timeLimit() {
		return this.caller.timeLimit();
	}

	@Override
	public boolean isCancelled() {
		return this.caller.isCancelled();
	}

	@Override
	public void beforeCopy(OutputSize output) {
		this.caller.beforeCopy(output);
	}

}
