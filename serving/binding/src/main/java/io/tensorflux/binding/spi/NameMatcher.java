package io.tensorflux.binding.spi;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

import org.apache.commons.lang3.StringUtils;

/** Compares the names that people give the same thing in Java, in Python and in files. */
public interface NameMatcher {

	Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\d]");

	/** Finds the exact name, or else the only one with the same {@link #plain} form. */
	static <T> Optional<T> find(String name, Collection<T> candidates, Function<T, String> nameOf) {
		return candidates.stream().filter(candidate -> nameOf.apply(candidate).equals(name)).findFirst().or(() -> {
			List<T> similar = candidates.stream()
				.filter(candidate -> plain(nameOf.apply(candidate)).equals(plain(name)))
				.toList();
			return (similar.size() == 1) ? Optional.of(similar.get(0)) : Optional.empty();
		});
	}

	/** Returns a name without its case and punctuation. */
	static String plain(String name) {
		return PUNCTUATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
	}

	/** Tells whether one name could be a typo for the other. */
	static boolean looksMisspelt(String name, String wanted) {
		return distance(name, wanted) <= ((plain(wanted).length() > 4) ? 2 : 1);
	}

	/** Counts the edits between two names, apart from case and punctuation. */
	@SuppressWarnings("deprecation") // Its successor would need one more library.
	static int distance(String name, String wanted) {
		return StringUtils.getLevenshteinDistance(plain(name), plain(wanted));
	}

}
