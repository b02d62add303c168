package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Message;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NameAttrList;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.proto.TensorShapeProto;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphNode;
import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.Shapes;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * Lists a graph's operations. A tensor in an attribute is shown by its type and shape,
 * and never by its values.
 */
final class OperationList {

	private static final int MAX_PAGE_SIZE = 1000;

	private OperationList() {
	}

	/** Pages count from 0. An empty type or name matches every operation. */
	static ObjectNode page(FunctionGraph graph, String type, String name, int page, int size) {
		if (page < 0 || size < 1 || size > MAX_PAGE_SIZE) {
			throw new InvalidInputException("The page is " + page + " and the size " + size + ".",
					"Count pages from 0, and give a size from 1 to " + MAX_PAGE_SIZE + ".");
		}
		List<GraphNode> all = graph.operations();
		List<GraphNode> matching = all.stream()
			.filter(op -> (type.isEmpty() || op.type().equalsIgnoreCase(type))
					&& op.name().toLowerCase(Locale.ROOT).contains(name.toLowerCase(Locale.ROOT)))
			.toList();
		return object("total", all.size(), "counts",
				all.stream().collect(Collectors.groupingBy(GraphNode::type, TreeMap::new, Collectors.counting())),
				"matching", matching.size(), "page", page, "size", size, "operations",
				matching.stream().skip((long) page * size).limit(size).map(OperationList::describe).toList());
	}

	private static ObjectNode describe(GraphNode op) {
		Map<String, Object> attributes = new TreeMap<>();
		op.attributes().forEach((key, attribute) -> {
			if (!key.startsWith("_") && !key.equals("config_proto")) {
				List<Object> values = values(attribute.proto());
				attributes.put(key, (attribute.isList() || values.isEmpty()) ? values : values.get(0));
			}
		});
		return object("name", op.name(), "type", op.type(), "device", op.device(), "inputs",
				op.inputs().stream().map(GraphNode.Output::name).toList(), "controlInputs",
				op.controlInputs().stream().map(GraphNode::name).toList(), "outputs",
				op.outputs().stream().map(output -> Shapes.text(output.dataType(), output.shape())).toList(),
				"attributes", attributes);
	}

	private static List<Object> values(Message attribute) {
		return attribute.getAllFields()
			.values()
			.stream()
			.flatMap(value -> (value instanceof List<?> list) ? list.stream() : Stream.of(value))
			.flatMap(value -> (value instanceof AttrValue.ListValue list) ? values(list).stream()
					: Stream.of(value(value)))
			.toList();
	}

	private static Object value(Object value) {
		if (value instanceof TensorProto tensor) {
			return Shapes.text(tensor.getDtype(), Shapes.fromProto(tensor.getTensorShape()));
		}
		if (value instanceof TensorShapeProto shape) {
			return Shapes.text(Shapes.fromProto(shape));
		}
		if (value instanceof NameAttrList function) {
			return function.getName();
		}
		if (value instanceof EnumValueDescriptor constant) {
			return constant.getName();
		}
		return (value instanceof ByteString text) ? ErrorText.shorten(text.toStringUtf8()) : value;
	}

}
