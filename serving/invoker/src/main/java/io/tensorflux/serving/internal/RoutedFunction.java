package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.OperandList;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.VersionSource;

/**
 * A signature of whichever version of a model is being served at the time of each call.
 * It runs on the calling thread, and passes the {@link Invoker} only if that has
 * interceptors. A function derived from it follows the versions in the same way.
 */
public final class RoutedFunction implements GraphFunction {

	private static final CallOptions DIRECT = new CallOptions(CallOptions.Mode.DIRECT, ofModel -> Duration.ZERO, null);

	public final CallTarget target;

	private final DefaultInvoker invoker;

	private final VersionSource source;

	/** Throws if the version being served has no such signature. */
	public RoutedFunction(VersionedModel model, VersionSelector selector, String signature) {
		this(new CallTarget(model, selector, signature), (DefaultInvoker) model.invoker(), model.source(selector));
		lease().close();
	}

	private RoutedFunction(CallTarget target, DefaultInvoker invoker, VersionSource source) {
		this.target = target;
		this.invoker = invoker;
		this.source = source;
	}

	/** Returns the function that a step derives from this one, in each version. */
	RoutedFunction derive(List<?> key, Function<FunctionGraph, GraphFunction> step) {
		Derivation derivation = new Derivation(this.target.signature(), this.target.derivation(), key, step);
		// A trace is made and checked again for each version, and so derives it again.
		if (!HeldVersions.isActive()) {
			derivation.follow(this.source);
		}
		RoutedFunction derived = new RoutedFunction(
				new CallTarget(this.target.model(), this.target.selector(), this.target.signature(), derivation),
				this.invoker, this.source);
		derived.lease().close();
		return derived;
	}

	@Override
	public String name() {
		return isDerived() ? FunctionId.derived(this.target.signature()) : this.target.signature();
	}

	@Override
	public FunctionSignature signature() {
		return lease().use(GraphFunction::signature);
	}

	@Override
	public Tensors call(Tensors arguments) {
		if (!this.invoker.hasInterceptors() || isDerived() || HeldVersions.isTracing()) {
			return lease().use(function -> function.call(arguments));
		}
		return this.invoker.prepare(this.target, DIRECT, version -> List.of(CallInput.whole(arguments)))
			.await()
			.only()
			.get();
	}

	@Override
	public Tensors call(Tensor... arguments) {
		List<TensorSpec> inputs = this.invoker.hasInterceptors() ? lease().use(RoutedFunction::positionalInputs) : null;
		// A model takes at most one argument by position, and explains any other use.
		if (inputs == null || inputs.size() > 1 || inputs.size() != arguments.length) {
			return lease().use(function -> function.call(arguments));
		}
		return call(Tensors.of(inputs.stream().map(TensorSpec::name).toList(), Arrays.asList(arguments)));
	}

	@Override
	public OperandList apply(Ops tf, Operand<?>... arguments) {
		return HeldVersions.during(() -> held().apply(tf, arguments));
	}

	@Override
	public OperandList apply(Ops tf, Map<String, ? extends Operand<?>> arguments) {
		return HeldVersions.during(() -> held().apply(tf, arguments));
	}

	@Override
	public FunctionGraph graph() {
		return new RoutedGraph(this, lease().use(GraphFunction::graph));
	}

	@Override
	public String toString() {
		return this.target.toString();
	}

	/** While tracing, this gives the version that the trace is being made for. */
	private Lease<GraphFunction> lease() {
		return HeldVersions.isTracing() ? Lease.permanent(held()) : this.target.lease();
	}

	private GraphFunction held() {
		return this.target.functionOf(HeldVersions.get(this.source));
	}

	private static List<TensorSpec> positionalInputs(GraphFunction function) {
		InputSpecs inputs = ((ManagedFunction) function).inputSpecs();
		return inputs.only().map(List::of).orElse(inputs.specs());
	}

	private boolean isDerived() {
		return this.target.derivation() instanceof Derivation;
	}

}
