package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Prints each figure, and keeps the latest of each comparison in
 * {@code verification/benchmarks/target}, as a table and a chart. So one group can be run
 * again alone.
 */
final class Figures {

	private static final Path TABLE = Scratch.MODULE.resolve("target/figures.tsv");

	private static final int ROW_HEIGHT = 22;

	/** Where the chart has the ratio 1, and how far right each doubling takes it. */
	private static final int ONE = 470;

	private static final int DOUBLING = 60;

	private Figures() {
	}

	static void note(String format, Object... values) {
		System.out.println(String.format(Locale.ROOT, format, values));
	}

	static void report(String work, double ours, String peer, double theirs, double target) throws IOException {
		note("%-28s %9.1f us   %-24s %9.1f us   %5.2fx (target %.2fx, %s)", work, ours, peer, theirs, theirs / ours,
				target, verdict(theirs / ours >= target));
		keep(work, peer, theirs / ours, target);
	}

	static void ratio(String work, String peer, double ratio, double target) throws IOException {
		note("%s: %.2fx %s (target %.2fx, %s)", work, ratio, peer, target, verdict(ratio >= target));
		keep(work, peer, ratio, target);
	}

	static String verdict(boolean isMet) {
		return isMet ? "met" : "MISSED";
	}

	private static void keep(String work, String peer, double ratio, double target) throws IOException {
		Map<String, String> rows = new LinkedHashMap<>();
		(Files.exists(TABLE) ? Files.readAllLines(TABLE) : List.<String>of())
			.forEach(row -> rows.put(row.substring(0, row.indexOf('\t')), row));
		String label = work + ", beside " + peer;
		rows.put(label, String.format(Locale.ROOT, "%s\t%.3f\t%.3f", label, ratio, target));
		Files.write(TABLE, rows.values());
		Files.writeString(TABLE.resolveSibling("speed.svg"), chart(rows.values()));
	}

	private static String chart(Collection<String> rows) {
		StringBuilder svg = new StringBuilder(
				"""
						<svg xmlns="http://www.w3.org/2000/svg" width="880" height="%d" font-family="sans-serif" font-size="13">
						<rect width="100%%" height="100%%" fill="white"/>
						<text x="10" y="20" font-weight="bold">Speed beside each peer, on a log scale. A black mark is the target; a red bar misses it.</text>
						"""
					.formatted(ROW_HEIGHT * (rows.size() + 2)));
		int y = 12;
		for (String row : rows) {
			String[] cells = row.split("\t", -1);
			double ratio = Double.parseDouble(cells[1]);
			double target = Double.parseDouble(cells[2]);
			y += ROW_HEIGHT;
			svg.append(String.format(Locale.ROOT,
					"""
							<g transform="translate(0 %d)"><text x="10" y="12">%s</text><rect x="%d" width="%d" height="15" fill="%s"/>\
							<rect x="%d" y="-2" width="2" height="19"/><text x="%d" y="12">%.2fx</text></g>
							""",
					y, cells[0], x(0.5), x(ratio) - x(0.5), (ratio >= target) ? "#5b9bd5" : "#e06666", x(target) - 1,
					x(Math.max(ratio, target)) + 6, ratio));
		}
		return svg.append("</svg>\n").toString();
	}

	private static long x(double ratio) {
		return ONE + Math.round(DOUBLING * Math.log(Math.max(0.5, ratio)) / Math.log(2));
	}

}
