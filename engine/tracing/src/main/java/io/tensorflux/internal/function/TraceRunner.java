package io.tensorflux.internal.function;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.StepStats;

import io.tensorflux.ClosedException;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.Deadline;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.SessionGraph;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.Gate;
import io.tensorflux.internal.trace.CallLock;
import io.tensorflux.internal.trace.RecordedCall;
import io.tensorflux.internal.trace.TraceCompiler;
import io.tensorflux.spi.CallControl;

/**
 * A program that is registered in the eager context. After it has been closed, its last
 * running call unregisters it. Where it can, it passes calls with tensors on to a
 * {@link TraceSession}.
 */
final class TraceRunner {

	final NativeRuntime runtime;

	private final List<String> registered = new ArrayList<>();

	/** Whoever uses the program enters this first. */
	final Gate gate = new Gate(this::unregister);

	final TraceCompiler.Compiled compiled;

	final String name;

	private final EagerCall call;

	private final boolean standsAlone;

	private final String device;

	private @Nullable TraceRunner saving;

	final TraceSession session;

	/** The models whose weights it takes. It closes when one of them is freed. */
	private final List<NativeSession> models;

	private final List<Runnable> subscriptions = new ArrayList<>();

	volatile boolean closed;

	TraceRunner(NativeRuntime runtime, String name, String device, TraceCompiler.Compiled compiled) {
		this.runtime = runtime;
		this.name = name;
		this.device = device;
		this.compiled = compiled;
		this.session = new TraceSession(runtime, name, compiled);
		Program program = compiled.program().withFreshNames();
		String main = FunctionDefs.freshName(name);
		Program bounded = SessionGraph.boundsOf(runtime).apply(program);
		bounded.library().forEach((key, body) -> register(key, body, false));
		register(main, bounded.main(), true);
		// Without a configuration on the call, TensorFlow does not optimise the function.
		Map<String, AttrValue> attributes = Attrs.map("config_proto", runtime.owner().config().toByteString(),
				"executor_type", "");
		Effects effects = Effects.of(program);
		this.call = new EagerCall(runtime, main, device, attributes, program.main().outputs().size(), effects.kind());
		this.standsAlone = this.session.takesCalls();
		this.models = ModelPart.models(compiled.resources());
		Undo.onFailure(this::close, () -> NativeSession.holding(this.models, () -> this.subscriptions
			.addAll(this.models.stream().map(model -> model.onFree(this::close)).toList())));
	}

	void close() {
		this.closed = true;
		this.gate.close();
	}

	<T> T use(Supplier<T> work) {
		if (!this.gate.enter()) {
			throw new ClosedException("The function '" + this.name + "' uses a model that has been freed.",
					"Derive it again from the function's present graph.");
		}
		try {
			return work.get();
		}
		finally {
			this.gate.exit();
		}
	}

	/** The eager context cannot time ops, so a trace without a session gets one. */
	StepStats profile(List<Tensor> arguments, Duration timeout) {
		try {
			if (this.standsAlone) {
				return this.session.profile(arguments, timeout);
			}
			SessionGraph snapshot = SessionGraph.open(this.runtime, this.compiled.program(), this.compiled.resources());
			try {
				// The first call optimises the graph and sets the timing up.
				snapshot.call().profile(arguments, timeout);
				return snapshot.call().profile(arguments, timeout);
			}
			finally {
				snapshot.session().retire();
			}
		}
		catch (TfException failure) {
			throw locate(failure);
		}
	}

	List<Tensor> call(List<Tensor> arguments, CallControl control) {
		try {
			if (this.standsAlone) {
				return this.session.call(arguments, control);
			}
			Deadline deadline = this.runtime.deadline(control);
			return CallLock.Claim.holdAll(this.compiled.claims(), deadline,
					() -> NativeSession.holding(this.models, () -> this.call.call(arguments, resources(), deadline)));
		}
		catch (TfException failure) {
			throw locate(failure);
		}
	}

	List<EagerHandle> run(List<?> arguments, Deadline deadline) {
		try {
			return CallLock.Claim.holdAll(this.compiled.claims(), deadline,
					() -> NativeSession.holding(this.models, () -> this.call.run(arguments, resources(), deadline)));
		}
		catch (TfException failure) {
			throw locate(failure);
		}
	}

	/**
	 * Returns a copy that also returns what a gradient needs, and ends with this one. The
	 * caller has entered.
	 */
	synchronized TraceRunner saving(RecordedCall.Plan plan) {
		if (this.saving == null) {
			this.saving = plan.types().isEmpty() ? this : with(this.name, plan.extend(this.compiled.program()));
		}
		return this.saving;
	}

	/** Registers an edited program that takes the same inputs. */
	TraceRunner with(String newName, Program edited) {
		return new TraceRunner(this.runtime, newName, this.device, new TraceCompiler.Compiled(edited,
				this.compiled.resources(), this.compiled.claims(), this.compiled.lines()));
	}

	private List<EagerHandle> resources() {
		List<TraceResource> resources = this.compiled.resources();
		return resources.isEmpty() ? List.of() : resources.stream().map(TraceResource::handle).toList();
	}

	TfException locate(TfException failure) {
		return FailureLines.locate("The function '" + this.name + "'", failure, this.compiled.lines());
	}

	private void register(String key, GraphBody body, boolean shapes) {
		Undo.onFailure(this::unregister, () -> {
			this.runtime.addFunction(FunctionDefs.write(key, body, shapes));
			return this.registered.add(key);
		});
	}

	private synchronized void unregister() {
		Optional.ofNullable(this.saving).ifPresent(TraceRunner::close);
		this.session.close();
		this.subscriptions.forEach(Runnable::run);
		this.runtime.ifOpen(() -> this.registered.forEach(this.runtime::removeFunction));
	}

}
