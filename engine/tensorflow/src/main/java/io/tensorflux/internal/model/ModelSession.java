package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.Collection;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.OpPlace;

/** What the functions of one loaded model share. */
final class ModelSession {

	final NativeSession session;

	final ModelParts parts;

	final ImportableSignature.OpsImporter importer;

	final ModelVocabularies vocabularies = new ModelVocabularies(this);

	/** The passes see each signature without these writes, which no answer shows. */
	final Set<OpPlace> unreadWrites;

	private final Supplier<Collection<SignatureFunction>> signatures;

	private @Nullable Set<String> writtenState;

	ModelSession(NativeSession session, Path folder, Set<OpPlace> unreadWrites,
			Supplier<Collection<SignatureFunction>> signatures, ImportableSignature.OpsImporter importer) {
		this.importer = importer;
		this.session = session;
		this.parts = new ModelParts(session, folder);
		this.unreadWrites = unreadWrites;
		this.signatures = signatures;
	}

	/** Returns the keys of the state that any of its signatures may change. */
	synchronized Set<String> writtenState() {
		if (this.writtenState == null) {
			this.writtenState = this.signatures.get()
				.stream()
				.filter(function -> function.stateWriter().isPresent())
				.flatMap(function -> ImportableProgram.of(function.program()).state().stream())
				.filter(ImportableProgram.State::written)
				.map(ImportableProgram.State::key)
				.collect(Collectors.toSet());
		}
		return this.writtenState;
	}

}
