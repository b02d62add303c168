package io.tensorflux.tracing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.Operand;
import org.tensorflow.Operation;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;

/**
 * One or two ops with their inputs, written on one line.
 * <ul>
 * <li>{@code i:3}, {@code i[2,3]} and {@code i[0,0;1,1]} are a scalar, a vector and a
 * matrix, and {@code f(2,3)} has that shape and is full of ones. The letter is the type:
 * int, long, float, boolean or string.
 * <li>Braces hold a list of inputs.
 * <li>{@code name=value} is an attribute, and {@code name?=value} is one for the ops that
 * have it.
 * <li>After {@code >} follows a second op, for which {@code $0} is the first one's first
 * result.
 * </ul>
 */
record OpSpelling(String line) {

	private static final Map<Character, DType> TYPES = Map.of('i', DType.INT32, 'l', DType.INT64, 'f', DType.FLOAT32,
			'b', DType.BOOL, 's', DType.STRING);

	private static final Pattern TENSOR = Pattern.compile("[ilfbs][:\\[(].*");

	private static final Pattern ALTERNATIVES = Pattern.compile("(?<=^|> )[A-Z]\\w+(,\\w+)+");

	/** A line that names several ops, with commas between them, stands for each. */
	static Stream<OpSpelling> parse(String line) {
		Matcher several = ALTERNATIVES.matcher(line);
		return several.find()
				? Stream.of(several.group().split(",")).map(type -> new OpSpelling(line.replace(several.group(), type)))
				: Stream.of(new OpSpelling(line));
	}

	List<Tensor> inputs() {
		return words().filter(TENSOR.asMatchPredicate()).map(OpSpelling::tensor).toList();
	}

	Stream<String> types() {
		return Stream.of(this.line.split(" > ")).map(op -> op.split(" ")[0]);
	}

	/** Returns the results that can leave TensorFlow, and the size of each other one. */
	List<Operand<?>> apply(Ops tf, List<? extends Operand<?>> inputs) {
		Iterator<? extends Operand<?>> next = inputs.iterator();
		List<Output<?>> results = List.of();
		for (String op : this.line.split(" > ")) {
			results = apply(tf, List.of(op.split(" ")), next, results);
		}
		return results.stream()
			.filter(result -> result.dataType() != DataType.DT_RESOURCE)
			.<Operand<?>>map(result -> DType.find(result.dataType()).isPresent() ? result : tf.size(result))
			.toList();
	}

	private static List<Output<?>> apply(Ops tf, List<String> words, Iterator<? extends Operand<?>> inputs,
			List<Output<?>> earlier) {
		OperationBuilder op = tf.scope().opBuilder(words.get(0), words.get(0));
		List<Output<?>> list = null;
		for (String word : words.subList(1, words.size())) {
			if (word.equals("{")) {
				list = new ArrayList<>();
			}
			else if (word.equals("}")) {
				op.addInputList(list.toArray(Output<?>[]::new));
				list = null;
			}
			else if (word.contains("=")) {
				setAttribute(op, words.get(0), word);
			}
			else if (list != null) {
				list.add(inputs.next().asOutput());
			}
			else {
				op.addInput(word.startsWith("$") ? earlier.get(word.charAt(1) - '0') : inputs.next().asOutput());
			}
		}
		Operation built = op.build();
		return IntStream.range(0, built.numOutputs()).<Output<?>>mapToObj(built::output).toList();
	}

	private static void setAttribute(OperationBuilder op, String type, String word) {
		String[] parts = word.split("\\??=", -1);
		for (OpDef.AttrDef attribute : OpCatalog.definition(type).getAttrList()) {
			if (attribute.getName().equals(parts[0])) {
				op.setAttr(parts[0], Attrs.of(switch (attribute.getType()) {
					case "int" -> Long.valueOf(parts[1]);
					case "bool" -> Boolean.valueOf(parts[1]);
					case "type" -> DataType.valueOf("DT_" + parts[1]);
					case "list(type)" -> parts[1].isEmpty() ? List.of() : List.of(DataType.valueOf("DT_" + parts[1]));
					case "list(int)" -> Stream.of(parts[1].split(",")).map(Long::valueOf).toList();
					case "list(string)" -> List.of(parts[1].split(","));
					case "list(shape)" -> List.of(Shape.of(Long.parseLong(parts[1])));
					default -> parts[1];
				}));
			}
		}
	}

	private Stream<String> words() {
		return Stream.of(this.line.split(" "));
	}

	private static Tensor tensor(String word) {
		DType type = TYPES.get(word.charAt(0));
		String content = word.substring(2).replaceFirst("[])]$", "");
		String[] values = content.split("[,;]");
		if (word.charAt(1) == '(') {
			long[] shape = Stream.of(values).mapToLong(Long::parseLong).toArray();
			double[] ones = new double[(int) Shape.of(shape).size()];
			Arrays.fill(ones, 1);
			return Tensor.of(ones).reshape(shape).cast(type);
		}
		Tensor flat = (type == DType.STRING) ? Tensor.of(values)
				: Tensor.of(Stream.of(values).mapToDouble(Double::parseDouble).toArray()).cast(type);
		int rows = content.split(";").length;
		return (word.charAt(1) == ':') ? flat.reshape()
				: ((rows > 1) ? flat.reshape(rows, values.length / rows) : flat);
	}

}
