package io.tensorflux.internal.session;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.RewriterConfig;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.optimize.ExecutionBackend;
import io.tensorflux.internal.optimize.FrozenGraph;
import io.tensorflux.internal.optimize.GraphRegion;
import io.tensorflux.internal.optimize.LayerPass;
import io.tensorflux.internal.optimize.SequenceProductPass;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.spi.Precision;

/**
 * Runs a frozen graph on TensorFlow. A session never frees a graph that it has run, so
 * each gets a session of its own, and one that is dropped leaves nothing behind.
 * <p>
 * Its rewrites write only public ops, because TensorFlow's private fused kernels hold
 * only under conditions that its own passes check.
 *
 * @param parent the saved graph's session, with which those are cancelled and freed
 * @param knownObstacle why it cannot take the whole graph, if the model has shown that
 */
record TensorFlowBackend(NativeSession parent, Optional<String> knownObstacle) implements ExecutionBackend {

	@Override
	public Backend name() {
		return Backend.TENSORFLOW;
	}

	@Override
	public Optional<String> obstacle(long weightBytes) {
		return this.knownObstacle;
	}

	@Override
	public boolean supports(Precision precision) {
		return precision != Precision.INT8;
	}

	@Override
	public void rewriteBeforeGuards(WorkingGraph graph) {
		SequenceProductPass.apply(graph);
	}

	@Override
	public void rewriteAfterGuards(WorkingGraph graph) {
		LayerPass.apply(graph);
	}

	@Override
	public Predicate<NodeDef> canRun(WorkingGraph graph) {
		return op -> true;
	}

	@Override
	public Compiled compile(GraphRegion region, Precision precision) {
		FrozenGraph graph = region.freeze();
		ConfigProto.Builder config = this.parent.runtime().owner().config().toBuilder();
		if (precision == Precision.BFLOAT16) {
			config.getGraphOptionsBuilder()
				.getRewriteOptionsBuilder()
				.setAutoMixedPrecisionOnednnBfloat16(RewriterConfig.Toggle.ON);
		}
		List<TraceResource> resources = graph.resources().stream().map(TraceResource.class::cast).toList();
		NativeSession child = this.parent.newChild(config.build());
		return Undo.onFailure(child::discard,
				() -> new ChildSession(child, SessionGraph.fill(child, graph.program(), resources), precision));
	}

	private record ChildSession(NativeSession session, GraphCall call, Precision precision) implements Compiled {

		/**
		 * TensorFlow chooses which ops use bfloat16, and only a profile shows its choice.
		 */
		@Override
		public Optional<String> whyNotInPrecision(List<Tensor> arguments) {
			boolean inPrecision = this.precision == Precision.FLOAT32
					|| this.call.profile(arguments, Duration.ofMinutes(1))
						.getDevStatsList()
						.stream()
						.flatMap(device -> device.getNodeStatsList().stream())
						.anyMatch(op -> op.getNodeName().contains("AutoMixedPrecision"));
			return inPrecision ? Optional.empty() : Optional.of("TensorFlow converted no op to it; "
					+ "that needs float32 products and a processor on which oneDNN is turned on");
		}

		@Override
		public void close() {
			this.session.discard();
		}

	}

}
