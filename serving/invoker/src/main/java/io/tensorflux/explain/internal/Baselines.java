package io.tensorflux.explain.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.explain.spi.BaselineSource;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.SavedSignature;

/** Reads baselines, and finds the one of a version. */
public final class Baselines {

	private static final String FILE = "assets.extra/explanation-baseline.json";

	private Baselines() {
	}

	public static Tensors read(JsonBody row, InputSpecs inputs) {
		try {
			return row.readRow(inputs).map(input -> Rows.hasRows(input, 1) ? Rows.asRow(input) : input);
		}
		catch (InvalidInputException unfit) {
			throw new InvalidInputException("In the baseline: " + unfit.problem(), unfit.fix());
		}
	}

	public static Tensors read(Path file, InputSpecs inputs) {
		try {
			return read(JsonBody.of(Files.readAllBytes(file)), inputs);
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(file, failure);
		}
	}

	/** Once a version's baseline has been found, it stays for as long as the version. */
	static Tensors of(ServedFunction served) {
		Optional<SavedSignature> saved = (served.function() instanceof SavedSignature signature)
				? Optional.of(signature) : Optional.empty();
		return served.attachment(Baselines.class, Tensors.class, () -> saved
			.flatMap(function -> shipped(function).or(() -> typical(function)))
			.orElseThrow(() -> new TfException(StatusCode.FAILED_PRECONDITION,
					"The " + served.id() + " has no baseline to explain its answers against.",
					"Give a typical row as \"baseline\" in the request, as a @TfBaseline parameter, or with score --baseline."
							+ (saved.isEmpty() ? "" : " Or save such a row as " + FILE
									+ " in the version's folder, or make a drift baseline: java -jar tensorflux-server.jar baseline MODEL rows.jsonl."))));
	}

	/** Says so if a version ships a baseline, and its successor has none that works. */
	public static Optional<String> loss(SavedSignature before, SavedSignature after) {
		return (finds(() -> shipped(before)) && !finds(() -> shipped(after).or(() -> typical(after))))
				? Optional.of("explanations lose their baseline, since " + FILE + " is gone or does not fit")
				: Optional.empty();
	}

	private static boolean finds(Supplier<Optional<Tensors>> search) {
		try {
			return search.get().isPresent();
		}
		catch (TfException broken) {
			return false;
		}
	}

	private static Optional<Tensors> shipped(SavedSignature function) {
		try {
			return Optional.of(function.folder().resolve(FILE))
				.filter(Files::exists)
				.map(file -> read(file, function.inputSpecs()));
		}
		catch (InvalidInputException mayQuoteTheFile) {
			throw new TfException(StatusCode.FAILED_PRECONDITION,
					"The file " + FILE + " is not one row for the " + function.id() + ".",
					"Write it as a row of instances, for the inputs " + function.inputSpecs().specs() + ".");
		}
	}

	private static Optional<Tensors> typical(SavedSignature function) {
		return ServiceLoader.load(BaselineSource.class, BaselineSource.class.getClassLoader())
			.stream()
			.flatMap(source -> source.get().typicalRow(function).stream())
			.findFirst();
	}

}
