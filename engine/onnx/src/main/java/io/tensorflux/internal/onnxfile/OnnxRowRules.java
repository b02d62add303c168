package io.tensorflux.internal.onnxfile;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import io.tensorflux.internal.rows.NotProvenException;

/** The proof's rules by op type. A rule describes the op's first results, or throws. */
final class OnnxRowRules {

	static final OnnxRowRules INSTANCE = new OnnxRowRules();

	private final Map<String, Function<OnnxStep, List<OnnxValue>>> rules = new HashMap<>();

	private OnnxRowRules() {
		OnnxElementRules.addTo(this);
		OnnxLayerRules.addTo(this);
		OnnxShapeRules.addTo(this);
	}

	/**
	 * Adds a rule for the first result of some ops, whose types are separated by white
	 * space.
	 */
	void add(String types, Function<OnnxStep, OnnxValue> rule) {
		addMany(types, rule.andThen(List::of));
	}

	void addMany(String types, Function<OnnxStep, List<OnnxValue>> rule) {
		OnnxMessages.ops(types).forEach(type -> this.rules.put(type, rule));
	}

	List<OnnxValue> apply(OnnxStep step) {
		Function<OnnxStep, List<OnnxValue>> rule = this.rules.get(OnnxMessages.op(step.node));
		if (rule == null) {
			throw NotProvenException.unknown("is not known to keep rows apart");
		}
		try {
			return rule.apply(step);
		}
		catch (IndexOutOfBoundsException | ArithmeticException malformed) {
			// The graph has not been checked yet, and a rank or an attribute may be
			// wrong.
			throw NotProvenException.misfit();
		}
	}

}
