package io.tensorflux.internal.onnxfile;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.commons.lang3.StringUtils;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** Turns ONNX Runtime's messages, which are written for its own developers, into ours. */
final class OnnxErrors {

	private static final Pattern FAILED_OP = Pattern
		.compile("Non-zero status code returned while running (\\S+) node\\. Name:'(.*?)' Status Message: ");

	private static final Pattern GUARD = Pattern.compile(GuardedOp.PREFIX + "(\\d{1,9})_");

	/** A line of C++ source, and then a function's signature or its bare name. */
	private static final Pattern SOURCE = Pattern.compile(
			"\\S+\\.(?:cc|cpp|h|hpp):\\d+ (?:(?=[^(\\n]*::)[^(\\n]*(?:\\((?:[^()]|\\((?:[^()]|\\([^()]*+\\))*+\\))*+\\)(?: const)?(?:::[^( ]*)?)++(?: \\[with (?:[^\\[\\]]|\\[[^\\]]*+])*+])?|\\S+) ?");

	/** The C++ condition that failed, where an explanation follows it. */
	private static final Pattern CONDITION = Pattern.compile("^.* was false\\. (?=\\S)", Pattern.DOTALL);

	/** A message may repeat a caller's text. */
	private static final int MAX_LENGTH = 2000;

	private OnnxErrors() {
	}

	/** Explains the failure of a call. In a branch or loop, the innermost op is named. */
	static String ofCall(String message, List<String> guardMessages) {
		Matcher failed = FAILED_OP.matcher(message);
		String op = "";
		int end = 0;
		// Only the start is searched, since the rest may be the caller's text.
		while (failed.region(end, message.length()).lookingAt() || (end == 0 && failed.find(0))) {
			Matcher guard = GUARD.matcher(failed.group(2));
			if (guard.lookingAt() && Integer.parseInt(guard.group(1)) < guardMessages.size()) {
				return guardMessages.get(Integer.parseInt(guard.group(1)));
			}
			op = "Its op " + failed.group(1) + (failed.group(2).isEmpty() ? "" : " (" + failed.group(2) + ")")
					+ " says: ";
			end = failed.end();
		}
		return op + plain(message.substring(end));
	}

	/** Explains why a model did not open. */
	static TfException ofLoad(TfException failure, List<String> guardMessages) {
		if (failure.code() != StatusCode.INVALID_ARGUMENT) {
			return failure;
		}
		for (int i = 0; i < guardMessages.size(); i++) {
			if (failure.problem().contains("idx=" + (GuardedOp.FIRST_INDEX + i) + " ")) {
				return new TfException(StatusCode.INVALID_ARGUMENT, guardMessages.get(i),
						"Correct the model, and export it again.");
			}
		}
		String text = ofCall(
				failure.problem().replaceFirst("^(Load model from .*? failed|Exception during initialization): ?", ""),
				guardMessages);
		String fix = "Check the file with onnx.checker in Python, and export it again.";
		if (text.contains("IR version") || text.contains("official released onnx opset")) {
			fix = "Export it for an older opset and IR version, or upgrade com.microsoft.onnxruntime:onnxruntime.";
		}
		else if (text.contains("not a registered function/op") || text.contains("No Op registered")
				|| text.contains("Could not find an implementation")) {
			fix = "Export it without custom ops, and with types that ONNX Runtime computes on a CPU.";
		}
		return new TfException(StatusCode.INVALID_ARGUMENT, "ONNX Runtime refuses it: " + text, fix);
	}

	private static String plain(String message) {
		String text = SOURCE.matcher(StringUtils.abbreviate(message, MAX_LENGTH)).replaceAll("");
		return StringUtils.normalizeSpace(CONDITION.matcher(text).replaceFirst("")).replaceFirst("[.!]?$", ".");
	}

}
