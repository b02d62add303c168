package io.tensorflux.binding.internal;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Compares the names that people give the same thing in Java, in Python and in files. */
public final class NameMatcher {

	private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\d]");

	private NameMatcher() {
	}

	/**
	 * Finds the candidate with that name, or else the only one whose name differs just in
	 * case and punctuation.
	 */
	public static <T> Optional<T> find(String name, Collection<T> candidates, Function<T, String> nameOf) {
		return candidates.stream().filter(candidate -> nameOf.apply(candidate).equals(name)).findFirst().or(() -> {
			List<T> similar = candidates.stream()
				.filter(candidate -> plain(nameOf.apply(candidate)).equals(plain(name)))
				.toList();
			return (similar.size() == 1) ? Optional.of(similar.get(0)) : Optional.empty();
		});
	}

	/** Returns a name without its case and punctuation. */
	public static String plain(String name) {
		return PUNCTUATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
	}

	/** Tells whether one name could be a typo for the other. */
	static boolean looksMisspelt(String name, String wanted) {
		return distance(name, wanted) <= ((plain(wanted).length() > 4) ? 2 : 1);
	}

	/**
	 * Counts the edits that turn one name into the other, apart from case and
	 * punctuation.
	 */
	static int distance(String name, String wanted) {
		String a = plain(name);
		String b = plain(wanted);
		int[] edits = IntStream.rangeClosed(0, b.length()).toArray();
		for (int i = 1; i <= a.length(); i++) {
			int[] before = edits.clone();
			edits[0] = i;
			for (int j = 1; j <= b.length(); j++) {
				edits[j] = Math.min(Math.min(before[j], edits[j - 1]) + 1,
						before[j - 1] + ((a.charAt(i - 1) == b.charAt(j - 1)) ? 0 : 1));
			}
		}
		return edits[b.length()];
	}

}
