package io.tensorflux.internal.function;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;

import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.Deadline;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.ExecutionPolicy.GraphKind;
import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.SessionPrograms;
import io.tensorflux.internal.trace.Guard;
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
 * small function. So a program without state or loops, which needs nothing from that
 * context, takes calls with tensors in a session of its own, as a model does.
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

	private @Nullable NativeSession session;

	private volatile @Nullable SessionCall direct;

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
		this.standsAlone = effects.pure() && effects.kind() == GraphKind.STRAIGHT
				&& program.main().attributes().isEmpty() && !program.main().outputs().isEmpty()
				&& compiled.resources().isEmpty();
	}

	/** Returns false if it was closed. Otherwise pair it with {@link #exit()}. */
	boolean enter() {
		return this.gate.enter();
	}

	void exit() {
		this.gate.exit();
	}

	void close() {
		this.gate.close();
	}

	List<Tensor> call(List<Tensor> arguments, CallControl control) {
		try {
			if (this.standsAlone) {
				return direct().call(List.of(arguments), control);
			}
			Deadline deadline = this.runtime.deadline(control);
			return Guard.Claim.holdAll(this.compiled.claims(), deadline,
					() -> this.call.call(arguments, resources(), deadline));
		}
		catch (TfException failure) {
			throw locate(failure);
		}
	}

	List<Handle> run(List<Handle> arguments, Deadline deadline) {
		try {
			return Guard.Claim.holdAll(this.compiled.claims(), deadline,
					() -> this.call.run(Stream.concat(arguments.stream(), resources().stream()).toList(), deadline));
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

	private SessionCall direct() {
		SessionCall ready = this.direct;
		return (ready != null) ? ready : openSession();
	}

	private synchronized SessionCall openSession() {
		if (this.direct == null) {
			NativeSession opened = NativeSession.create(this.runtime);
			try {
				this.direct = SessionPrograms.add(opened, this.compiled.program().withFreshNames(), Set.of());
				this.session = opened;
			}
			catch (RuntimeException rejected) {
				opened.retire();
				throw rejected;
			}
		}
		return this.direct;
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
		Optional.ofNullable(this.session).ifPresent(NativeSession::retire);
		this.runtime.ifOpen(() -> this.registered.forEach(this.runtime::removeFunction));
	}

}
