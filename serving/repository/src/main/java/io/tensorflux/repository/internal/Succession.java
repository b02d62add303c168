package io.tensorflux.repository.internal;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.explain.internal.Baselines;
import io.tensorflux.internal.support.SignatureChanges;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.SavedSignature;

/**
 * What speaks against one version taking the place of the live one.
 *
 * @param change how it would break callers, which a property or a name may allow
 * @param damage how it looks broken beside the live one, which only an operator may
 * overrule
 */
record Succession(AdmittedVersion live, LoadedVersion next, Optional<TfException> change,
		Optional<TfException> damage) {

	/** Keras exports its one function under this name too. */
	static final String KERAS_ALIAS = "serve";

	/** Compares the two, which may call both. The caller holds the live version. */
	static Succession of(ServedModel model, AdmittedVersion live, LoadedVersion next) {
		List<String> changes = new ArrayList<>();
		List<String> damages = new ArrayList<>();
		Set<String> callable = next.callable().stream().map(SavedSignature::name).collect(Collectors.toSet());
		for (SavedSignature before : live.model().callable()) {
			if (callable.contains(before.name())) {
				compare(before, next.function(before.name()), changes, damages);
			}
			else if (!isUnusedAlias(model, live.model(), before)) {
				changes.add("%s Version %s has %s: %s, and this one has %s.".formatted(gone(before.name()),
						live.number(), before.name(), before.signature(),
						next.callable().stream().map(other -> other.name() + ": " + other.signature()).toList()));
			}
		}
		Optional<TfException> change = refusal("It would break the callers of version " + live.number() + ".", changes,
				("Export it so that it takes and gives what version %s does. To accept the change, set "
						+ "tensorflux.models.%s.compatibility=none, name the version in tensorflux.models.%2$s.versions, "
						+ "or promote it through the actuator.")
					.formatted(live.number(), model.name()));
		String fix = "Check its weights and its preprocessing, and export it again.";
		try {
			next.checkAssetsAgainst(live.model());
		}
		catch (ModelLoadException cut) {
			damages.add(cut.problem());
			fix = cut.fix();
		}
		return new Succession(live, next, change, refusal("It looks broken beside version " + live.number() + ".",
				damages, fix + " If it is right as it is, promote it through the actuator."));
	}

	/** Tells whether the change includes the loss of the alias. */
	boolean dropsAlias() {
		return this.change.filter(reason -> reason.problem().contains(gone(KERAS_ALIAS))).isPresent();
	}

	/** Returns a text that is equal wherever the same objections are raised. */
	String digest() {
		String objections = Stream.concat(this.change.stream(), this.damage.stream())
			.map(TfException::problem)
			.collect(Collectors.joining("\n"));
		return UUID.nameUUIDFromBytes(objections.getBytes(StandardCharsets.UTF_8)).toString();
	}

	private static void compare(SavedSignature before, SavedSignature after, List<String> changes,
			List<String> damages) {
		String where = "In '" + before.name() + "', ";
		List<String> found = SignatureChanges.between(SignatureChanges.declared(before),
				SignatureChanges.declared(after));
		if (found.isEmpty()) {
			SideBySide calls = new SideBySide(before, after);
			calls.notFinite.forEach(clause -> damages.add(where + clause + "."));
			found = Stream.concat(calls.changes.stream(), Baselines.loss(before, after).stream()).toList();
		}
		if (!found.isEmpty()) {
			changes.add(where + String.join("; ", found) + ". Version %s has %s, and this one has %s."
				.formatted(before.id().version(), before.signature(), after.signature()));
		}
	}

	private static String gone(String signature) {
		return "The signature '" + signature + "' is gone.";
	}

	/** Otherwise only Keras could export the successor of a Keras model. */
	private static boolean isUnusedAlias(ServedModel model, LoadedVersion live, SavedSignature function) {
		return function.name().equals(KERAS_ALIAS) && !model.wasAskedFor(KERAS_ALIAS)
				&& !model.notes.wasCalled(KERAS_ALIAS)
				&& model.invoker().served(function).statistics().lastCallMillis() == 0
				&& live.callable()
					.stream()
					.anyMatch(other -> other.name().equals(ModelVersion.DEFAULT_SIGNATURE)
							&& SignatureChanges.declared(other).equals(SignatureChanges.declared(function)));
	}

	private static Optional<TfException> refusal(String summary, List<String> findings, String fix) {
		return findings.isEmpty() ? Optional.empty()
				: Optional.of(new ModelLoadException(StatusCode.FAILED_PRECONDITION,
						summary + " " + String.join(" ", findings), fix, null));
	}

}
