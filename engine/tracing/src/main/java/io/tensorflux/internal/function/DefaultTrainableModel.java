package io.tensorflux.internal.function;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.TraceException;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.importing.Importer;
import io.tensorflux.internal.model.ImportableProgram;
import io.tensorflux.internal.model.ImportableSignature;
import io.tensorflux.internal.model.LoadedModel;
import io.tensorflux.internal.model.SavedModelFile;
import io.tensorflux.internal.model.SignatureFunction;
import io.tensorflux.internal.session.ModelWeight;
import io.tensorflux.internal.state.DefaultVariable;
import io.tensorflux.internal.state.VariableStore;
import io.tensorflux.internal.support.Shapes;

/**
 * A model whose signatures are traced functions of variables in the eager context. Its
 * session runs none of them. It only holds the first values, and the tables and assets.
 */
public final class DefaultTrainableModel implements TrainableModel {

	private final LoadedModel model;

	private final FunctionRegistry registry;

	private final VariableStore root;

	/**
	 * Python lets variables share a name, and a store does not. The nth of a name goes
	 * into the nth store.
	 */
	private final List<VariableStore> stores = new ArrayList<>();

	private final Map<String, Integer> nameCounts = new HashMap<>();

	private final Map<String, DefaultVariable<?>> byKey = new HashMap<>();

	private final Map<TfVariable<?>, Integer> positions = new LinkedHashMap<>();

	private final Map<String, TraceException> refused = new HashMap<>();

	private final Map<String, DefaultTracedFunction> functions = new HashMap<>();

	private DefaultTrainableModel(LoadedModel model, FunctionRegistry registry, VariableStore root) {
		this.model = model;
		this.registry = registry;
		this.root = root;
	}

	/** Takes over a model that nobody else uses, and frees it on closing. */
	public static TrainableModel of(LoadedModel model, FunctionRegistry registry, VariableStore variables) {
		DefaultTrainableModel copy = new DefaultTrainableModel(model, registry, variables);
		return Undo.onFailure(copy::close, () -> {
			PythonVariables python = new PythonVariables(SavedModelFile.read(model.folder(), Set.of()));
			model.callable().forEach(signature -> copy.add(model.function(signature.name()), python));
			return copy;
		});
	}

	@Override
	public List<TfVariable<?>> variables() {
		return this.positions.entrySet()
			.stream()
			.sorted(Map.Entry.comparingByValue())
			.<TfVariable<?>>map(Map.Entry::getKey)
			.toList();
	}

	@Override
	public TfVariable<?> variable(String name) {
		return variables().stream()
			.filter(variable -> variable.name().equals(name.replaceFirst(":0$", "")))
			.findFirst()
			.orElseThrow(() -> new UnknownNameException(
					"The model '%s' has no variable '%s'.".formatted(this.model.name(), name),
					variables().stream().map(TfVariable::name).toList()));
	}

	@Override
	public List<String> signatureNames() {
		return this.model.signatureNames();
	}

	@Override
	public TracedFunction function(String signature) {
		TracedFunction function = this.functions.get(this.model.function(signature).name());
		if (function == null) {
			throw Objects.requireNonNull(this.refused.get(signature));
		}
		return function;
	}

	@Override
	public void close() {
		this.model.free();
		this.functions.values().forEach(DefaultTracedFunction::clearTraces);
		this.stores.forEach(this.root::remove);
	}

	@Override
	public String toString() {
		return "trainable copy of " + this.model;
	}

	/**
	 * A signature that cannot be imported says why when it is asked for, and leaves the
	 * others usable.
	 */
	private void add(SignatureFunction function, PythonVariables python) {
		try {
			ImportableSignature imported = ImportableSignature.of(function, ImportableProgram.of(function.program()),
					(state, part) -> (state.kind() == ImportableProgram.Kind.VARIABLE
							&& part instanceof ModelWeight weight && weight.asset().isEmpty())
									? this.byKey.computeIfAbsent(state.key(),
											key -> declare(python.describe(state), weight))
									: part);
			this.functions.put(function.name(), this.registry.unlisted(new FunctionDefinition(
					this.model.name() + "." + function.name(), imported.inputs(), List.of(), "", false,
					(tf, in) -> function.session().use(() -> Importer.applyInOrder(tf, imported, in.toList())))));
		}
		catch (TraceException reason) {
			this.refused.put(function.name(), reason);
		}
	}

	private DefaultVariable<?> declare(PythonVariables.Description description, ModelWeight first) {
		int store = this.nameCounts.merge(description.name(), 1, Integer::sum) - 1;
		if (store == this.stores.size()) {
			this.stores.add(this.root.newStore());
		}
		DType type = DType.find(first.type())
			.orElseThrow(() -> new TraceException(
					"The variable '%s' has the type %s.".formatted(description.name(), Shapes.text(first.type())),
					"Call the model with Tensors."));
		DefaultVariable<?> variable = this.stores.get(store)
			.declare(new TensorSpec(description.name(), type, first.handle().shape()),
					() -> first.model().use(() -> first.handle().share()),
					description.trainable() && type.isFloating());
		this.positions.put(variable, description.position());
		return variable;
	}

}
