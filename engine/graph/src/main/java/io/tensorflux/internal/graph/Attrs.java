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

import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.support.Shapes;
import io.tensorflux.support.TensorProtos;

/** Turns Java values into attribute values. */
public final class Attrs {

	private Attrs() {
	}

	/**
	 * Takes a number, boolean, text, bytes, type, shape, {@link Tensor} or
	 * {@link AttrValue}, or a list of the first six.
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

	/**
	 * Returns the attribute with other names for the functions that it refers to, if any.
	 */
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
				default -> list.addTensor(element.getTensor());
			}
		}
		return list.build();
	}

}
