package io.tensorflux.internal.function;

import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.support.ModelFaults;

/** Adds the failed op and its source line to a message from TensorFlow. */
final class FailureLines {

	private static final Pattern NODE = Pattern.compile("\\{\\{node ([^}\\s]+)}}|\\[\\[(?:node )?([^\\]{\\s]+)]]");

	private static final Pattern MARKUP = Pattern.compile(" ?\\[\\[(?:\\{\\{node [^}]*}}|(?:node )?[^\\]{\\s]+)]]");

	private FailureLines() {
	}

	static TfException locate(String subject, TfException failure, Map<String, String> lines) {
		if (failure.getClass() != TfException.class) {
			return failure;
		}
		// Inlining and optimising put prefixes and suffixes on our names.
		Optional<String> op = NODE.matcher(failure.problem())
			.results()
			.map(found -> (found.group(1) != null) ? found.group(1) : found.group(2))
			.flatMap(reported -> lines.keySet()
				.stream()
				.filter(reported::contains)
				.max(Comparator.<String, Boolean>comparing(reported::endsWith).thenComparing(String::length))
				.stream())
			.findFirst();
		String problem = op.isPresent() ? MARKUP.matcher(failure.problem()).replaceAll("") : failure.problem();
		String line = op.map(lines::get).orElse("");
		String located = subject + " failed" + (line.isEmpty() ? "" : " in " + line) + ": " + problem;
		Optional<InvalidInputException> refusal = SizeLimit.refusalIn(failure,
				subject + (line.isEmpty() ? "" : ", in " + line + ","));
		if (refusal.isPresent()) {
			return refusal.get();
		}
		// The description of an op starts with its type.
		if (ModelFaults.isUndecodable(failure, line)) {
			return ModelFaults.undecodable(located);
		}
		return new TfException(ModelFaults.isModelsOwn(failure) ? StatusCode.INTERNAL : failure.code(), located,
				failure.fix());
	}

}
