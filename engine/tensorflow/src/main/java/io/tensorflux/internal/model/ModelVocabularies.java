package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import io.tensorflux.ClosedException;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.LookupPass;
import io.tensorflux.internal.graph.TableVocabulary;
import io.tensorflux.internal.model.ImportableProgram.Kind;
import io.tensorflux.internal.model.ImportableProgram.State;
import io.tensorflux.spi.Vocabulary;

/**
 * Reads the vocabularies of one loaded model's inputs. The keys come from the session's
 * own tables, so it does not matter whether constants, a file or a checkpoint filled
 * them.
 */
final class ModelVocabularies {

	/** The most keys to hold on the heap for one model. Smaller tables come first. */
	private static final long MAX_KEYS = 1_000_000;

	private static final System.Logger LOG = System.getLogger(ModelVocabularies.class.getName());

	private final LoadedModel model;

	/**
	 * The keys of each table that has been tried, or nothing if they could not be listed.
	 */
	private final Map<String, Optional<TableVocabulary.Keys>> tables = new HashMap<>();

	private long room = MAX_KEYS;

	ModelVocabularies(LoadedModel model) {
		this.model = model;
	}

	/** A model whose tables cannot be read still answers, and has no vocabularies. */
	synchronized Map<String, Vocabulary> of(SignatureFunction function) {
		try {
			return this.model.use(() -> read(function));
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
		Map<Integer, State> wanted = pass.tables()
			.stream()
			.filter(position -> position >= firstState)
			.collect(Collectors.toMap(position -> position, position -> importable.state().get(position - firstState)));
		readKeys(wanted.values()
			.stream()
			.filter(table -> this.tables.putIfAbsent(table.key(), Optional.empty()) == null
					&& table.kind() == Kind.TABLE && LookupPass.canList(table.node())
					&& !this.model.writtenState().contains(table.key()))
			.toList());
		Map<Integer, TableVocabulary.Keys> keys = new HashMap<>();
		wanted.forEach((position, table) -> Objects.requireNonNull(this.tables.get(table.key()))
			.ifPresent(found -> keys.put(position, found)));
		return pass.vocabularies(function.bindings.valueFeeds(), keys);
	}

	private void readKeys(List<State> candidates) {
		List<Tensor> sizes = this.model.parts.readTables("LookupTableSize", candidates);
		List<State> chosen = new ArrayList<>();
		Comparator<Integer> bySize = Comparator.comparingLong(i -> sizes.get(i).toLong());
		for (int table : IntStream.range(0, sizes.size()).boxed().sorted(bySize).toList()) {
			long size = sizes.get(table).toLong();
			// A table that was never filled has the size 0, and fails if it is listed.
			if (size > 0 && size <= this.room) {
				this.room -= size;
				chosen.add(candidates.get(table));
			}
		}
		Iterator<Tensor> keys = this.model.parts.readTables("LookupTableExport", chosen).iterator();
		chosen.forEach(table -> this.tables.put(table.key(), Optional.of(TableVocabulary.Keys.of(keys.next()))));
	}

}
