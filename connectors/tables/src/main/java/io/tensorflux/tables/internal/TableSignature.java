package io.tensorflux.tables.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.InputSpecs;

/**
 * A function's inputs and outputs as the columns of a table. An input takes the column
 * with its name, apart from case and punctuation, or else those with its name and a
 * number, such as {@code history_0} to {@code history_15}. The user may choose others:
 * one, a list, a pattern such as {@code pixel*}, or a range such as {@code jan..dec}.
 *
 * @param chosen the columns that the user named for some inputs
 */
public record TableSignature(InputSpecs inputs, List<TensorSpec> outputs, Map<String, List<String>> chosen) {

	private static final Pattern NUMBERED = Pattern.compile("(.*?)(?<!\\d)(\\d{1,9})\\]?\\s*");

	private static final int MAX_NAMES_SHOWN = 30;

	public TableSignature {
		List<String> valid = inputs.specs().stream().map(TensorSpec::name).toList();
		chosen.keySet().stream().filter(name -> !valid.contains(name)).findFirst().ifPresent(name -> {
			throw new ConfigurationException("Columns are chosen for '" + name + "', which is no input.",
					"The inputs are " + valid + ".");
		});
	}

	/** Finds the columns of every input, and throws if one is missing or ambiguous. */
	public ColumnBinding bind(List<String> names) {
		List<List<Integer>> columns = new ArrayList<>();
		for (TensorSpec input : this.inputs.specs()) {
			List<Integer> found = find(input, names);
			if (found.isEmpty() && !this.inputs.optional().contains(input.name())) {
				throw new InvalidInputException(
						"No column gives the input " + input + ". The columns are " + shown(names) + ".",
						"Rename a column, or say which to use.");
			}
			long wanted = Rows.rowOf(input).shape().size();
			if (found.size() > 1 && wanted >= 0 && wanted != found.size()) {
				throw new InvalidInputException("The input %s takes %s in a row, but has the %s columns %s."
					.formatted(input, wanted, found.size(), shown(found.stream().map(names::get).toList())),
						"Say which to use.");
			}
			columns.add(found);
		}
		return new ColumnBinding(names, columns);
	}

	/** Returns the user's choice of columns, with that for one more input. */
	public static Map<String, List<String>> choose(Map<String, List<String>> chosen, String input, String... columns) {
		if (columns.length == 0) {
			throw new ConfigurationException("No columns are given for the input '" + input + "'.",
					"Name at least one.");
		}
		Map<String, List<String>> all = new HashMap<>(chosen);
		all.put(input, List.of(columns));
		return all;
	}

	/** Counts the inputs that have a column here, which tells a header from a title. */
	public long countNamedInputs(List<String> names) {
		return this.inputs.specs().stream().filter(input -> {
			List<String> wanted = this.chosen.get(input.name());
			return (wanted == null) ? !named(input.name(), names).isEmpty() || !numbered(input.name(), names).isEmpty()
					: wanted.stream()
						.flatMap(pattern -> Stream.of(pattern.split("\\.\\.", -1)))
						.anyMatch(part -> !named(part, names).isEmpty() || !like(part, names).isEmpty());
		}).count();
	}

	/**
	 * Returns the columns that float inputs lack here, as far as their names are known.
	 */
	public List<String> absentFloats(List<String> names) {
		return this.inputs.specs()
			.stream()
			.filter(input -> input.type() != null && input.type().isFloating()
					&& !this.inputs.optional().contains(input.name()))
			.flatMap(input -> this.chosen.getOrDefault(input.name(), List.of(input.name())).stream())
			.filter(name -> !name.contains("*") && !name.contains("..") && named(name, names).isEmpty()
					&& numbered(name, names).isEmpty())
			.distinct()
			.toList();
	}

	public List<AnswerColumn> answerColumns(Collection<String> taken) {
		return AnswerColumn.of(this.outputs, taken);
	}

