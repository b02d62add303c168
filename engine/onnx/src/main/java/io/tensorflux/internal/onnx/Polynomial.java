package io.tensorflux.internal.onnx;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A sum of products of named values. Exporters write the same formula in many orders, and
 * all of them give the same polynomial.
 *
 * @param terms the factor of each product, whose names are sorted. No factor is zero.
 */
record Polynomial(Map<List<String>, Double> terms) {

	/** Exporters round a constant such as the root of two to seven digits or so. */
	private static final double SAME_FACTOR = 1e-6;

	static Polynomial of(double constant) {
		return new Polynomial((constant == 0) ? Map.of() : Map.of(List.of(), constant));
	}

	static Polynomial named(String name) {
		return new Polynomial(Map.of(List.of(name), 1.0));
	}

	Polynomial plus(Polynomial other) {
		Map<List<String>, Double> sum = new HashMap<>(this.terms);
		other.terms.forEach((names, factor) -> sum.merge(names, factor, Double::sum));
		sum.values().removeIf(factor -> factor == 0);
		return new Polynomial(sum);
	}

	Polynomial minus(Polynomial other) {
		return plus(other.times(-1));
	}

	Polynomial times(double factor) {
		return times(of(factor));
	}

	Polynomial times(Polynomial other) {
		Polynomial product = of(0);
		for (Map.Entry<List<String>, Double> own : this.terms.entrySet()) {
			for (Map.Entry<List<String>, Double> theirs : other.terms.entrySet()) {
				product = product.plus(new Polynomial(
						Map.of(Stream.concat(own.getKey().stream(), theirs.getKey().stream()).sorted().toList(),
								own.getValue() * theirs.getValue())));
			}
		}
		return product;
	}

	/** Returns its value, if it has no names. */
	Optional<Double> constant() {
		return names().isEmpty() ? Optional.of(this.terms.getOrDefault(List.of(), 0.0)) : Optional.empty();
	}

	Set<String> names() {
		return this.terms.keySet().stream().flatMap(List::stream).collect(Collectors.toCollection(TreeSet::new));
	}

	boolean isCloseTo(Polynomial other) {
		return this.terms.keySet().equals(other.terms.keySet()) && this.terms.entrySet()
			.stream()
			.allMatch(
					term -> Math.abs(other.terms.getOrDefault(term.getKey(), 0.0) / term.getValue() - 1) < SAME_FACTOR);
	}

}
