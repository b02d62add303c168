package io.tensorflux.internal.model;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AssetFileDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.InliningPass;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.support.ModelFolders;

/**
 * Finds what can be told to be wrong with a model's assets. TensorFlow keeps no checksum
 * of them, and fills a table from whatever a file holds.
 */
final class ModelAssets {

	private static final String COPY_AGAIN = "Copy that file again from the export.";

	private static final byte[] LFS_POINTER = "version https://git-lfs.github.com/spec/"
		.getBytes(StandardCharsets.US_ASCII);

	/** The files that fill lookup tables, by name. */
	private final Map<String, TextTable> tables = new TreeMap<>();

	/** The names of the assets that match their checksums. */
	private final Set<String> proven = new HashSet<>();

	/** How many lines the graph states for each table's file, or -1. */
	private final Map<String, Long> statedLines = new HashMap<>();

	/** Throws if an asset is damaged or incomplete. */
	ModelAssets(MetaGraphDef definition, Path folder, Initialisation initialisation, ServingGraph graph) {
		Map<String, String> namesByTensor = new HashMap<>();
		Map<String, Path> files = new TreeMap<>();
		for (AssetFileDef asset : Initialisation.assets(definition)) {
			namesByTensor.put(GraphBody.canonical(asset.getTensorInfo().getName()), asset.getFilename());
			files.put(asset.getFilename(), folder.resolve("assets/" + asset.getFilename()));
		}
		if (files.isEmpty()) {
			return;
		}
		Map<String, String> checksums = AssetChecksums.read(definition);
		tableFiles(initialisation, graph).forEach((tensor, lines) -> Optional.ofNullable(namesByTensor.get(tensor))
			.ifPresent(name -> this.statedLines.merge(name, lines, Math::max)));
		Set<Path> beingWritten = OpenFiles.beingWritten(files.values());
		files.forEach((name, file) -> {
			if (beingWritten.contains(file) && !checksums.containsKey(name)) {
				throw new TfException(StatusCode.UNAVAILABLE, "Its file assets/" + name + " is still being written.",
						"Let the copy finish. If it has stalled, end it and copy the file again.");
			}
			try {
				check(name, file, checksums.get(name), this.statedLines.get(name));
			}
			catch (IOException failure) {
				throw ModelFolders.unreadable(file, failure);
			}
		});
	}

	/**
	 * Throws if a vocabulary is only the start of the one that an earlier version has.
	 * @param hasShrunk tells whether a weight that so many entries could index is smaller
	 * now, which shows that the vocabulary was meant to shrink
	 */
	void requireWhole(ModelAssets earlier, long earlierVersion, LongPredicate hasShrunk) {
		this.tables.forEach((name, table) -> {
			TextTable whole = earlier.tables.get(name);
			long stated = this.statedLines.getOrDefault(name, -1L);
			if (whole != null && !this.proven.contains(name) && (stated <= 0 || stated >= whole.lines())
					&& table.isCutFrom(whole) && !hasShrunk.test(whole.lines())) {
				throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
						("Its file assets/%s looks cut short: it is the first %s of the %s bytes that version %s has, "
								+ "and no weight that it indexes has shrunk.")
							.formatted(name, table.size(), whole.size(), earlierVersion),
						COPY_AGAIN, null);
			}
		});
	}

	/** The stated number of lines is null for a file that fills no table. */
	private void check(String name, Path file, @Nullable String checksum, @Nullable Long statedLines)
			throws IOException {
		try (InputStream content = Files.newInputStream(file)) {
			if (Arrays.equals(content.readNBytes(LFS_POINTER.length), LFS_POINTER)) {
				throw damaged(name, "is a Git LFS pointer, and not the file that it points to",
						"Run git lfs pull, and copy the file again.");
			}
		}
		if (checksum != null) {
			if (!checksum.equals(AssetChecksums.of(file))) {
				throw damaged(name, "does not have the checksum that it was exported with", COPY_AGAIN);
			}
			this.proven.add(name);
		}
		if (statedLines != null) {
			TextTable table = TextTable.read(file);
			if (table.hasNul() && checksum == null) {
				throw damaged(name, "holds NUL bytes, though a table reads it as UTF-8 text", COPY_AGAIN);
			}
			if (table.lines() < statedLines) {
				throw damaged(name, "has %s lines, but its graph states %s".formatted(table.lines(), statedLines),
						COPY_AGAIN);
			}
			this.tables.put(name, table);
		}
	}

	/**
	 * Returns the tensors whose paths are read as tables, each with the number of lines
	 * that the graph states, or -1. TF 2 hands such a path on through a variable.
	 */
	private static Map<String, Long> tableFiles(Initialisation initialisation, ServingGraph graph) {
		Map<String, Long> found = new HashMap<>();
		Predicate<NodeDef> readsFile = node -> node.getOp().startsWith("InitializeTableFromTextFile");
		for (Initialisation.Step step : initialisation.steps()) {
			Program program = new Program(GraphBody.of(graph.graph.getNodeList(), step.ops()).pruned(), graph.library);
			if (program.reachableNodes().noneMatch(readsFile)) {
				continue;
			}
			Map<String, NodeDef> nodes = GraphBody.byName(InliningPass.apply(program).main().nodes());
			UnaryOperator<String> source = tensor -> GraphBody.source(nodes, tensor);
			Map<String, String> assigned = new HashMap<>();
			nodes.values()
				.stream()
				.filter(node -> node.getOp().equals("AssignVariableOp"))
				.forEach(node -> assigned.put(source.apply(node.getInput(0)), source.apply(node.getInput(1))));
			nodes.values().stream().filter(readsFile).forEach(reader -> {
				String path = source.apply(reader.getInput(1));
				NodeDef maker = GraphBody.find(nodes, path);
				found.merge(
						maker.getOp().equals("ReadVariableOp")
								? assigned.getOrDefault(source.apply(maker.getInput(0)), path) : path,
						Attrs.get(reader, "vocab_size").getI(), Math::max);
			});
		}
		return found;
	}

	private static TfException damaged(String name, String predicate, String fix) {
		return new TfException(StatusCode.FAILED_PRECONDITION, "Its file assets/" + name + " " + predicate + ".", fix);
	}

}
