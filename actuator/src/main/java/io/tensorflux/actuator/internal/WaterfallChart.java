package io.tensorflux.actuator.internal;

import java.math.BigDecimal;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;

import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.InvalidInputException;

import static io.tensorflux.actuator.internal.SvgText.escape;
import static io.tensorflux.actuator.internal.SvgText.format;

/**
 * Draws the steps by which an explanation leads from the baseline's value to the row's.
 * It is handed the explanation and calls no model, since those who may read the actuator
 * need not be those who may use a model or see its callers' answers.
 */
final class WaterfallChart {

	private static final String USAGE = "Pass a reply of :explain, or one of its explanations, as the parameter explanation.";

	/** The weaker features share one more bar. */
	private static final int MAX_FEATURES = 12;

	private static final int LONGEST_LABEL = 22;

	private static final int WIDTH = 720;

	private static final int LEFT = 200;

	private static final int LONGEST_BAR = 370;

	private static final int HEADER = 40;

	private static final int STEP_HEIGHT = 28;

	private static final String STYLE = "text{font:13px sans-serif;fill:#334155}.title{font-weight:bold;fill:#0f172a}"
			+ ".end{text-anchor:end}.up{fill:#dc2626}.down{fill:#2563eb}.total{fill:#0f172a}line{stroke:#94a3b8}";

	private WaterfallChart() {
	}

	static String of(String model, String json) {
		JsonNode explanation = parse(json);
		List<Step> steps = steps(explanation);
		double start = number(explanation.path("baseline_value"));
		DoubleSummaryStatistics levels = new DoubleSummaryStatistics();
		double level = start;
		levels.accept(level);
		for (Step step : steps) {
			level += step.change;
			levels.accept(level);
		}
		double range = levels.getMax() - levels.getMin();
		DoubleUnaryOperator x = value -> LEFT + ((range > 0) ? (value - levels.getMin()) / range * LONGEST_BAR : 0);
		StringBuilder body = new StringBuilder(
				format("<text class='title' x='16' y='22'>%s</text>%n", escape(title(model, explanation))));
		body.append(bar(0, "Baseline", "total", x.applyAsDouble(start), x.applyAsDouble(start), plain(start, 4)));
		level = start;
		int row = 1;
		for (Step step : steps) {
			body.append(bar(row++, step.name, (step.change > 0) ? "up" : "down", x.applyAsDouble(level),
					x.applyAsDouble(level + step.change), ((step.change > 0) ? "+" : "") + plain(step.change, 3)
							+ ((step.error > 0) ? " \u00B1 " + plain(step.error, 1) : "")));
			level += step.change;
		}
		body.append(bar(row, "Answer", "total", x.applyAsDouble(level), x.applyAsDouble(level),
				plain(number(explanation.path("value")), 4)));
		return format(
				"<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d'><style>%3$s</style>"
						+ "<rect width='100%%' height='100%%' fill='#fff'/>%n%4$s</svg>%n",
				WIDTH, HEADER + (row + 1) * STEP_HEIGHT, STYLE, body);
	}

	private static JsonNode parse(String json) {
		try {
			JsonNode tree = JsonMapper.shared().readTree(json);
			return tree.has("explanations") ? tree.at("/explanations/0") : tree;
		}
		catch (JacksonException malformed) {
			throw new InvalidInputException("The explanation is not valid JSON.", USAGE);
		}
	}

	private static String title(String model, JsonNode explanation) {
		int index = explanation.path("index").asInt(0);
		return shortened(explanation.path("output").asString("Answer")) + ((index > 0) ? "[" + index + "]" : "")
				+ " of '" + shortened(model) + "'"
				+ (explanation.has("version") ? " version " + explanation.get("version").asLong(0) : "");
	}

	private static List<Step> steps(JsonNode explanation) {
		List<Step> steps = explanation.path("attributions")
			.propertyStream()
			.map(feature -> new Step(feature.getKey(), number(feature.getValue()),
					explanation.path("errors").path(feature.getKey()).asDouble(0)))
			.sorted(Comparator.comparingDouble(step -> -Math.abs(step.change)))
			.toList();
		if (steps.size() <= MAX_FEATURES + 1) {
			return steps;
		}
		List<Step> rest = steps.subList(MAX_FEATURES, steps.size());
		return Stream
			.concat(steps.stream().limit(MAX_FEATURES),
					Stream.of(new Step(rest.size() + " others", rest.stream().mapToDouble(Step::change).sum(), 0)))
			.toList();
	}

	private static double number(JsonNode node) {
		double number = node.isNumber() ? node.asDouble(Double.NaN) : Double.NaN;
		if (!Double.isFinite(number)) {
			throw new InvalidInputException(
					"The explanation lacks its value, baseline_value or attributions as numbers.", USAGE);
		}
		return number;
	}

	/** Draws a row, with a line up to where the row above has ended. */
	private static String bar(int row, String label, String kind, double from, double to, String figure) {
		return format(
				"<g transform='translate(0 %d)'><line x1='%.1f' x2='%<.1f' y1='%d' y2='0'/><text class='end%s' x='%d' y='14'>%s</text>"
						+ "<rect class='%s' x='%.1f' width='%.1f' height='20'/><text x='%.1f' y='14'>%s</text></g>%n",
				HEADER + row * STEP_HEIGHT, from, (row > 0) ? 20 - STEP_HEIGHT : 0,
				kind.equals("total") ? " title" : "", LEFT - 12, escape(shortened(label)), kind, Math.min(from, to) - 1,
				Math.abs(to - from) + 2, Math.max(from, to) + 7, figure);
	}

	/** Rounds to that many digits. Only a number too long for its row has an exponent. */
	private static String plain(double number, int digits) {
		String rounded = format("%." + digits + "g", number);
		return (Math.abs(number) > 1e-12 && Math.abs(number) < 1e15) ? new BigDecimal(rounded).toPlainString()
				: rounded;
	}

	private static String shortened(String label) {
		return (label.length() > LONGEST_LABEL) ? label.substring(0, LONGEST_LABEL - 1) + "\u2026" : label;
	}

	private record Step(String name, double change, double error) {
	}

}
