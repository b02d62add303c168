package io.tensorflux.internal.graph;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/** Reads what an op's definition says of its inputs and outputs, given its attributes. */
public final class OpArguments {

	private OpArguments() {
	}

	/** Returns the types of the tensors in one argument: several if it is a list. */
	public static List<DataType> types(OpDef.ArgDef argument, Map<String, AttrValue> attributes) {
		Function<String, AttrValue> attribute = name -> attributes.getOrDefault(name, AttrValue.getDefaultInstance());
		if (!argument.getTypeListAttr().isEmpty()) {
			return attribute.apply(argument.getTypeListAttr()).getList().getTypeList();
		}
		DataType type = argument.getTypeAttr().isEmpty() ? argument.getType()
				: attribute.apply(argument.getTypeAttr()).getType();
		return Collections.nCopies(argument.getNumberAttr().isEmpty() ? 1
				: (int) Math.max(0, attribute.apply(argument.getNumberAttr()).getI()), type);
	}

	public static List<DataType> outputTypes(OpDef definition, Map<String, AttrValue> attributes) {
		return definition.getOutputArgList()
			.stream()
			.flatMap(argument -> types(argument, attributes).stream())
			.toList();
	}

	/** Returns how a function body refers to each output: {@code argument:position}. */
	static List<String> outputNames(OpDef definition, Map<String, AttrValue> attributes) {
		return definition.getOutputArgList()
			.stream()
			.flatMap(argument -> IntStream.range(0, types(argument, attributes).size())
				.mapToObj(i -> argument.getName() + ":" + i))
			.toList();
	}

	/**
	 * Returns the attributes with the definition's defaults added. SavedModels leave
	 * those out.
	 */
	public static Map<String, AttrValue> withDefaults(OpDef definition, Map<String, AttrValue> attributes) {
		Map<String, AttrValue> all = new TreeMap<>(attributes);
		definition.getAttrList()
			.stream()
			.filter(OpDef.AttrDef::hasDefaultValue)
			.forEach(attr -> all.putIfAbsent(attr.getName(), attr.getDefaultValue()));
		return all;
	}

}
