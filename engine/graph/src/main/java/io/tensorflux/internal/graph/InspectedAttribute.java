package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import com.google.protobuf.ByteString;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NameAttrList;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.GraphNode;
import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.TensorProtos;

/** An attribute with its values as Java objects. */
record InspectedAttribute(String name, AttrValue proto,
		Optional<OpDef.AttrDef> definition) implements GraphNode.Attribute {

	@Override
	public String type() {
		return this.definition.map(OpDef.AttrDef::getType).orElseGet(() -> {
			String element = kinds().entrySet()
				.stream()
				.filter(kind -> !kind.getValue().isEmpty())
				.map(Map.Entry::getKey)
				.findFirst()
				.orElse("any");
			return isList() ? "list(" + element + ")" : element;
		});
	}

	@Override
	public boolean isList() {
		return this.proto.hasList();
	}

	@Override
	public int size() {
		return kinds().values().stream().mapToInt(List::size).sum();
	}

	@Override
	public <V> V as(Class<V> type) {
		return values(type, false).get(0);
	}

	@Override
	public <V> List<V> asList(Class<V> type) {
		return values(type, true);
	}

	private <V> List<V> values(Class<V> type, boolean list) {
		List<Object> values = kinds().values().stream().flatMap(List::stream).map(InspectedAttribute::toJava).toList();
		if (list != isList() || (!list && values.isEmpty()) || !values.stream().allMatch(type::isInstance)) {
			throw new InvalidInputException("The attribute '%s' is of type %s.".formatted(this.name, type()),
					"Read it with %s(%s.class).".formatted(isList() ? "asList" : "as",
							values.isEmpty() ? "Object" : values.get(0).getClass().getSimpleName()));
		}
		return values.stream().map(type::cast).toList();
	}

	private Map<String, List<?>> kinds() {
		AttrValue.ListValue list = (isList() ? this.proto : Attrs.of(List.of(this.proto))).getList();
		return Map.of("int", list.getIList(), "float", list.getFList(), "bool", list.getBList(), "string",
				list.getSList(), "type", list.getTypeList(), "shape", list.getShapeList(), "tensor",
				list.getTensorList(), "func", list.getFuncList());
	}

	private static Object toJava(Object value) {
		if (value instanceof ByteString text) {
			return text.toStringUtf8();
		}
		if (value instanceof TensorShapeProto shape) {
			return Shapes.fromProto(shape);
		}
		if (value instanceof TensorProto tensor) {
			return TensorProtos.fromProto(tensor);
		}
		return (value instanceof NameAttrList function) ? function.getName() : value;
	}
}
