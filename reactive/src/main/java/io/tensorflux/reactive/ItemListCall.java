package io.tensorflux.reactive;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

/**
 * One call of a method with {@link TfShared} values and a list of items. The items are
 * one input, since a model may compare them. They go as separate rows only if the model
 * takes one item at a time, or if that gives the same answers and is needed: to let a bad
 * item fail alone, or because their shapes differ.
 */
final class ItemListCall {

	private final ClientMethod method;

	private final @Nullable Object[] arguments;

	private final List<?> items;

	/** The input of each item as a row, once that has been needed. */
	private List<CallInput> rows = List.of();

	/** How many items are joined in the call's first input, or zero if they are rows. */
	private int joined;

	ItemListCall(ClientMethod method, @Nullable Object[] arguments) {
		this.method = method;
		this.items = copyOf(arguments[method.form().place()]);
		this.arguments = method.form().rowWith(arguments, null);
	}

	List<CallInput> inputs(LeasedVersion version) {
		RowBinding binding = this.method.binding(version.function());
		if (binding.takesLists() && !this.items.isEmpty() && this.method.form().outcome() == null) {
			try {
				return List.of(join(this.items, binding, version));
			}
			catch (RuntimeException unfit) {
				// Encoding each row tells which item is bad, if any is.
			}
		}
		this.rows = this.method.toInputs(IntStream.range(0, this.items.size()).mapToObj(this::row).toList())
			.apply(version);
		List<?> good = IntStream.range(0, this.rows.size())
			.filter(i -> this.rows.get(i).error() == null)
			.mapToObj(this.items::get)
			.toList();
		if (good.isEmpty() || !binding.takesLists()
				|| version.function().keepsItemsApart(binding.encodeList(this.arguments, good.subList(0, 1)))) {
			return this.rows;
		}
		// The bad items go along, so that the meters count them.
		List<CallInput> inputs = new ArrayList<>(List.of(join(good, binding, version)));
		this.rows.stream().filter(row -> row.error() != null).forEach(inputs::add);
		return inputs;
	}

	List<Object> answers(CallResult result) {
		RowBinding binding = this.method.binding(result.function());
		if (this.joined > 0 && this.method.form().outcome() == null) {
			return binding.decodeList(result.only().get(), this.arguments, this.items);
		}
		List<Object> answers = new ArrayList<>();
		int next = 0;
		for (CallInput row : this.rows) {
			int index = answers.size();
			CallOutput output = result.outputs().get((this.joined > 0) ? 0 : index);
			if (row.error() != null) {
				output = CallOutput.failed(row, row.error());
			}
			else if (this.joined > 0 && output.error() == null) {
				output = CallOutput.answered(row, binding.rowOf(output.get(), next++, this.joined));
			}
			answers.add(this.method.answer(binding, row(index), output, index));
		}
		return answers;
	}

	static Object toArray(List<Object> answers, Class<?> element) {
		Object array = Array.newInstance(element, answers.size());
		for (int i = 0; i < answers.size(); i++) {
			if (array instanceof float[] scores) {
				// Reflection would take longer than a small model does.
				scores[i] = (Float) answers.get(i);
			}
			else {
				Array.set(array, i, answers.get(i));
			}
		}
		return array;
	}

	/** The number of items never splits a list. Its size may, where the proof allows. */
	private CallInput join(List<?> chosen, RowBinding binding, LeasedVersion version) {
		Tensors tensors = binding.encodeList(this.arguments, chosen);
		BatchOptions options = version.function().options();
		CallInput input = CallInput.arguments(tensors);
		this.joined = chosen.size();
		return ((this.joined > options.maxRows() && input.bytes() <= options.maxBytes()) ? CallInput.whole(tensors)
				: input)
			.withOutputs(binding.outputs());
	}

	private @Nullable Object[] row(int index) {
		return this.method.form().rowWith(this.arguments, this.items.get(index));
	}

	private static List<?> copyOf(@Nullable Object items) {
		if (items == null) {
			throw new InvalidInputException("The list of rows is null.", "Give it a value.");
		}
		if (items instanceof Collection<?> collection) {
			return Arrays.asList(collection.toArray());
		}
		if (items instanceof Object[] array) {
			return Arrays.asList(array.clone());
		}
		return (items instanceof Iterable<?> elements) ? StreamSupport.stream(elements.spliterator(), false).toList()
				: IntStream.range(0, Array.getLength(items)).mapToObj(i -> Array.get(items, i)).toList();
	}

}
