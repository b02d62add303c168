package io.tensorflux.explain.internal;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.InvalidInputException;

/**
 * The sets of inputs that one function's mixtures have had. Each input that only the row
 * or only the baseline gives doubles their number. A signature takes 256 such sets in its
 * life, and half of them are kept for ordinary calls.
 */
final class InputSets {

	private static final int LIMIT = 128;

	private final Set<Set<String>> used = new HashSet<>();

	/** Throws unless there is room for the mixtures of rows with these inputs. */
	synchronized void reserve(List<String> row, List<String> baseline) {
		Set<String> all = new HashSet<>(row);
		all.addAll(baseline);
		List<String> lone = all.stream()
			.filter(name -> row.contains(name) != baseline.contains(name))
			.sorted()
			.toList();
		if (lone.size() < 2) {
			return;
		}
		List<Set<String>> sets = List.of(all);
		for (int i = 0; i < lone.size() && sets.size() <= LIMIT; i++) {
			String name = lone.get(i);
			sets = sets.stream().flatMap(set -> Stream.of(set, without(set, name))).toList();
		}
		if (Stream.concat(this.used.stream(), sets.stream()).distinct().count() > LIMIT) {
			throw new InvalidInputException(
					"Only one of the row and the baseline gives " + lone + ", and each way to mix those needs a graph.",
					"Give them in both, or in neither.");
		}
		this.used.addAll(sets);
	}

	private static Set<String> without(Set<String> set, String name) {
		Set<String> rest = new HashSet<>(set);
		rest.remove(name);
		return rest;
	}

}
