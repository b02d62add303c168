package io.tensorflux.internal.session;

import java.util.List;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;

/**
 * A copy of a model's lookup table in the eager context, which cannot reach the tables of
 * a session.
 *
 * @param table the op that makes such a table, without its inputs
 * @param settings the values of those inputs
 * @param cheapToCopy whether it is small and never changes
 */
public record ModelTable(NativeSession model, NodeDef table, List<Tensor> settings, EagerHandle handle,
		boolean cheapToCopy) implements ModelPart {

	/** Returns the types of its keys and its values. */
	public List<DataType> types() {
		return Stream.of("key_dtype", "value_dtype").map(name -> this.table.getAttrOrThrow(name).getType()).toList();
	}

	@Override
	public NodeDef definition() {
		return GraphBody.placeholder(this.table.getName(), DataType.DT_RESOURCE, Shape.scalar())
			.toBuilder()
			.putAttr(GraphBody.TABLE, Attrs.of(this.table.getOp()))
			.build();
	}

	@Override
	public List<EagerHandle> contents() {
		return EagerCall.once(runtime(), "LookupTableExportV2", "",
				Attrs.map("Tkeys", types().get(0), "Tvalues", types().get(1)), List.of(this.handle), 2);
	}

	@Override
	public String toString() {
		return "table '" + this.table.getName() + "'";
	}

}
