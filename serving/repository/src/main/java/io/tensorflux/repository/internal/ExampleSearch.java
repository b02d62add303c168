package io.tensorflux.repository.internal;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.serving.internal.ExampleFeatures;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.SavedSignature;

/**
 * Looks for made-up inputs to show to clients, for a signature that rejects the plainest
 * ones. Any sample may be a real request, so at most its shapes are used.
 */
final class ExampleSearch {

	private static final Duration TIMEOUT = Duration.ofSeconds(10);

	private ExampleSearch() {
	}

	/** Returns inputs that the signature answered. It must change no state. */
	static Optional<Tensors> find(SavedSignature function, Optional<Tensors> sample) {
		List<byte[]> texts = texts(function);
		for (Tensors shapes : Stream.concat(Stream.of(MadeUpInputs.of(function)), sample.stream()).toList()) {
			for (byte[] text : texts) {
				try {
					Tensors inputs = withVocabularies(function, MadeUpInputs.shapedLike(shapes, text));
					function.run(List.of(inputs), false, CallControl.within(TIMEOUT));
					return Optional.of(inputs);
				}
				catch (TfException rejected) {
					if (!FailureKind.of(rejected).isInputsFault()) {
						return Optional.empty();
					}
				}
			}
		}
		return Optional.empty();
	}

	/** A parser of {@code tf.Example}s gets each feature that it declares. */
	private static List<byte[]> texts(SavedSignature function) {
		Set<String> otherOps = new HashSet<>(function.opTypes());
		boolean parses = otherOps.removeIf(op -> op.startsWith("ParseExample"));
		List<byte[]> texts = MadeUpInputs.strings(otherOps);
		if (!parses) {
			return texts;
		}
		Tensors zeros = MadeUpInputs.of(ExampleFeatures.declared(function).specs(), Set.of());
		return texts.stream().map(text -> Examples.encode(MadeUpInputs.shapedLike(zeros, text))).toList();
	}

	/** A lookup may reject every value that its table lacks. */
	private static Tensors withVocabularies(SavedSignature function, Tensors inputs) {
		return Tensors.of(inputs.names(), inputs.names().stream().map(name -> {
			Tensor input = inputs.get(name);
			return Stream.ofNullable(function.vocabularies().get(name))
				.flatMap(vocabulary -> vocabulary.entries().filter(entry -> !entry.isEmpty()).limit(1))
				.findFirst()
				.map(entry -> MadeUpInputs.filled(input, entry.getBytes(StandardCharsets.UTF_8),
						(input.type() == DType.STRING) ? 0 : Long.parseLong(entry)))
				.orElse(input);
		}).toList());
	}

}
