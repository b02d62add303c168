package io.tensorflux.internal.trace;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

/**
 * Records a convolution that a CPU can only run under XLA as ordinary ones. That is one
 * in groups, or one of volumes with the channels first. Keras compiles these with XLA,
 * but here their ops become part of a trace, which must run, have a gradient and be
 * exported without it.
 */
record PortableConvolution(OpRequest request, Map<String, AttrValue> attributes, int rank) {

	/** Returns nothing for an op that can be recorded as it is. */
	static Optional<RecordedOp> record(OpRequest request, List<List<Output<?>>> arguments,
			Map<String, AttrValue> attributes) {
		if (!request.type.equals("Conv2D") && !request.type.equals("Conv3D")) {
			return Optional.empty();
		}
		return new PortableConvolution(request, new HashMap<>(attributes), request.type.equals("Conv2D") ? 4 : 5)
			.record(arguments.get(0).get(0), arguments.get(1).get(0))
			.map(result -> request.result(result).build());
	}

	/** An op that is malformed is left to TensorFlow, which says what is wrong. */
	private Optional<Output<?>> record(Output<?> input, Output<?> filter) {
		Shape inputShape = RecordedOp.shapeOf(input);
		Shape filterShape = RecordedOp.shapeOf(filter);
		if (inputShape.numDimensions() != this.rank || filterShape.numDimensions() != this.rank
				|| numbers("strides").size() != this.rank || numbers("dilations").size() != this.rank) {
			return Optional.empty();
		}
		boolean channelsFirst = Attrs.of((this.rank == 4) ? "NCHW" : "NCDHW")
			.equals(this.attributes.get("data_format"));
		int groups = groups(inputShape.get(channelsFirst ? 1 : this.rank - 1), filterShape);
		if (channelsFirst && (groups > 1 || this.rank == 5)) {
			return Optional.of(withChannelsLast(input, filter, groups));
		}
		return (groups > 1) ? Optional.of(inGroups(input, filter, groups)) : Optional.empty();
	}

	private int groups(long channels, Shape filter) {
		long each = filter.get(this.rank - 2);
		long results = filter.get(this.rank - 1);
		return (each > 0 && channels > each && channels % each == 0 && results > 0 && results % (channels / each) == 0)
				? Math.toIntExact(channels / each) : 1;
	}

	private Output<?> withChannelsLast(Output<?> input, Output<?> filter, int groups) {
		int[] toLast = (this.rank == 4) ? new int[] { 0, 2, 3, 1 } : new int[] { 0, 2, 3, 4, 1 };
		int[] toFirst = (this.rank == 4) ? new int[] { 0, 3, 1, 2 } : new int[] { 0, 4, 1, 2, 3 };
		this.attributes.put("data_format", Attrs.of((this.rank == 4) ? "NHWC" : "NDHWC"));
		for (String name : List.of("strides", "dilations", "explicit_paddings")) {
			List<Long> values = numbers(name);
			int perAxis = values.size() / this.rank;
			this.attributes.computeIfPresent(name,
					(key, old) -> Attrs.of(Arrays.stream(toLast)
						.boxed()
						.flatMap(axis -> values.subList(axis * perAxis, (axis + 1) * perAxis).stream())
						.toList()));
		}
		Output<?> moved = this.request.part("Transpose", input, constant(Tensor.of(toLast))).first();
		return this.request.part("Transpose", inGroups(moved, filter, groups), constant(Tensor.of(toFirst))).first();
	}

	private Output<?> inGroups(Output<?> input, Output<?> filter, int groups) {
		if (groups == 1) {
			return convolve(input, filter);
		}
		if (isDepthwise(filter)) {
			Shape shape = RecordedOp.shapeOf(filter);
			Output<?> byChannel = this.request
				.part("Reshape", filter,
						constant(Tensor.of(new long[] { shape.get(0), shape.get(1), groups, shape.get(3) / groups })))
				.first();
			this.attributes.remove("use_cudnn_on_gpu");
			return this.request.part("DepthwiseConv2dNative", input, byChannel).attrs(this.attributes).first();
		}
		Output<?> axis = constant(Tensor.scalar(this.rank - 1));
		RecordedOp inputs = this.request.part("Split", axis, input).attr("num_split", groups).build();
		RecordedOp filters = this.request.part("Split", axis, filter).attr("num_split", groups).build();
		List<Output<?>> results = IntStream.range(0, groups)
			.<Output<?>>mapToObj(group -> convolve(inputs.output(group), filters.output(group)))
			.toList();
		return this.request.part("ConcatV2").list(results).inputs(axis).first();
	}

	/**
	 * A group for each channel, as ConvNeXt has, would make hundreds of ops. One kernel
	 * does the same, but only for equal strides and without dilation.
	 */
	private boolean isDepthwise(Output<?> filter) {
		Shape shape = RecordedOp.shapeOf(filter);
		List<Long> strides = numbers("strides");
		return this.rank == 4 && !shape.hasUnknownDimension() && shape.get(2) == 1
				&& filter.dataType() != DataType.DT_INT32 && strides.get(1).equals(strides.get(2))
				&& numbers("dilations").stream().allMatch(rate -> rate == 1);
	}

	private Output<?> convolve(Output<?> input, Output<?> filter) {
		return this.request.part(this.request.type, input, filter).attrs(this.attributes).first();
	}

	private Output<?> constant(Tensor value) {
		return this.request.part("Const").attrs(Attrs.constant(value)).first();
	}

	private List<Long> numbers(String attribute) {
		return this.attributes.getOrDefault(attribute, AttrValue.getDefaultInstance()).getList().getIList();
	}

}
