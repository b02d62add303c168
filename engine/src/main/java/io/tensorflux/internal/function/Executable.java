package io.tensorflux.internal.function;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.StepStats;

import io.tensorflux.ClosedException;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.Deadline;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.ExecutionPolicy.GraphKind;
import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.SessionPrograms;
import io.tensorflux.internal.trace.Guard;
import io.tensorflux.internal.trace.ModelPart;
import io.tensorflux.internal.trace.ModelTable;
import io.tensorflux.internal.trace.ModelWeight;
import io.tensorflux.internal.trace.RecordedCall;
import io.tensorflux.internal.trace.Resource;
import io.tensorflux.internal.trace.TraceCompiler;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.Gate;

/**
 * A program registered in the eager context. Once closed, the last running call removes
 * it.
 * <p>
 * The eager context hands every call to a pool thread, which costs ten times as much as a
 * small function. So a program without loops, whose only state is the constant weights of
 * models, takes calls with tensors in a session of its own, as a model does.
 */
final class Executable {

	private final NativeRuntime runtime;

	private final List<String> registered = new ArrayList<>();

	private final Gate gate = new Gate(this::unregister);

	private final TraceCompiler.Compiled compiled;

	private final String name;

	private final EagerCall call;

	private final boolean standsAlone;

	private final String device;

	private @Nullable Executable saving;

	private volatile @Nullable OwnSession own;

	/** The models whose weights it takes. It closes when one of them is freed. */
	private final List<NativeSession> models;

	private final List<Runnable> subscriptions = new ArrayList<>();

	private volatile boolean closed;

	Executable(NativeRuntime runtime, String name, String device, TraceCompiler.Compiled compiled) {
		this.runtime = runtime;
		this.name = name;
		this.device = device;
		this.compiled = compiled;
		Program program = compiled.program().withFreshNames();
		String main = FunctionDefs.freshName(name);
		try {
			program.library().forEach((key, body) -> register(FunctionDefs.write(key, body, false)));
			register(FunctionDefs.write(main, program.main(), true));
		}
		catch (RuntimeException rejected) {
			unregister();
			throw rejected;
		}
		// Without a configuration on the call, TensorFlow does not optimise the function.
		Map<String, AttrValue> attributes = Attrs.map("config_proto", runtime.config().toByteString(), "executor_type",
				"");
		Effects effects = Effects.of(program);
		this.call = new EagerCall(runtime, main, device, attributes, program.main().outputs().size(), effects.kind());
		this.standsAlone = effects.stateWriter().isEmpty() && effects.kind() == GraphKind.STRAIGHT
				&& program.main().attributes().isEmpty() && !program.main().outputs().isEmpty()
				&& program.reachableNodes().noneMatch(SessionPrograms::holdsState)
				&& compiled.resources()
					.stream()
					.allMatch(resource -> resource instanceof ModelWeight
							|| (resource instanceof ModelTable table && table.cheapToCopy()));
		this.models = ModelPart.models(compiled.resources());
		try {
			NativeSession.holding(this.models, () -> this.subscriptions
				.addAll(this.models.stream().map(model -> model.onFree(this::close)).toList()));
		}
		catch (ClosedException freed) {
			close();
			throw freed;
		}
	}

	/** Returns false if it was closed. Otherwise pair it with {@link #exit()}. */
	boolean enter() {
		return this.gate.enter();
	}

	void exit() {
		this.gate.exit();
	}

	void close() {
		this.closed = true;
		this.gate.close();
	}

	boolean isClosed() {
		return this.closed;
	}

	/** Times each op of a call, in a session that is made for it. */
	StepStats profile(List<Tensor> arguments, Duration timeout) {
		OwnSession session = NativeSession.holding(this.models, () -> OwnSession.open(this.runtime, this.compiled));
		try {
			// The first call optimises the graph and sets the timing up.
			session.call().profile(arguments, timeout);
			return session.call().profile(arguments, timeout);
		}
		catch (TfException failure) {
			throw locate(failure);
		}
		finally {
			session.session().retire();
		}
	}

	List<Tensor> call(List<Tensor> arguments, CallControl control) {
		try {
			if (this.standsAlone) {
				OwnSession ready = this.own;
				return ((ready != null) ? ready : openSession()).call().call(List.of(arguments), control);
			}
			Deadline deadline = this.runtime.deadline(control);
			return Guard.Claim.holdAll(this.compiled.claims(), deadline,
					() -> NativeSession.holding(this.models, () -> this.call.call(arguments, resources(), deadline)));
		}
		catch (TfException failure) {
			throw locate(failure);
		}
	}

	List<Handle> run(List<Handle> arguments, Deadline deadline) {
		try {
			return Guard.Claim.holdAll(this.compiled.claims(), deadline, () -> NativeSession.holding(this.models,
					() -> this.call.run(Stream.concat(arguments.stream(), resources().stream()).toList(), deadline)));
		}
		catch (TfException failure) {
			throw locate(failure);
		}
	}

	/**
	 * Returns a copy that also returns what a gradient needs, and ends with this one. The
	 * caller has entered.
	 */
	synchronized Executable saving(RecordedCall.Plan plan) {
		if (this.saving == null) {
			this.saving = plan.types().isEmpty() ? this : new Executable(this.runtime, this.name, this.device,
					this.compiled.with(plan.extend(this.compiled.program())));
		}
		return this.saving;
	}

	private synchronized OwnSession openSession() {
		if (this.own == null) {
			this.own = NativeSession.holding(this.models, () -> OwnSession.open(this.runtime, this.compiled));
		}
		return this.own;
	}

	private List<Handle> resources() {
		List<Resource> resources = this.compiled.resources();
		return resources.isEmpty() ? List.of() : resources.stream().map(Resource::handle).toList();
	}

	TfException locate(TfException failure) {
		return FailureLines.locate("The function '" + this.name + "'", failure, this.compiled.lines());
	}

	private void register(FunctionDef function) {
		this.runtime.addFunction(function);
		this.registered.add(function.getSignature().getName());
	}

	private synchronized void unregister() {
		Optional.ofNullable(this.saving).ifPresent(Executable::close);
		Optional.ofNullable(this.own).map(OwnSession::session).ifPresent(NativeSession::retire);
		this.subscriptions.forEach(Runnable::run);
		this.runtime.ifOpen(() -> this.registered.forEach(this.runtime::removeFunction));
	}

}
