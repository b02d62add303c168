package io.tensorflux.internal.ort;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.commons.io.IOUtils;

import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxNode;

/**
 * ONNX Runtime saves small weights at any offset of their file, but its kernels end the
 * process on a packed weight that is not aligned. This copies each such block to an
 * aligned place at the file's end.
 */
final class WeightAlignment {

	private static final int ALIGNMENT = 64;

	/** A packed weight lists its blocks as {@code key|offset;length;checksum|...}. */
	private static final Pattern BLOCK = Pattern.compile("\\|(\\d+);(\\d+);");

	private final FileChannel weights;

	private WeightAlignment(FileChannel weights) {
		this.weights = weights;
	}

	static void apply(OnnxGraph.Builder graph, Path weightsFile) throws IOException {
		try (FileChannel weights = FileChannel.open(weightsFile, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
			new WeightAlignment(weights).align(graph);
		}
	}

	private void align(OnnxGraph.Builder graph) throws IOException {
		for (OnnxConstant.Builder constant : graph.getInitializerBuilderList()) {
			align(constant.getExternalDataBuilderList());
		}
		for (OnnxNode.Builder node : graph.getNodeBuilderList()) {
			for (OnnxAttribute.Builder attribute : node.getAttributeBuilderList()) {
				if (attribute.hasG()) {
					align(attribute.getGBuilder());
				}
			}
		}
	}

	private void align(List<OnnxConstant.Place.Builder> places) throws IOException {
		String length = places.stream()
			.filter(place -> place.getKey().equals("length"))
			.map(OnnxConstant.Place.Builder::getValue)
			.findFirst()
			.orElse("0");
		for (OnnxConstant.Place.Builder place : places) {
			if (place.getKey().equals("offset")) {
				place.setValue(aligned(place.getValue(), length));
			}
			else if (place.getKey().startsWith("prepacked")) {
				StringBuilder moved = new StringBuilder();
				Matcher block = BLOCK.matcher(place.getValue());
				while (block.find()) {
					block.appendReplacement(moved, "|" + aligned(block.group(1), block.group(2)) + ";$2;");
				}
				place.setValue(block.appendTail(moved).toString());
			}
		}
	}

	/** Returns the offset at which a block lies from now on. */
	private String aligned(String offset, String length) throws IOException {
		long start = Long.parseLong(offset);
		if (start % ALIGNMENT == 0) {
			return offset;
		}
		long target = (this.weights.size() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
		ByteBuffer block = ByteBuffer.allocate(Math.toIntExact(Long.parseLong(length)));
		IOUtils.readFully(this.weights.position(start), block);
		this.weights.position(target);
		for (block.flip(); block.hasRemaining();) {
			this.weights.write(block);
		}
		return Long.toString(target);
	}

}
