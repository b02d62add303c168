package io.tensorflux.internal.call;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.TraceException;

/** Finds the user's code on the stack. */
public final class SourceLines {

	/**
	 * How often one method may be on the stack before that counts as recursion without
	 * end.
	 */
	private static final int MAX_DEPTH = 100;

	private static final Pattern OUR_PACKAGES = Pattern
		.compile("io\\.tensorflux(\\.(train|support)|(\\.\\w+)?\\.(internal|spi)(\\..+)?)?");

	private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

	private static final ClassValue<Boolean> IS_USERS = new ClassValue<>() {
		@Override
		protected Boolean computeValue(Class<?> type) {
			String name = type.getName();
			boolean ours = OUR_PACKAGES.matcher(type.getPackageName()).matches();
			return !ours && !name.contains("$$")
					&& Stream.of("org.tensorflow.", "org.springframework.", "java.", "jdk.")
						.noneMatch(name::startsWith);
		}
	};

	private SourceLines() {
	}

	/** Returns the user's innermost line, such as {@code Pricing.java:12}. */
	public static String current() {
		return WALKER.walk(frames -> frames.filter(frame -> IS_USERS.get(frame.getDeclaringClass())).findFirst())
			.map(SourceLines::text)
			.orElse("an unknown line");
	}

	/** Returns an exception in whose problem the user's line replaces "{line}". */
	public static TraceException mistake(String problem, String fix) {
		return new TraceException(problem.replace("{line}", current()), fix);
	}

	/**
	 * Stops runaway recursion while there is stack left: an overflow inside TensorFlow
	 * would kill the JVM.
	 */
	public static void checkDepth() {
		Map<String, Integer> counts = new HashMap<>();
		WALKER.forEach(frame -> {
			if (IS_USERS.get(frame.getDeclaringClass())
					&& counts.merge(frame.getClassName() + "." + frame.getMethodName(), 1, Integer::sum) > MAX_DEPTH) {
				throw recursion(text(frame));
			}
		});
	}

	/** Blames an overflow on the line that is most often on its stack. */
	public static TraceException recursion(StackOverflowError overflow) {
		return recursion(Arrays.stream(overflow.getStackTrace())
			.filter(frame -> frame.getLineNumber() > 0
					&& Stream.of("org.springframework.", "java.", "jdk.", "io.tensorflux.internal.")
						.noneMatch(frame.getClassName()::startsWith))
			.collect(Collectors.groupingBy(frame -> frame.getFileName() + ":" + frame.getLineNumber(),
					Collectors.counting()))
			.entrySet()
			.stream()
			.max(Map.Entry.comparingByValue())
			.map(Map.Entry::getKey)
			.orElse("an unknown line"));
	}

	public static TraceException recursion(String line) {
		return new TraceException(
				"The function calls itself at " + line
						+ ". Tracing follows both branches of a cond, so that never ends.",
				"Write the repetition with Control.whileLoop.");
	}

	private static String text(StackWalker.StackFrame frame) {
		return frame.getFileName() + ":" + frame.getLineNumber();
	}

}
