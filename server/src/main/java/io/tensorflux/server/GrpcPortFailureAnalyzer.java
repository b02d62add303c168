package io.tensorflux.server;

import java.io.IOException;

import org.jspecify.annotations.Nullable;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.context.ApplicationContextException;

/** Explains a gRPC port that cannot be opened, as Spring Boot does for the HTTP port. */
final class GrpcPortFailureAnalyzer extends AbstractFailureAnalyzer<ApplicationContextException> {

	@Override
	protected @Nullable FailureAnalysis analyze(Throwable rootFailure, ApplicationContextException cause) {
		IOException unbound = findCause(cause, IOException.class);
		if (unbound == null || !String.valueOf(cause.getMessage()).contains("GrpcServerLifecycle")) {
			return null;
		}
		return new FailureAnalysis(
				"The gRPC port cannot be opened. " + unbound.getMessage() + ": "
						+ cause.getMostSpecificCause().getMessage(),
				"Stop what listens there, give another port with --port, or use --port=0 for any free one.", cause);
	}

}
