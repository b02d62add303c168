package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

import com.google.protobuf.ByteString;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NameAttrList;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.TensorProtos;

/** Makes the attributes of ops from Java values, and reads them. */
public final class Attrs {

	private Attrs() {
	}

	/**
	 * Takes a number, boolean, text, bytes, type, shape, {@link Tensor} or
	 * {@link AttrValue}, or a list of those.
	 */
	public static AttrValue of(Object value) {
		AttrValue.Builder attr = AttrValue.newBuilder();
		if (value instanceof AttrValue ready) {
			return ready;
		}
		else if (value instanceof List<?> list) {
			attr.setList(list(list));
		}
		else if (value instanceof Float number) {
			attr.setF(number);
		}
		else if (value instanceof Number number) {
			attr.setI(number.longValue());
		}
		else if (value instanceof Boolean flag) {
			attr.setB(flag);
		}
		else if (value instanceof String text) {
			attr.setS(ByteString.copyFromUtf8(text));
		}
		else if (value instanceof ByteString bytes) {
			attr.setS(bytes);
		}
		else if (value instanceof DataType type) {
			attr.setType(type);
		}
		else if (value instanceof Shape shape) {
			attr.setShape(Shapes.toProto(shape));
		}
		else {
			attr.setTensor(TensorProtos.toProto((Tensor) value));
		}
		return attr.build();
	}

	/** Takes names and values in turn. */
	public static Map<String, AttrValue> map(Object... namesAndValues) {
		Map<String, AttrValue> attributes = new TreeMap<>();
		for (int i = 0; i < namesAndValues.length; i += 2) {
			attributes.put((String) namesAndValues[i], of(namesAndValues[i + 1]));
		}
		return attributes;
	}

	/** Returns the attributes of a {@code Const}. */
	public static Map<String, AttrValue> constant(Tensor value) {
		return map("dtype", value.type().dataType(), "value", value);
	}

	/** Returns the value of a {@code Const}. */
	public static Tensor valueOf(NodeDef constant) {
		return TensorProtos.fromProto(constant.getAttrOrThrow("value").getTensor());
	}

	/** Returns an op's attribute, or else its default, or else an empty value. */
	public static AttrValue get(NodeDef node, String name) {
		return node.containsAttr(name) ? node.getAttrOrThrow(name)
				: OpCatalog.attribute(node.getOp(), name).orElse(OpDef.AttrDef.getDefaultInstance()).getDefaultValue();
	}

	public static String text(NodeDef node, String name) {
		return get(node, name).getS().toStringUtf8();
	}

	public static String callee(NodeDef node, String name) {
		return get(node, name).getFunc().getName();
	}

	public static List<String> texts(NodeDef node, String name) {
		return get(node, name).getList().getSList().stream().map(ByteString::toStringUtf8).toList();
	}

	public static List<Long> integers(NodeDef node, String name) {
		return get(node, name).getList().getIList();
	}

	/** Returns the name under which a session keeps the state that an op holds. */
	public static String sharedName(NodeDef holder) {
		return text(holder, "shared_name").isEmpty() ? holder.getName() : text(holder, "shared_name");
	}

	/** Describes a dataset's element, as dataset and iterator ops want it. */
	public static Map<String, AttrValue> element(List<TensorSpec> specs) {
		return map("output_types", specs.stream().map(spec -> Objects.requireNonNull(spec.type()).dataType()).toList(),
				"output_shapes", specs.stream().map(TensorSpec::shape).toList());
	}

	public static AttrValue function(String name) {
		return AttrValue.newBuilder().setFunc(NameAttrList.newBuilder().setName(name)).build();
	}

	/** Returns the names of the functions that an attribute refers to. */
	public static List<String> functions(AttrValue value) {
		return value.hasFunc() ? List.of(value.getFunc().getName())
				: value.getList().getFuncList().stream().map(NameAttrList::getName).toList();
	}

	/** Renames the functions that an attribute refers to, if it refers to any. */
	static AttrValue withFunctions(AttrValue value, UnaryOperator<String> rename) {
		if (functions(value).isEmpty()) {
			return value;
		}
		AttrValue.Builder copy = value.toBuilder();
		(value.hasFunc() ? List.of(copy.getFuncBuilder()) : copy.getListBuilder().getFuncBuilderList())
			.forEach(function -> function.setName(rename.apply(function.getName())));
		return copy.build();
	}

	private static AttrValue.ListValue list(List<?> values) {
		AttrValue.ListValue.Builder list = AttrValue.ListValue.newBuilder();
		for (Object value : values) {
			AttrValue element = of(value);
			switch (element.getValueCase()) {
				case F -> list.addF(element.getF());
				case I -> list.addI(element.getI());
				case B -> list.addB(element.getB());
				case S -> list.addS(element.getS());
				case TYPE -> list.addType(element.getType());
				case SHAPE -> list.addShape(element.getShape());
				case TENSOR -> list.addTensor(element.getTensor());
				default -> list.addAllFunc(element.hasFunc() ? List.of(element.getFunc()) : List.of());
			}
		}
		return list.build();
	}

}
