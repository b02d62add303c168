package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.eclipse.elk.alg.layered.LayeredLayoutProvider;
import org.eclipse.elk.core.data.LayoutMetaDataService;
import org.eclipse.elk.core.options.CoreOptions;
import org.eclipse.elk.core.options.Direction;
import org.eclipse.elk.core.util.ElkUtil;
import org.eclipse.elk.core.util.NullElkProgressMonitor;
import org.eclipse.elk.graph.ElkEdge;
import org.eclipse.elk.graph.ElkNode;
import org.eclipse.elk.graph.util.ElkGraphUtil;

import static io.tensorflux.actuator.internal.SvgText.escape;
import static io.tensorflux.actuator.internal.SvgText.format;

/** Lays a drawing out with the Eclipse Layout Kernel, and writes it as SVG. */
final class GraphSvg {

	private static final double CHARACTER = 7.3;

	private static final int LINE = 16;

	private static final int PADDING = 8;

	private static final String STYLE = "text{font:12px monospace;text-anchor:middle;fill:#475569}text:first-of-type{font-weight:bold;fill:#0f172a}"
			+ "rect{fill:#fff;stroke:#64748b}.end rect{fill:#dcfce7}a rect{fill:#dbeafe;stroke-width:2}polyline{fill:none;stroke:#64748b;marker-end:url(#tip)}";

	private GraphSvg() {
	}

	/** A folded scope links to the query that opens it. */
	static String of(GraphDrawing drawing, UnaryOperator<String> link) {
		LayoutMetaDataService.getInstance();
		ElkNode root = ElkGraphUtil.createGraph();
		root.setProperty(CoreOptions.DIRECTION, Direction.DOWN);
		List<ElkNode> nodes = drawing.boxes.stream().map(box -> {
			ElkNode node = ElkGraphUtil.createNode(root);
			node.setDimensions(box.lines().stream().mapToInt(String::length).max().orElse(0) * CHARACTER + 2 * PADDING,
					(double) box.lines().size() * LINE + PADDING);
			return node;
		}).toList();
		List<ElkEdge> edges = drawing.arrows.stream()
			.map(arrow -> ElkGraphUtil.createSimpleEdge(nodes.get(arrow.from()), nodes.get(arrow.to())))
			.toList();
		new LayeredLayoutProvider().layout(root, new NullElkProgressMonitor());
		StringBuilder svg = new StringBuilder(format(
				"<svg xmlns='http://www.w3.org/2000/svg' width='%1$.0f' height='%2$.0f' viewBox='0 0 %1$.0f %2$.0f'><style>%3$s</style>",
				root.getWidth(), root.getHeight(), STYLE));
		svg.append(
				"<marker id='tip' markerWidth='7' markerHeight='6' refX='7' refY='3' orient='auto'><path d='M0 0L7 3L0 6z' fill='#64748b'/></marker>\n");
		edges.stream()
			.flatMap(edge -> edge.getSections().stream())
			.forEach(section -> svg.append(format("<polyline points='%s'/>%n",
					ElkUtil.createVectorChain(section)
						.stream()
						.map(point -> format("%.0f,%.0f", point.x, point.y))
						.collect(Collectors.joining(" ")))));
		for (int i = 0; i < nodes.size(); i++) {
			GraphDrawing.Box box = drawing.boxes.get(i);
			String shape = box(box, nodes.get(i));
			svg.append(box.scope().isEmpty() ? shape
					: "<a href='" + escape(link.apply(box.scope())) + "'>" + shape + "</a>")
				.append('\n');
		}
		return svg.append("</svg>\n").toString();
	}

	private static String box(GraphDrawing.Box box, ElkNode node) {
		return format("<g class='%s' transform='translate(%.0f %.0f)'><rect width='%.0f' height='%.0f' rx='6'/>%s</g>",
				box.terminal() ? "end" : "op", node.getX(), node.getY(), node.getWidth(), node.getHeight(),
				IntStream.range(0, box.lines().size())
					.mapToObj(i -> format("<text x='%.0f' y='%d'>%s</text>", node.getWidth() / 2, (i + 1) * LINE,
							escape(box.lines().get(i))))
					.collect(Collectors.joining()));
	}

}
