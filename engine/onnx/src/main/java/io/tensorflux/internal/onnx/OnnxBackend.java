package io.tensorflux.internal.onnx;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.StepStats;

import io.tensorflux.Backend;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.bounds.SizeForecast;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.capi.NativeMemory;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.optimize.ExecutionBackend;
import io.tensorflux.internal.optimize.GraphRegion;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.ort.OrtGraph;
import io.tensorflux.internal.ort.OrtLibrary;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.Precision;

/**
 * Runs the regions that {@link OpRules} can translate on ONNX Runtime.
 *
 * @param parent the saved graph's session, which is held during each call
 */
record OnnxBackend(NativeSession parent) implements ExecutionBackend {

	/** Laying out more weights than this would take longer than the rest of a load. */
	private static final long MAX_WEIGHT_BYTES = 1L << 30;

	/**
	 * ONNX Runtime briefly holds up to this many copies of the weights while it lays them
	 * out.
	 */
	private static final int COPIES_WHILE_LOADING = 3;

	@Override
	public Backend name() {
		return Backend.ONNX;
	}

	@Override
	public Optional<String> obstacle(long weightBytes) {
		if (weightBytes > MAX_WEIGHT_BYTES) {
			return Optional.of("its %s MB of weights are too large to copy; the limit is %s MB"
				.formatted(weightBytes >> 20, MAX_WEIGHT_BYTES >> 20));
		}
		if (weightBytes > 0 && COPIES_WHILE_LOADING * weightBytes > NativeMemory.room()) {
			return Optional
				.of("there is too little free memory to copy its %s MB of weights".formatted(weightBytes >> 20));
		}
		return OrtLibrary.whyUnavailable();
	}

	@Override
	public boolean copiesWeights() {
		return true;
	}

	@Override
	public boolean keepsArithmeticOfArguments() {
		return true;
	}

	@Override
	public boolean supports(Precision precision) {
		return precision != Precision.BFLOAT16;
	}

	@Override
	public void rewriteBeforeGuards(WorkingGraph graph) {
		ControlInputPass.apply(graph);
		KnownSizesPass.apply(graph);
		NegativeIndexPass.apply(graph);
		RecurrentPass.apply(graph);
		LayerNormPass.apply(graph);
		ActivationPass.apply(graph);
		WindowPass.apply(graph);
	}

	@Override
	public Predicate<NodeDef> canRun(WorkingGraph graph) {
		return OpRules.canTranslate(new GraphFacts(graph));
	}

	@Override
	public Compiled compile(GraphRegion region, Precision precision) {
		RegionTranslation translation = new RegionTranslation(region, precision);
		SizeForecast sizes = new SizeForecast(region.freeze().program().main(),
				this.parent.runtime().options().maxTensorSize());
		OrtGraph graph = OrtGraph.open(this.parent.runtime(), translation::write, translation.info());
		NativeMemory.trim();
		return new CompiledRegion(this.parent, graph, sizes, translation.isInPrecision());
	}

	private record CompiledRegion(NativeSession parent, OrtGraph graph, SizeForecast sizes,
			boolean isInPrecision) implements Compiled, GraphCall {

		@Override
		public GraphCall call() {
			return this;
		}

		@Override
		public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
			requireRoom(parts);
			return this.parent.use(() -> this.graph.call(parts, control));
		}

		@Override
		public StepStats profile(List<Tensor> arguments, Duration timeout) {
			requireRoom(List.of(arguments));
			return this.parent.use(() -> this.graph.profile(arguments, timeout));
		}

		/** The saved graph repeats a call that fails here, and its checks are exact. */
		private void requireRoom(List<List<Tensor>> parts) {
			if (!this.sizes.fits(parts)) {
				throw new TfException(StatusCode.INVALID_ARGUMENT, "A tensor may be past " + SizeLimit.PROPERTY + ".",
						"");
			}
		}

		@Override
		public Optional<String> whyNotInPrecision(List<Tensor> arguments) {
			return this.isInPrecision ? Optional.empty()
					: Optional.of("it has no matrix product with a weight of 16 KB or more");
		}

		@Override
		public void settle() {
			this.graph.closeSmallPool();
		}

		@Override
		public void close() {
			this.graph.close();
		}

	}

}
