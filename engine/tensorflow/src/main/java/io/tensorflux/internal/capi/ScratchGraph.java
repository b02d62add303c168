package io.tensorflux.internal.capi;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

import org.tensorflow.internal.c_api.TF_Graph;
import org.tensorflow.internal.c_api.TF_Operation;
import org.tensorflow.internal.c_api.TF_OperationDescription;
import org.tensorflow.internal.c_api.TF_Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.VersionDef;

import io.tensorflux.internal.graph.OpRegistry;
import io.tensorflux.internal.graph.Port;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_AddInput;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_AddInputList;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteGraph;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_FinishOperation;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GraphGetTensorNumDims;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GraphGetTensorShape;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_GraphVersions;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewGraph;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NewOperation;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_OperationNumOutputs;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SetAttrValueProto;

/**
 * A graph that is never run. TensorFlow checks each op added to it and infers its shapes.
 * For one thread.
 */
public final class ScratchGraph implements OpRegistry.ShapeChecker {

	private final TF_Graph graph = TF_NewGraph();

	private final NativeStatus status = new NativeStatus();

	private final Map<String, TF_Operation> operations = new HashMap<>();

	private boolean closed;

	/** Returns the version numbers of graphs that this TensorFlow makes. */
	public static VersionDef versions() {
		try (ScratchGraph empty = new ScratchGraph()) {
			return NativeBytes.read(VersionDef.parser(),
					(buffer, status) -> TF_GraphVersions(empty.graph, buffer, status));
		}
	}

	@Override
	public List<Shape> add(String name, OpDef definition, List<List<Port>> inputs, Map<String, AttrValue> attributes) {
		if (this.closed) {
			throw new IllegalStateException("The scratch graph is closed");
		}
		TF_OperationDescription description = TF_NewOperation(this.graph, definition.getName(), name);
		for (int i = 0; i < inputs.size(); i++) {
			OpDef.ArgDef argument = definition.getInputArg(i);
			try (TF_Output ports = resolve(inputs.get(i))) {
				if (argument.getNumberAttr().isEmpty() && argument.getTypeListAttr().isEmpty()) {
					TF_AddInput(description, ports);
				}
				else {
					TF_AddInputList(description, ports, inputs.get(i).size());
				}
			}
		}
		attributes.forEach((key, value) -> {
			try (NativeBytes bytes = new NativeBytes(value)) {
				TF_SetAttrValueProto(description, key, bytes.pointer, bytes.length, this.status.pointer);
			}
		});
		TF_Operation operation = this.status.check(TF_FinishOperation(description, this.status.pointer));
		this.operations.put(name, operation);
		return IntStream.range(0, TF_OperationNumOutputs(operation))
			.mapToObj(index -> shape(new Port(name, index)))
			.toList();
	}

	@Override
	public void close() {
		if (!this.closed) {
			this.closed = true;
			this.status.close();
			TF_DeleteGraph(this.graph);
		}
	}

	private Shape shape(Port port) {
		try (TF_Output output = resolve(List.of(port))) {
			int rank = this.status.check(TF_GraphGetTensorNumDims(this.graph, output, this.status.pointer));
			if (rank < 0) {
				return Shape.unknown();
			}
			long[] dims = new long[rank];
			TF_GraphGetTensorShape(this.graph, output, dims, rank, this.status.pointer);
			return this.status.check(Shape.of(dims));
		}
	}

	private TF_Output resolve(List<Port> ports) {
		TF_Output outputs = new TF_Output(Math.max(1, ports.size()));
		for (int i = 0; i < ports.size(); i++) {
			outputs.position(i)
				.oper(Objects.requireNonNull(this.operations.get(ports.get(i).op())))
				.index(ports.get(i).index());
		}
		return outputs.position(0);
	}

}
