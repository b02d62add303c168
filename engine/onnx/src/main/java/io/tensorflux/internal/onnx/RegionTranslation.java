package io.tensorflux.internal.onnx;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.optimize.FusedBounds;
import io.tensorflux.internal.optimize.GraphRegion;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.ort.OrtGraphInfo;
import io.tensorflux.spi.Precision;

/** One region of a graph, written in ONNX's ops. */
final class RegionTranslation {

	/** What an open length counts as when the work of a row is estimated. */
	private static final long USUAL_LENGTH = 100;

	/** Reading a weight from memory takes about as long as this many multiplications. */
	private static final long WORK_OF_READING = 16;

	private final GraphRegion region;

	private final OnnxWriter writer;

	private final List<String> inputs = new ArrayList<>();

	private final List<String> outputs = new ArrayList<>();

	RegionTranslation(GraphRegion region, Precision precision) {
		this.region = region;
		this.writer = new OnnxWriter(precision);
		WorkingGraph graph = region.graph();
		Set<String> read = region.ops().stream().flatMap(op -> op.getInputList().stream()).collect(Collectors.toSet());
		for (String input : region.inputs()) {
			this.inputs
				.add(read.contains(input) ? this.writer.input(input, graph.type(input), graph.shape(input)) : "");
		}
		GraphFacts facts = new GraphFacts(graph);
		region.ops().forEach(op -> OpRules.translate(new OpTranslation(op, facts, this.writer)));
		region.outputs().forEach(output -> this.outputs.add(this.writer.output(output, graph.type(output))));
		region.targets()
			.stream()
			.flatMap(target -> graph.outputsOf(graph.node(target)).stream().limit(1))
			.forEach(result -> this.writer.output(result, graph.type(result)));
	}

	Path write(Path folder) throws IOException {
		return this.writer.write(folder);
	}

	boolean isInPrecision() {
		return this.writer.isInPrecision();
	}

	OrtGraphInfo info() {
		WorkingGraph graph = this.region.graph();
		double work = 0;
		for (NodeDef op : this.region.ops()) {
			if (OpTrait.PRODUCT.matches(op) || FusedBounds.of(op).isPresent()) {
				Shape result = graph.shape(WorkingGraph.output(op));
				double places = usualSize(result.take(Math.max(0, result.numDimensions() - 1)));
				for (String factor : GraphBody.dataInputs(op).subList(1, GraphBody.dataInputs(op).size())) {
					work += usualSize(graph.shape(factor)) * Math.max(places, WORK_OF_READING);
				}
			}
		}
		return new OrtGraphInfo(this.inputs, this.outputs, (long) work, false);
	}

	/** Takes the first open axis to be the rows, of which there is one. */
	private static double usualSize(Shape shape) {
		long open = Arrays.stream(shape.asArray()).filter(length -> length < 0).count();
		return Arrays.stream(shape.asArray()).filter(length -> length > 0).asDoubleStream().reduce(1, (a, b) -> a * b)
				* Math.pow(USUAL_LENGTH, (double) Math.max(0, open - 1));
	}

}
