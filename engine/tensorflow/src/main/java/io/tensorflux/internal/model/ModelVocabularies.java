package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.ClosedException;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.LookupPass;
import io.tensorflux.internal.graph.TableVocabulary;
import io.tensorflux.spi.Vocabulary;

/**
 * Reads the vocabularies of one loaded model's inputs. The keys come from the session's
 * own tables, so it does not matter whether constants, a file or a checkpoint filled
 * them.
 */
final class ModelVocabularies {

	/** The keys are held on the heap, so a model gets this many, smaller tables first. */
	private static final long MAX_KEYS = 1_000_000;

	private static final System.Logger LOG = System.getLogger(ModelVocabularies.class.getName());

	private final ModelSession model;

	/** The tables that have been looked at, which signatures share. Some gave no keys. */
	private final Map<String, Optional<TableVocabulary.Keys>> tables = new HashMap<>();

	private long room = MAX_KEYS;

	ModelVocabularies(ModelSession model) {
		this.model = model;
	}

	/** A model whose tables cannot be read still answers, and has no vocabularies. */
	synchronized Map<String, Vocabulary> of(SignatureFunction function) {
		try {
			return this.model.session.runtime().use(() -> this.model.session.hold().use(held -> read(function)));
		}
		catch (TfException unreadable) {
			LOG.log((unreadable instanceof ClosedException) ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING,
					"The vocabularies of the " + function + " cannot be read, so unknown values will go unnoticed",
					unreadable);
			return Map.of();
		}
	}

	private Map<String, Vocabulary> read(SignatureFunction function) {
		ImportableProgram importable = ImportableProgram.of(function.program());
		LookupPass pass = new LookupPass(importable.program());
		int firstState = function.bindings.feeds().size();
		Map<Integer, ImportableProgram.State> wanted = pass.tables()
			.stream()
			.filter(position -> position >= firstState)
			.collect(Collectors.toMap(position -> position, position -> importable.state().get(position - firstState)));
		readKeys(wanted.values()
			.stream()
			.filter(table -> this.tables.putIfAbsent(table.key(), Optional.empty()) == null
					&& table.kind() == ImportableProgram.Kind.TABLE && LookupPass.canList(table.node())
					&& !this.model.writtenState().contains(table.key()))
			.toList());
		Map<Integer, TableVocabulary.Keys> keys = new HashMap<>();
		wanted.forEach((position, table) -> Objects.requireNonNull(this.tables.get(table.key()))
			.ifPresent(found -> keys.put(position, found)));
		return pass.vocabularies(function.bindings.valueFeeds(), keys);
	}

	private void readKeys(List<ImportableProgram.State> candidates) {
		List<Tensor> sizes = firstResults("LookupTableSize", candidates, table -> Map.of());
		List<ImportableProgram.State> chosen = new ArrayList<>();
		for (int table : IntStream.range(0, sizes.size())
			.boxed()
			.sorted(Comparator.comparingLong(i -> sizes.get(i).toLong()))
			.toList()) {
			long size = sizes.get(table).toLong();
			// A table that was never filled has the size 0, and fails if it is listed.
			if (size > 0 && size <= this.room) {
				this.room -= size;
				chosen.add(candidates.get(table));
			}
		}
		Iterator<Tensor> keys = firstResults("LookupTableExport", chosen, table -> Map.of("Tkeys",
				table.getAttrOrThrow("key_dtype"), "Tvalues", table.getAttrOrThrow("value_dtype")))
			.iterator();
		chosen.forEach(table -> this.tables.put(table.key(), Optional.of(TableVocabulary.Keys.of(keys.next()))));
	}

	/**
	 * Applies an op to each table. It takes one run, since each has TensorFlow prepare
	 * the graph again.
	 */
	private List<Tensor> firstResults(String op, List<ImportableProgram.State> state,
			Function<NodeDef, Map<String, AttrValue>> attributes) {
		if (state.isEmpty()) {
			return List.of();
		}
		List<NodeDef> readers = state.stream()
			.map(ImportableProgram.State::node)
			.map(table -> GraphBody.node(table.getName() + "/tensorflux_read",
					table.getOp().endsWith("V2") ? op + "V2" : op, attributes.apply(table), List.of(table.getName())))
			.toList();
		List<Handle> results = this.model.parts.fetch(state, readers, readers.stream().map(NodeDef::getName).toList());
		try {
			return results.stream().map(Handle::read).toList();
		}
		finally {
			results.forEach(Handle::close);
		}
	}

}
