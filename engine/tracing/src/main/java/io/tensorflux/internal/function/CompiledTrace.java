package io.tensorflux.internal.function;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.FunctionSignature;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.LookupPass;
import io.tensorflux.internal.graph.TableVocabulary;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.ModelTable;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.RecordedCall;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.TraceCompiler;
import io.tensorflux.internal.trace.Tracer;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.VersionSource;
import io.tensorflux.spi.Vocabulary;

/** One trace of a function, with its compiled code. */
final class CompiledTrace implements TracedFunction.Trace, Optimizable {

	private static final int MAX_CONFIRMED_SHAPES = 4096;

	final Draft draft;

	final List<String> outputNames;

	final TraceCompiler.Compiled compiled;

	final TraceRunner runner;

	final RecordedCall.Plan plan;

	/**
	 * The inputs that go straight into a table of a model. Only declared inputs are
	 * followed.
	 */
	final Map<String, Vocabulary> vocabularies;

	/** Arguments that it has answered, on which the next version of a model is tried. */
	volatile @Nullable List<Tensor> example;

	volatile long lastUsed = System.nanoTime();

	/**
	 * The shapes for which the code is known to build this trace. It is null if all
	 * shapes that fit are, because the code read no shape or only declared ones.
	 */
	private final @Nullable Set<List<String>> confirmedShapes;

	private final FunctionSignature signature;

	private final String cause;

	CompiledTrace(Draft draft, FunctionDefinition definition, String device, String cause) {
		this.draft = draft;
		this.outputNames = draft.results.names();
		this.cause = cause;
		boolean leftOpen = IntStream.range(0, draft.inputs.size())
			.anyMatch(i -> definition.inputs().get(i).shape().isUnknown()
					&& draft.inputs.get(i).shape().hasUnknownDimension());
		this.confirmedShapes = (leftOpen && draft.record.shapeReadAt().isPresent()) ? ConcurrentHashMap.newKeySet()
				: null;
		confirm(draft.inputs);
		List<Output<?>> values = draft.record.root.results();
		this.signature = new FunctionSignature(draft.inputs(),
				IntStream.range(0, values.size())
					.mapToObj(i -> RecordedOp.spec(this.outputNames.get(i), values.get(i)))
					.toList());
		this.plan = new RecordedCall.Plan(draft.record);
		this.compiled = TraceCompiler.compile(draft.record, definition.xla());
		this.vocabularies = (definition.hasDeclaredInputs() && LookupPass.appliesTo(opTypes()))
				? NativeSession.holding(ModelPart.models(this.compiled.resources()), this::readVocabularies) : Map.of();
		this.runner = new TraceRunner(draft.record.runtime, definition.name(), device, this.compiled);
	}

	private Map<String, Vocabulary> readVocabularies() {
		List<TensorSpec> inputs = this.signature.inputs();
		LookupPass pass = new LookupPass(this.compiled.program());
		Map<Integer, TableVocabulary.Keys> keys = new HashMap<>();
		for (int position : pass.tables()) {
			if (position >= inputs.size()
					&& this.compiled.resources().get(position - inputs.size()) instanceof ModelTable table
					&& table.cheapToCopy() && LookupPass.canList(table.table())) {
				keys.put(position, TableVocabulary.Keys
					.of(TraceResource.withSnapshot(List.of(table), contents -> contents.get(0).read())));
			}
		}
		return pass.vocabularies(
				IntStream.range(0, inputs.size()).boxed().collect(Collectors.toMap(i -> i, i -> inputs.get(i).name())),
				keys);
	}

	/** Tells whether it applies the versions that this thread's work uses. */
	boolean isCurrent() {
		return !this.runner.closed && (this.draft.versions.isEmpty() || this.draft.versions.entrySet()
			.stream()
			.allMatch(used -> HeldVersions.find(used.getKey()).equals(Optional.of(used.getValue()))));
	}

	boolean isConfirmedFor(List<TensorSpec> arguments) {
		return this.confirmedShapes == null || this.confirmedShapes.contains(shapes(arguments));
	}

	void confirm(List<TensorSpec> arguments) {
		if (this.confirmedShapes != null) {
			if (this.confirmedShapes.size() >= MAX_CONFIRMED_SHAPES) {
				this.confirmedShapes.clear();
			}
			this.confirmedShapes.add(shapes(arguments));
		}
	}

	private static List<String> shapes(List<TensorSpec> arguments) {
		return arguments.stream().map(argument -> Shapes.text(argument.shape())).toList();
	}

	Set<String> opTypes() {
		return this.compiled.program().reachableNodes().map(NodeDef::getOp).collect(Collectors.toSet());
	}

	@Override
	public Optimization optimization() {
		return this.runner.session.optimization();
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public List<Object> boundValues() {
		return this.draft.bound;
	}

	@Override
	public String cause() {
		return this.cause;
	}

	@Override
	public String toString() {
		return (this.draft.bound.isEmpty() ? "" : this.draft.bound + " ") + this.signature + ": " + this.cause;
	}

	/** A trace before compiling, with the version of each served model it applies. */
	record Draft(List<Object> bound, List<TensorSpec> inputs, Tracer record, ResultStructure results,
			Map<VersionSource, ModelVersion> versions) {

		boolean computesTheSameAs(@Nullable Draft other) {
			return other != null && this.record.fingerprint() == other.record.fingerprint()
					&& this.results.names().equals(other.results.names());
		}

	}

}
