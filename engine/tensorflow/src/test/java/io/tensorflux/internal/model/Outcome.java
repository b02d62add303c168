package io.tensorflux.internal.model;

import java.util.Arrays;

import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/** What a call with one output of floats ended in: an answer, or a failure. */
public record Outcome(Tensor answer, StatusCode failure) {

	public static Outcome of(GraphFunction function, Tensors inputs) {
		try {
			return new Outcome(function.call(inputs).single(), null);
		}
		catch (TfException failure) {
			return new Outcome(null, failure.code());
		}
	}

	/**
	 * Asserts the same failure, or the same shape, NaNs, infinities and rounded values.
	 */
	public void isMatchedBy(Outcome other) {
		assertThat(other.failure).isEqualTo(this.failure);
		if (this.failure != null) {
			return;
		}
		assertThat(other.answer.shape()).isEqualTo(this.answer.shape());
		double[] wanted = this.answer.toDoubleArray();
		double[] found = other.answer.toDoubleArray();
		double largest = Arrays.stream(wanted).filter(Double::isFinite).map(Math::abs).max().orElse(0);
		for (int i = 0; i < wanted.length; i++) {
			if (Double.isFinite(wanted[i])) {
				assertThat(found[i]).isCloseTo(wanted[i], within(1e-3 * Math.abs(wanted[i]) + 2e-5 * largest + 1e-30));
			}
			else {
				assertThat((Object) found[i]).isEqualTo(wanted[i]);
			}
		}
	}

}
