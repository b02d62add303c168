package io.tensorflux.actuator.internal;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.monitoring.spi.DriftReport;
import io.tensorflux.monitoring.spi.Histogram;
import io.tensorflux.monitoring.spi.RolloutControl;
import io.tensorflux.spi.FunctionId;

import static io.tensorflux.actuator.internal.SvgText.escape;
import static io.tensorflux.actuator.internal.SvgText.format;

/** Draws pairs of distributions as bars, starting with the pair that differs most. */
final class HistogramChart {

	private static final int COLUMNS = 3;

	private static final int PANEL_WIDTH = 330;

	private static final int LABEL_WIDTH = 120;

	private static final int LONGEST_BAR = 160;

	private static final int LONGEST_LABEL = 16;

	private static final int BIN_HEIGHT = 20;

	private static final int HEADER = 88;

	/** From this score on, a shift is commonly called large. */
	private static final double LARGE_SHIFT = 0.25;

	private static final String STYLE = "text{font:12px sans-serif;fill:#334155}.title{font-weight:bold;fill:#0f172a}.large{font-weight:bold;fill:#b91c1c}"
			+ ".bin{text-anchor:end}.share{font-size:9px}.before{fill:#94a3b8}.after{fill:#2563eb}";

	private HistogramChart() {
	}

	static String ofRollout(String model, RolloutControl rollout) {
		String title = "Outputs of model '" + model + "'";
		return rollout.comparedOutputs()
			.map(outputs -> of(title + " on " + outputs.rows() + " rows", outputs.histograms(),
					"old version " + outputs.oldVersion(), "new version " + outputs.newVersion()))
			.orElseGet(() -> of(title, Map.of(), "old version", "new version"));
	}

	/** Draws the highest version that has had traffic, unless another is named. */
	static String ofDrift(String model, List<DriftReport> reports, @Nullable Long version, @Nullable String signature) {
		Optional<DriftReport> drift = reports.stream()
			.filter(report -> (version == null || version == report.version())
					&& (signature == null || signature.equals(report.signature())))
			.max(Comparator.comparingLong(DriftReport::version));
		String subject = drift.map(report -> new FunctionId(model, report.version(), report.signature()).toString())
			.orElse("model '" + model + "'");
		return of("Drift of " + subject, drift.map(DriftReport::features).orElse(Map.of()), "baseline", "recent rows");
	}

	/** The last two arguments name the distributions. */
	static String of(String title, Map<String, Histogram> histograms, String before, String after) {
		List<Map.Entry<String, Histogram>> panels = histograms.entrySet()
			.stream()
			.sorted(Comparator.comparingDouble(panel -> -panel.getValue().psi()))
			.toList();
		StringBuilder body = new StringBuilder(format("<text class='title' x='16' y='22'>%s</text>%n"
				+ "<rect class='before' x='16' y='34' width='12' height='12'/><text x='34' y='44'>%s</text>%n"
				+ "<rect class='after' x='176' y='34' width='12' height='12'/><text x='194' y='44'>%s</text>%n"
				+ "<text x='16' y='66'>Bars are shares of the rows. A shift (PSI) below 0.1 means no change, and one above 0.25 a large one.</text>%n",
				escape(title), escape(before), escape(after)));
		if (panels.isEmpty()) {
			body.append(format("<text x='16' y='%d'>There are not enough rows to compare yet.</text>%n",
					HEADER + BIN_HEIGHT / 2));
		}
		int top = HEADER;
		int bottom = HEADER + BIN_HEIGHT;
		for (int i = 0; i < panels.size(); i++) {
			top = (i > 0 && i % COLUMNS == 0) ? bottom : top;
			Histogram histogram = panels.get(i).getValue();
			body.append(format("<g transform='translate(%d %d)'>%s</g>%n", 16 + (i % COLUMNS) * PANEL_WIDTH, top,
					panel(panels.get(i).getKey(), histogram)));
			bottom = Math.max(bottom, top + (bars(histogram).size() + 2) * BIN_HEIGHT);
		}
		return format(
				"<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d'><style>%3$s</style>"
						+ "<rect width='100%%' height='100%%' fill='#fff'/>%n%4$s</svg>%n",
				Math.max(2, Math.min(COLUMNS, panels.size())) * PANEL_WIDTH + 16, bottom, STYLE, body);
	}

	private static String panel(String name, Histogram histogram) {
		Collection<Histogram.Bin> bars = bars(histogram);
		double largest = bars.stream().mapToDouble(bin -> Math.max(bin.before(), bin.after())).max().orElse(1);
		StringBuilder svg = new StringBuilder(format("<text class='%s' y='10'>%s: shift %.2f</text>",
				(histogram.psi() >= LARGE_SHIFT) ? "large" : "title",
				escape(histogram.title().isEmpty() ? name : histogram.title()), histogram.psi()));
		int y = BIN_HEIGHT;
		for (Histogram.Bin bin : bars) {
			String label = (bin.label().length() > LONGEST_LABEL)
					? bin.label().substring(0, LONGEST_LABEL - 1) + "\u2026" : bin.label();
			svg.append(format("<text class='bin' x='%d' y='%d'>%s</text>", LABEL_WIDTH - 6, y + 12, escape(label)))
				.append(bar("before", y, bin.before(), largest))
				.append(bar("after", y + 9, bin.after(), largest));
			y += BIN_HEIGHT;
		}
		return svg.toString();
	}

	/**
	 * Ranges that are too narrow for their labels to differ are drawn as one. Classes are
	 * not, since two may have one name.
	 */
	private static Collection<Histogram.Bin> bars(Histogram histogram) {
		Map<Object, Histogram.Bin> bars = new LinkedHashMap<>();
		for (Histogram.Bin bin : histogram.bins()) {
			bars.merge(bin.label().startsWith("\u2264 ") ? bin.label() : bars.size(), bin,
					(one, other) -> new Histogram.Bin(one.label(), one.before() + other.before(),
							one.after() + other.after()));
		}
		return bars.values();
	}

	private static String bar(String side, int y, double share, double largest) {
		double length = LONGEST_BAR * share / largest;
		return format(
				"<rect class='%s' x='%d' y='%d' width='%.1f' height='8'/><text class='share' x='%.1f' y='%d'>%.0f%%</text>",
				side, LABEL_WIDTH, y, length, LABEL_WIDTH + length + 4, y + 7, 100 * share);
	}

}
