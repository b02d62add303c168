package io.tensorflux.internal.graph;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

/** Reads the definitions of ops, from the one {@link OpRegistry} of this process. */
public final class OpCatalog {

	public static final OpRegistry REGISTRY = ServiceLoader.load(OpRegistry.class, OpRegistry.class.getClassLoader())
		.findFirst()
		.orElseThrow(() -> new IllegalStateException("tensorflux-tensorflow is not on the class path"));

	private OpCatalog() {
	}

	/** Returns an op's definition, or null if the name is a function's or unknown. */
	public static @Nullable OpDef find(String type) {
		return REGISTRY.find(type);
	}

	/** Returns an op's definition, which is empty for a function or an unknown op. */
	public static OpDef definition(String type) {
		return Objects.requireNonNullElse(find(type), OpDef.getDefaultInstance());
	}

	static Optional<OpDef.AttrDef> attribute(String type, String name) {
		return definition(type).getAttrList().stream().filter(attr -> attr.getName().equals(name)).findFirst();
	}

	public static List<DataType> outputTypes(NodeDef node) {
		OpDef definition = definition(node.getOp());
		return outputTypes(definition, withDefaults(definition, node.getAttrMap()));
	}

	/** Returns the attributes that a definition names, without an op's further hints. */
	public static Map<String, AttrValue> declaredAttributes(OpDef definition, NodeDef node) {
		Map<String, AttrValue> attributes = withDefaults(definition, node.getAttrMap());
		attributes.keySet().retainAll(definition.getAttrList().stream().map(OpDef.AttrDef::getName).toList());
		return attributes;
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
	static List<String> outputNames(OpDef definition, NodeDef node) {
		Map<String, AttrValue> attributes = withDefaults(definition, node.getAttrMap());
		return definition.getOutputArgList()
			.stream()
			.flatMap(argument -> IntStream.range(0, types(argument, attributes).size())
				.mapToObj(i -> argument.getName() + ":" + i))
			.toList();
	}

	/** Adds the definition's defaults to attributes, since SavedModels leave them out. */
	public static Map<String, AttrValue> withDefaults(OpDef definition, Map<String, AttrValue> attributes) {
		Map<String, AttrValue> all = new TreeMap<>(attributes);
		definition.getAttrList()
			.stream()
			.filter(OpDef.AttrDef::hasDefaultValue)
			.forEach(attr -> all.putIfAbsent(attr.getName(), attr.getDefaultValue()));
		return all;
	}

}
