package io.tensorflux.actuator.internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.OutlinedGraph;

/**
 * Turns a graph's outline, or one scope of it, into boxes and arrows. Scopes are folded
 * into single boxes as far as it takes to keep the boxes few.
 */
final class GraphDrawing {

	private static final int COMFORTABLE_BOXES = 40;

	/** Further ops share one box, since layout is slow for large graphs. */
	private static final int MAX_BOXES = 300;

	private static final Pattern CALLS = Pattern.compile("(?<![^/])(Stateful)?PartitionedCall(_\\d+)?/");

	/** A scope ends at a slash, or after the number in a name like block_3_expand. */
	private static final Pattern SCOPE_END = Pattern.compile("/|(?<=_\\d{1,4})_(?=\\p{Alpha})");

	final List<Box> boxes = new ArrayList<>();

	final Set<Arrow> arrows = new LinkedHashSet<>();

	GraphDrawing(List<OutlinedGraph.OutlinedOp> outline, String scope) {
		Map<OutlinedGraph.OutlinedOp, List<String>> scopes = new LinkedHashMap<>();
		for (OutlinedGraph.OutlinedOp step : outline) {
			List<String> around = scopes(step);
			if (scope.isEmpty() || around.contains(scope)) {
				scopes.put(step, around.subList(around.indexOf(scope) + 1, around.size()));
			}
		}
		if (scopes.isEmpty() && !scope.isEmpty()) {
			throw new UnknownNameException("The graph has no scope '" + ErrorText.shorten(scope) + "'.",
					outline.stream().flatMap(step -> scopes(step).stream()).distinct().toList());
		}
		int deepest = scopes.values().stream().mapToInt(List::size).max().orElse(0);
		int depth = 0;
		// Open one more level while the boxes stay few, or are too few to tell anything.
		while (depth < deepest
				&& (fold(scopes, depth + 1).size() <= COMFORTABLE_BOXES || fold(scopes, depth).size() < 5)) {
			depth++;
		}
		Map<String, Integer> indices = new HashMap<>();
		fold(scopes, depth).forEach((key, steps) -> {
			steps.forEach(step -> indices.put(step.name(), this.boxes.size()));
			this.boxes.add(box(key, steps));
		});
		scopes.keySet()
			.forEach(step -> step.sources()
				.stream()
				.filter(indices::containsKey)
				.map(source -> new Arrow(Objects.requireNonNull(indices.get(source)),
						Objects.requireNonNull(indices.get(step.name()))))
				.filter(arrow -> arrow.from() != arrow.to())
				.forEach(this.arrows::add));
	}

	/** Returns the graph in Graphviz's language. */
	String toDot() {
		StringBuilder dot = new StringBuilder("digraph {\n  node [shape=box, style=rounded, fontname=Helvetica];\n");
		for (int i = 0; i < this.boxes.size(); i++) {
			Box box = this.boxes.get(i);
			dot.append("  n%s [label=\"%s\"%s];\n".formatted(i,
					box.lines()
						.stream()
						.map(line -> line.replaceAll("[\\\\\"]", "\\\\$0").replace("&", "&amp;"))
						.collect(Collectors.joining("\\n")),
					box.scope().isEmpty() ? "" : ", peripheries=2"));
		}
		this.arrows
			.forEach(arrow -> dot.append("  n").append(arrow.from()).append(" -> n").append(arrow.to()).append(";\n"));
		return dot.append("}\n").toString();
	}

	private static String path(OutlinedGraph.OutlinedOp step) {
		return CALLS.matcher(step.name()).replaceAll("");
	}

	/** Returns the scopes around a step, the outermost first. */
	private static List<String> scopes(OutlinedGraph.OutlinedOp step) {
		String path = path(step);
		return isTerminal(step) ? List.of()
				: SCOPE_END.matcher(path).results().map(end -> path.substring(0, end.start())).toList();
	}

	private static boolean isTerminal(OutlinedGraph.OutlinedOp step) {
		return step.type().equals("Output") || step.type().equals("Placeholder");
	}

	/**
	 * Groups the steps by their scope at a depth. A step outside any scope there gets a
	 * key of its own, which starts with a space.
	 */
	private static Map<String, List<OutlinedGraph.OutlinedOp>> fold(Map<OutlinedGraph.OutlinedOp, List<String>> scopes,
			int depth) {
		Map<String, List<OutlinedGraph.OutlinedOp>> groups = new LinkedHashMap<>();
		scopes.forEach((step, around) -> {
			String key = (depth < around.size()) ? around.get(depth) : " " + step.name();
			groups
				.computeIfAbsent((groups.size() < MAX_BOXES || groups.containsKey(key)) ? key : "",
						absent -> new ArrayList<>())
				.add(step);
		});
		return groups;
	}

	private static Box box(String key, List<OutlinedGraph.OutlinedOp> steps) {
		OutlinedGraph.OutlinedOp last = steps.get(steps.size() - 1);
		if (isTerminal(last) && steps.size() == 1) {
			return new Box(List.of(last.name().replaceFirst("^:|^serving_default_", ""), last.result()), "", true);
		}
		if (steps.size() == 1) {
			return new Box(List.of(last.type(), path(last).replaceFirst("^.*/(?=[^/]+/)", ""), last.result()), "",
					false);
		}
		String kinds = steps.stream()
			.map(OutlinedGraph.OutlinedOp::type)
			.distinct()
			.limit(3)
			.collect(Collectors.joining(", "));
		return new Box(List.of(key.isEmpty() ? "the rest" : key.substring(key.lastIndexOf('/') + 1),
				steps.size() + " ops: " + kinds + ", ..."), key, false);
	}

	/**
	 * One op, or a folded scope.
	 *
	 * @param lines its title and details
	 * @param scope the scope that it stands for, or an empty string for a single op
	 * @param terminal whether it is an input or an output
	 */
	record Box(List<String> lines, String scope, boolean terminal) {

		Box {
			lines = lines.stream()
				.map(line -> ErrorText.shorten(line).replaceAll("[\\p{Cntrl}\\x{FFFE}\\x{FFFF}]", " "))
				.toList();
		}

	}

	/** An arrow between two boxes, given by their indices. */
	record Arrow(int from, int to) {
	}

}
