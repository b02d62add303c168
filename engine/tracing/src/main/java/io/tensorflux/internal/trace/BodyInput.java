package io.tensorflux.internal.trace;

import java.util.List;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.Shapes;

/**
 * A value that a body is given: a parameter, a resource, or something captured from an
 * enclosing body.
 */
public final class BodyInput extends RecordedOp {

	final @Nullable Output<?> outer;

	BodyInput(RecordedBody body, String name, OutputSlot slot, @Nullable Output<?> outer) {
		super(body, name, OpCatalog.definition("Placeholder"), List.of(),
				Attrs.map("dtype", slot.type(), "shape", slot.shape()), "");
		this.outer = outer;
		this.slots.add(slot);
	}

	/** Returns the value that an operand stands for, through any number of captures. */
	public static Output<?> origin(Output<?> value) {
		return (value.op() instanceof BodyInput placeholder && placeholder.outer != null) ? origin(placeholder.outer)
				: value;
	}

	/** Returns the type of the variable behind a handle. */
	public static DataType variableType(Output<?> handle) {
		return variableAttribute(handle, "dtype").getType();
	}

	/** Returns the shape of a value, or for a handle that of its variable. */
	public static Shape contentShape(Output<?> value) {
		return (value.dataType() == DataType.DT_RESOURCE)
				? Shapes.fromProto(variableAttribute(value, "shape").getShape()) : shapeOf(value);
	}

	private static AttrValue variableAttribute(Output<?> handle, String name) {
		RecordedOp node = RecordedOp.of(origin(handle));
		return node.note(TraceResource.class)
			.map(resource -> resource.definition().getAttrOrThrow(name))
			.orElseGet(() -> node.attribute(name));
	}

	/** Returns the captured value, if it is one. */
	@Override
	public List<Output<?>> inputs() {
		return (this.outer != null) ? List.of(this.outer) : List.of();
	}

}