	private List<Integer> find(TensorSpec input, List<String> names) {
		List<String> wanted = this.chosen.get(input.name());
		if (wanted != null) {
			return wanted.stream().flatMap(pattern -> matching(pattern, names).stream()).toList();
		}
		if (!named(input.name(), names).isEmpty()) {
			return List.of(only(input.name(), names));
		}
		List<Integer> numbered = (Rows.rowOf(input).shape().numDimensions() == 0) ? List.of()
				: numbered(input.name(), names);
		for (int i = 1; i < numbered.size(); i++) {
			String before = names.get(numbered.get(i - 1));
			String next = names.get(numbered.get(i));
			if (number(next) != number(before) + 1) {
				throw new InvalidInputException("The numbered columns of the input '%s' go from '%s' to '%s'."
					.formatted(input.name(), before, next),
						"Number them without gaps or repeats, or say which to use.");
			}
		}
		return numbered;
	}

	private static List<Integer> matching(String pattern, List<String> names) {
		int dots = pattern.indexOf("..");
		if (dots > 0 && !names.contains(pattern)) {
			int from = only(pattern.substring(0, dots), names);
			int to = only(pattern.substring(dots + 2), names);
			return IntStream.rangeClosed(0, Math.abs(to - from))
				.mapToObj(step -> from + step * Integer.signum(to - from))
				.toList();
		}
		return (pattern.contains("*") && !names.contains(pattern)) ? requireSome(like(pattern, names), pattern, names)
				: List.of(only(pattern, names));
	}

	private static int only(String name, List<String> names) {
		List<Integer> found = requireSome(named(name, names), name, names);
		if (found.size() > 1) {
			throw new InvalidInputException("The columns %s and %s are both named like '%s'."
				.formatted(found.get(0) + 1, found.get(1) + 1, name), "Rename one.");
		}
		return found.get(0);
	}

	private static List<Integer> requireSome(List<Integer> found, String wanted, List<String> names) {
		if (found.isEmpty()) {
			throw new InvalidInputException("There is no column '" + wanted + "'.",
					"The columns are " + shown(names) + ".");
		}
		return found;
	}

	private static List<Integer> named(String name, List<String> names) {
		String plain = NameMatcher.plain(name);
		List<Integer> exact = where(names, name::equals);
		return (!exact.isEmpty() || plain.isEmpty()) ? exact
				: where(names, other -> NameMatcher.plain(other).equals(plain));
	}

	private static List<Integer> numbered(String name, List<String> names) {
		String plain = NameMatcher.plain(name);
		return byNumber(where(names, other -> {
			Matcher parts = NUMBERED.matcher(other);
			return parts.matches() && NameMatcher.plain(parts.group(1)).equals(plain);
		}), names);
	}

	private static List<Integer> like(String pattern, List<String> names) {
		if (!pattern.contains("*")) {
			return List.of();
		}
		Pattern regex = Pattern.compile(
				Stream.of(pattern.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(".*")),
				Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
		List<Integer> found = where(names, name -> !name.isBlank() && regex.matcher(name.strip()).matches());
		boolean oneSeries = found.stream().map(names::get).allMatch(NUMBERED.asMatchPredicate()) && found.stream()
			.map(column -> NUMBERED.matcher(names.get(column).strip()).replaceFirst("$1"))
			.distinct()
			.count() == 1;
		return oneSeries ? byNumber(found, names) : found;
	}

	/** Sorts by the number, since tools that sort names put x_10 before x_2. */
	private static List<Integer> byNumber(List<Integer> columns, List<String> names) {
		return columns.stream().sorted(Comparator.comparingInt(column -> number(names.get(column)))).toList();
	}

	private static int number(String name) {
		return Integer.parseInt(NUMBERED.matcher(name).replaceFirst("$2"));
	}

	private static List<Integer> where(List<String> names, Predicate<String> test) {
		return IntStream.range(0, names.size()).filter(column -> test.test(names.get(column))).boxed().toList();
	}

	private static String shown(List<String> names) {
		return names.stream()
			.limit(MAX_NAMES_SHOWN)
			.map(ErrorText::shorten)
			.collect(Collectors.joining(", ", "[", (names.size() > MAX_NAMES_SHOWN) ? ", ...]" : "]"));
	}

}
