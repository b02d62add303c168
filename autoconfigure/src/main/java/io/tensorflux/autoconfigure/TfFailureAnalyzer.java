package io.tensorflux.autoconfigure;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

import io.tensorflux.TfException;

/**
 * Shows a failure at start-up as what happened and what to do, which every
 * {@link TfException} carries.
 */
final class TfFailureAnalyzer extends AbstractFailureAnalyzer<TfException> {

	@Override
	protected FailureAnalysis analyze(Throwable rootFailure, TfException cause) {
		return new FailureAnalysis(cause.problem(), cause.fix(), cause);
	}

}
