package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Struct.TypeSpecProto;
import org.tensorflow.proto.TensorInfo;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.spi.CallControl;

/**
 * One input or output of a signature, and the names and types of the graph's tensors
 * behind it. A dense tensor has one. A ragged or sparse one has several, in the order
 * that {@link CompositeTensors} uses.
 */
record TensorBinding(TensorSpec spec, Form form, List<String> tensors, List<DType> types) {

	private static final String FIX = "Export a signature of dense, ragged or sparse tensors of numbers, booleans or strings.";

	/** The graph is asked for the types, because old signatures may declare others. */
	static TensorBinding of(String name, TensorInfo info, Function<String, DataType> typeInGraph) {
		List<String> tensors = tensorNames(List.of(info));
		List<DType> types = tensors.stream()
			.map(typeInGraph)
			.map(type -> DType.find(type)
				.orElseThrow(() -> new UnsupportedSignatureException(
						"Its '" + name + "' has the type " + Shapes.text(type) + ".", FIX)))
			.toList();
		TypeSpecProto composite = info.getCompositeTensor().getTypeSpec();
		if (!info.hasCompositeTensor()) {
			// Very old models store no shape, which does not mean a scalar.
			Shape shape = info.hasTensorShape() ? Shapes.fromProto(info.getTensorShape()) : Shape.unknown();
			return new TensorBinding(new TensorSpec(name, types.get(info.hasCooSparse() ? 1 : 0), shape),
					info.hasCooSparse() ? Form.SPARSE : Form.DENSE, tensors, types);
		}
		boolean sparse = composite.getTypeSpecClass() == TypeSpecProto.TypeSpecClass.SPARSE_TENSOR_SPEC
				&& tensors.size() == 3;
		boolean ragged = composite.getTypeSpecClass() == TypeSpecProto.TypeSpecClass.RAGGED_TENSOR_SPEC
				&& !tensors.isEmpty();
		if ((!sparse && !ragged) || composite.getTypeState().getTupleValue().getValuesCount() == 0) {
			throw new UnsupportedSignatureException(
					"Its '" + name + "' is a composite tensor of the kind " + composite.getTypeSpecClassName() + ".",
					FIX);
		}
		Shape shape = Shapes.fromProto(composite.getTypeState().getTupleValue().getValues(0).getTensorShapeValue());
		return new TensorBinding(new TensorSpec(name, types.get(sparse ? 1 : 0), shape),
				sparse ? Form.SPARSE : Form.RAGGED, tensors, types);
	}

	static List<String> tensorNames(Collection<TensorInfo> infos) {
		List<String> names = new ArrayList<>();
		infos.forEach(info -> renamed(info, name -> {
			names.add(name);
			return name;
		}));
		return names;
	}

	/** Passes the names of the graph's tensors through a function, in order. */
	static TensorInfo renamed(TensorInfo info, UnaryOperator<String> rename) {
		TensorInfo.Builder copy = info.toBuilder();
		if (info.hasCooSparse()) {
			TensorInfo.CooSparse parts = info.getCooSparse();
			copy.getCooSparseBuilder()
				.setIndicesTensorName(rename.apply(parts.getIndicesTensorName()))
				.setValuesTensorName(rename.apply(parts.getValuesTensorName()))
				.setDenseShapeTensorName(rename.apply(parts.getDenseShapeTensorName()));
		}
		else if (info.hasCompositeTensor()) {
			copy.getCompositeTensorBuilder()
				.getComponentsBuilderList()
				.forEach(part -> part.setName(rename.apply(part.getName())));
		}
		else {
			copy.setName(rename.apply(info.getName()));
		}
		return copy.build();
	}

	Stream<TensorSpec> parts() {
		return (this.form == Form.DENSE) ? Stream.of(this.spec) : IntStream.range(0, this.types.size())
			.mapToObj(i -> new TensorSpec(this.spec.name() + "_" + i, this.types.get(i), Shape.unknown()));
	}

	List<Tensor> toGraph(Tensor argument) {
		return switch (this.form) {
			case DENSE -> List.of(argument);
			case RAGGED -> CompositeTensors.toRagged(argument, this.spec, this.types);
			case SPARSE -> CompositeTensors.toSparse(argument, this.spec);
		};
	}

	Tensor fromGraph(List<Tensor> parts, CallControl control) {
		return switch (this.form) {
			case DENSE -> parts.get(0);
			case RAGGED -> CompositeTensors.fromRagged(parts, control);
			case SPARSE -> CompositeTensors.fromSparse(parts, this.spec, control);
		};
	}

	enum Form {

		DENSE, RAGGED, SPARSE

	}

}
