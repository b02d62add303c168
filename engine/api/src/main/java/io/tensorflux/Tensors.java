package io.tensorflux;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;

/**
 * An immutable, ordered group of named tensors: the arguments or the results of a call.
 */
public final class Tensors {

	private final List<String> names;

	private final List<Tensor> values;

	private Tensors(List<String> names, List<Tensor> values) {
		this.names = names;
		this.values = values;
	}

	/** Makes a group of one. */
	public static Tensors of(String name, Tensor value) {
		return new Tensors(List.of(name), List.of(value));
	}

	/** Makes a group of two. For more, go on with {@link #with}. */
	public static Tensors of(String name1, Tensor value1, String name2, Tensor value2) {
		return of(List.of(name1, name2), List.of(value1, value2));
	}

	/**
	 * Makes a group in the order of a {@link LinkedHashMap} or {@link SortedMap}. Any
	 * other map is sorted by name.
	 */
	public static Tensors of(Map<String, Tensor> values) {
		String[] names = new String[values.size()];
		Tensor[] tensors = new Tensor[names.length];
		int index = 0;
		boolean ordered = names.length < 2 || values instanceof LinkedHashMap || values instanceof SortedMap;
		for (Map.Entry<String, Tensor> entry : (ordered ? values : new TreeMap<>(values)).entrySet()) {
			names[index] = entry.getKey();
			tensors[index++] = present(entry.getKey(), entry.getValue());
		}
		return new Tensors(List.of(names), List.of(tensors));
	}

	/** Pairs distinct names with as many tensors. */
	public static Tensors of(List<String> names, List<Tensor> values) {
		if (names.size() != values.size() || (names.size() > 1 && new HashSet<>(names).size() < names.size())) {
			throw new InvalidInputException("Cannot pair the names %s with %s tensors.".formatted(names, values.size()),
					"Give each tensor one name of its own.");
		}
		for (int i = 0; i < names.size(); i++) {
			present(names.get(i), values.get(i));
		}
		return new Tensors(List.copyOf(names), List.copyOf(values));
	}

	/**
	 * Returns a group with this tensor added at the end, or put in the place of the one
	 * of that name.
	 */
	public Tensors with(String name, Tensor value) {
		Map<String, Tensor> all = toMap();
		all.put(name, value);
		return of(all);
	}

	/** Returns a group with the same names, and each tensor transformed. */
	public Tensors map(UnaryOperator<Tensor> transform) {
		Tensor[] mapped = new Tensor[size()];
		for (int i = 0; i < mapped.length; i++) {
			mapped[i] = transform.apply(this.values.get(i));
		}
		return new Tensors(this.names, List.of(mapped));
	}

	/**
	 * Returns the tensor of that name.
	 * @throws UnknownNameException if there is none
	 */
	public Tensor get(String name) {
		int index = this.names.indexOf(name);
		if (index < 0) {
			throw new UnknownNameException("There is no tensor '" + name + "'.", this.names);
		}
		return this.values.get(index);
	}

	/**
	 * Returns the tensor at that position.
	 * @throws InvalidInputException if there is none
	 */
	public Tensor get(int index) {
		if (index < 0 || index >= size()) {
			throw new InvalidInputException("There is no tensor %s among %s.".formatted(index, this.names),
					"Count from 0.");
		}
		return this.values.get(index);
	}

	/**
	 * Returns the only tensor.
	 * @throws InvalidInputException if there are several, or none
	 */
	public Tensor single() {
		if (size() != 1) {
			throw new InvalidInputException(
					"Expected a single tensor, but there are " + size() + ": " + this.names + ".",
					"Pick one with get(name).");
		}
		return this.values.get(0);
	}

	/** Returns the number of tensors. */
	public int size() {
		return this.values.size();
	}

	/** Returns the names, in order. */
	public List<String> names() {
		return this.names;
	}

	/** Returns the tensors, in order. */
	public List<Tensor> values() {
		return this.values;
	}

	/** Returns a new map, in the group's order. */
	public Map<String, Tensor> toMap() {
		Map<String, Tensor> map = new LinkedHashMap<>();
		for (int i = 0; i < size(); i++) {
			map.put(this.names.get(i), this.values.get(i));
		}
		return map;
	}

	/** Compares names and tensors, whatever their order. */
	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof Tensors that && toMap().equals(that.toMap());
	}

	@Override
	public int hashCode() {
		return toMap().hashCode();
	}

	@Override
	public String toString() {
		return toMap().toString();
	}

	private static Tensor present(String name, @Nullable Tensor value) {
		if (value == null) {
			throw new InvalidInputException("The tensor for '" + name + "' is null.", "Give it a value.");
		}
		return value;
	}

}
