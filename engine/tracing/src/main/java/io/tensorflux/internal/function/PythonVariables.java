package io.tensorflux.internal.function;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SavedObjectGraphOuterClass.SavedConcreteFunction;
import org.tensorflow.proto.SavedObjectGraphOuterClass.SavedObjectGraph;
import org.tensorflow.proto.SavedObjectGraphOuterClass.SavedVariable;
import org.tensorflow.proto.VariableDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.model.ImportableProgram;
import io.tensorflux.internal.model.SavedModelFile;

/**
 * What Python would say of a SavedModel's variables: their names, their order, and which
 * are trainable.
 */
final class PythonVariables {

	private final Map<String, Description> byOp = new HashMap<>();

	PythonVariables(MetaGraphDef definition) {
		// TF 1 lists them in collections, and so do our own exports.
		for (String collection : List.of("variables", "trainable_variables")) {
			for (VariableDef variable : SavedModelFile.variables(definition, collection)) {
				String op = GraphBody.producer(variable.getVariableName());
				int position = this.byOp.containsKey(op) ? this.byOp.get(op).position() : this.byOp.size();
				this.byOp.put(op, new Description(op, collection.startsWith("trainable"), position));
			}
		}
		readObjects(definition);
	}

	/** A variable that Python does not list comes last, and is not trained. */
	Description describe(ImportableProgram.State variable) {
		return this.byOp.getOrDefault(variable.node().getName(),
				new Description(variable.name(), false, Integer.MAX_VALUE));
	}

	/**
	 * TF 2 has a graph of objects. It tells which of them each call takes as its last
	 * inputs.
	 */
	private void readObjects(MetaGraphDef definition) {
		SavedObjectGraph objects = definition.getObjectGraphDef();
		List<Integer> all = listed(definition, "variables").orElse(List.of());
		// Keras 3 leaves the variables of a frozen layer trainable, and only keeps them
		// off this list.
		Optional<List<Integer>> trainable = listed(definition, "trainable_variables");
		for (NodeDef call : definition.getGraphDef().getNodeList()) {
			String function = Attrs.get(call, "f").getFunc().getName();
			List<Integer> bound = objects
				.getConcreteFunctionsOrDefault(function, SavedConcreteFunction.getDefaultInstance())
				.getBoundInputsList();
			List<String> inputs = GraphBody.dataInputs(call);
			for (int i = 0; i < bound.size() && bound.size() <= inputs.size(); i++) {
				int id = bound.get(i);
				if (objects.getNodes(id).hasVariable()) {
					SavedVariable variable = objects.getNodes(id).getVariable();
					boolean frozen = all.contains(id) && trainable.filter(ids -> !ids.contains(id)).isPresent();
					this.byOp.put(GraphBody.producer(inputs.get(inputs.size() - bound.size() + i)),
							new Description(variable.getName(), variable.getTrainable() && !frozen,
									all.contains(id) ? all.indexOf(id) : all.size() + id));
				}
			}
		}
	}

	/** Returns the objects in a list that is an attribute of the root. */
	private static Optional<List<Integer>> listed(MetaGraphDef definition, String attribute) {
		return SavedModelFile.pythonObject(definition, attribute)
			.map(list -> list.getChildrenList().stream().map(child -> child.getNodeId()).toList());
	}

	/** One variable. Its name has no {@code :0}, and its position is Python's order. */
	record Description(String name, boolean trainable, int position) {
	}

}
