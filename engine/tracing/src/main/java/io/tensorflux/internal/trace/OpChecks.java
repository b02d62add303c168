package io.tensorflux.internal.trace;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

import org.tensorflow.Output;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

import io.tensorflux.TraceException;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.support.Shapes;

/**
 * Checks an op against its definition before TensorFlow sees it, and works out the
 * attributes that follow from its inputs.
 */
final class OpChecks {

	private static final String USE_VARIABLES = "Keep state in a variable from TfContext.variable.";

	private static final Map<String, String> REFUSED = Map.of("Placeholder", "Make it a parameter of the function.",
			"VariableV2", USE_VARIABLES, "TemporaryVariable", USE_VARIABLES);

	private OpChecks() {
	}

	static OpDef definition(String type) {
		OpDef definition = OpCatalog.find(type);
		if (definition == null) {
			throw mistake(type, "is not an op that this TensorFlow knows.",
					"Load its library with tensorflux.session.op-libraries.");
		}
		if (REFUSED.containsKey(type)) {
			throw mistake(type, "cannot be used in a traced function or an eager scope.", REFUSED.get(type));
		}
		return definition;
	}

	static Map<String, AttrValue> attributes(OpDef definition, List<List<Output<?>>> arguments,
			Map<String, AttrValue> given) {
		if (arguments.size() != definition.getInputArgCount()) {
			throw mistake(definition.getName(),
					"takes " + definition.getInputArgCount() + " arguments, but got " + arguments.size() + ".",
					"Pass one for each input.");
		}
		Map<String, AttrValue> attributes = new TreeMap<>(given);
		for (int i = 0; i < arguments.size(); i++) {
			OpDef.ArgDef argument = definition.getInputArg(i);
			List<DataType> types = arguments.get(i).stream().map(Output::dataType).toList();
			infer(attributes, argument.getNumberAttr(), types.size());
			infer(attributes, argument.getTypeListAttr(), types);
			types.forEach(type -> infer(attributes, argument.getTypeAttr(), type));
			List<DataType> expected = OpCatalog.types(argument, attributes);
			if (!expected.equals(types)) {
				throw mistake(definition.getName(),
						"expects '%s' to be %s, but it is %s.".formatted(argument.getName(), text(expected),
								text(types)),
						"Give the operands one type, with tf.dtypes.cast or a constant of that type.");
			}
		}
		return OpCatalog.withDefaults(definition, attributes);
	}

	static TraceException mistake(String type, String problem, String fix) {
		return SourceLines.mistake(type + " at {line} " + problem, fix);
	}

	private static void infer(Map<String, AttrValue> attributes, String name, Object value) {
		if (!name.isEmpty()) {
			attributes.computeIfAbsent(name, key -> Attrs.of(value));
		}
	}

	static String text(List<DataType> types) {
		return types.stream().map(Shapes::text).collect(Collectors.joining(", "));
	}

}
