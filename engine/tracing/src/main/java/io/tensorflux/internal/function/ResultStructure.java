package io.tensorflux.internal.function;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;

import io.tensorflux.DatasetOperand;
import io.tensorflux.OperandList;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TraceException;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Reflection;

/**
 * What a body returned, taken apart into named operands, and the way to put other
 * operands together in the same form.
 */
final class ResultStructure {

	private final List<String> names = new ArrayList<>();

	final List<Output<?>> values = new ArrayList<>();

	/** Puts other operands together in the same form. */
	final Assembler assembler;

	/** The structure of the elements, if the result is a dataset. */
	@Nullable List<TensorSpec> datasetElement;

	ResultStructure(Ops tf, @Nullable Object result) {
		this.assembler = (result == null) ? (other, operands) -> null : split(tf, result, "");
		if (new HashSet<>(this.names).size() < this.names.size()) {
			throw mistake("has two parts of one name: " + this.names);
		}
	}

	List<String> names() {
		return List.copyOf(this.names);
	}

	private Assembler split(Ops tf, @Nullable Object part, String path) {
		if (part instanceof Tensor tensor) {
			split(tf, Recorder.constant(tf, tensor), path);
			return (other, operands) -> tensor;
		}
		if (part instanceof Operand<?> operand) {
			int index = this.values.size();
			this.names.add(path.isEmpty() ? "output_0" : path);
			this.values.add(operand.asOutput());
			return (other, operands) -> operands.get(index);
		}
		if (part instanceof DatasetOperand dataset && path.isEmpty()) {
			List<TensorSpec> element = dataset.element();
			this.datasetElement = element;
			split(tf, dataset.variant(), "dataset");
			return (other, operands) -> DatasetOperand.of(operands.get(0), element);
		}
		if (part instanceof OutputList list && !list.names().isEmpty()) {
			List<Assembler> parts = list.names()
				.stream()
				.map(name -> split(tf, list.get(name), child(path, name)))
				.toList();
			return (other, operands) -> new OutputList(list.names(),
					assembleAll(parts, other, operands).stream().<Output<?>>map(Output.class::cast).toList());
		}
		if (part instanceof OperandList list) {
			return split(tf, list.toList(), path);
		}
		if (part instanceof Iterable<?> elements) {
			List<Assembler> parts = new ArrayList<>();
			elements.forEach(
					element -> parts.add(split(tf, element, (path.isEmpty() ? "output_" : path + ".") + parts.size())));
			return (other, operands) -> assembleAll(parts, other, operands);
		}
		if (part instanceof Op op && op.op().numOutputs() == 0) {
			return (other, operands) -> other.noOp();
		}
		if (part instanceof Map<?, ?> map) {
			Map<Object, Assembler> parts = new LinkedHashMap<>();
			// The order of Map.of differs from one JVM to the next.
			List<Object> keys = new ArrayList<>(map.keySet());
			if (!(map instanceof LinkedHashMap<?, ?> || map instanceof SortedMap<?, ?>)) {
				keys.sort(Comparator.comparing(String::valueOf));
			}
			keys.forEach(key -> parts.put(key, split(tf, map.get(key), child(path, String.valueOf(key)))));
			return (other, operands) -> {
				Map<Object, @Nullable Object> assembled = new LinkedHashMap<>();
				parts.forEach((key, value) -> assembled.put(key, value.assemble(other, operands)));
				return assembled;
			};
		}
		if (part instanceof Record) {
			return splitRecord(tf, part, path);
		}
		throw mistake("has " + ((part != null) ? "a " + part.getClass().getSimpleName() : "null")
				+ (path.isEmpty() ? "" : " at '" + path + "'"));
	}

	private Assembler splitRecord(Ops tf, Object record, String path) {
		Class<?> type = record.getClass();
		RecordComponent[] components = type.getRecordComponents();
		List<Assembler> parts = new ArrayList<>();
		for (RecordComponent component : components) {
			Method accessor = component.getAccessor();
			accessor.setAccessible(true);
			parts.add(split(tf, Reflection.call(accessor.toString(), () -> accessor.invoke(record)),
					child(path, component.getName())));
		}
		return (other, operands) -> Reflection.call("The constructor of " + type.getSimpleName(), () -> {
			Constructor<?> constructor = type.getDeclaredConstructor(
					Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
			constructor.setAccessible(true);
			return constructor.newInstance(assembleAll(parts, other, operands).toArray());
		});
	}

	private static List<@Nullable Object> assembleAll(List<Assembler> parts, Ops tf, List<Output<?>> operands) {
		return parts.stream().<@Nullable Object>map(part -> part.assemble(tf, operands)).toList();
	}

	private static String child(String path, String name) {
		return path.isEmpty() ? name : path + "." + name;
	}

	private static TraceException mistake(String problem) {
		return SourceLines.mistake("The result of the code run from {line} " + problem + ".",
				"Return an operand, nothing, or a list, map or record of operands. Of an op with several outputs, return the ones you want.");
	}

	@FunctionalInterface
	interface Assembler {

		@Nullable Object assemble(Ops tf, List<Output<?>> operands);

	}

}
