package io.tensorflux.internal.onnxfile;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Set;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;

/**
 * ONNX Runtime's Java API passes texts in Java's modified UTF-8, which spells NUL and the
 * characters beyond U+FFFF, such as emoji, in its own way. So the texts in a model are
 * respelt likewise. They then match those of a call, and come out right.
 */
final class OnnxTexts {

	/** These read single characters, and would misread that spelling. */
	private static final Set<String> READS_CHARACTERS = Set.of("RegexFullMatch", "StringNormalizer", "Tokenizer",
			"MurmurHash3");

	private OnnxTexts() {
	}

	static OnnxGraph respell(OnnxGraph graph) {
		OnnxGraph tensors = OnnxMessages.replace(graph, OnnxConstant.class,
				constant -> constant.toBuilder()
					.clearStringData()
					.addAllStringData(respell(constant.getStringDataList()))
					.build());
		return OnnxMessages.replace(tensors, OnnxAttribute.class, attribute -> {
			OnnxAttribute.Builder result = attribute.toBuilder()
				.clearStrings()
				.addAllStrings(respell(attribute.getStringsList()));
			return (attribute.hasS() ? result.setS(respell(attribute.getS())) : result).build();
		});
	}

	/** Throws unless a graph with those ops would read the strings of an input right. */
	static void check(String input, Tensor strings, Set<String> opTypes) {
		for (byte[] bytes : strings.toByteStrings()) {
			ByteString text = UnsafeByteOperations.unsafeWrap(bytes);
			if (!text.isValidUtf8()) {
				throw new InvalidInputException(
						"The input '" + input + "' holds a string that is not UTF-8, and ONNX takes only text.",
						"Send text, or export the model to take bytes as a tensor of uint8.");
			}
			if (!Collections.disjoint(opTypes, READS_CHARACTERS) && isSpeltOtherwise(text)) {
				throw new InvalidInputException(
						"The input '%s' holds NUL or a character beyond U+FFFF, such as an emoji, which ONNX Runtime for Java cannot pass to the op %s."
							.formatted(input,
									opTypes.stream().filter(READS_CHARACTERS::contains).findFirst().orElseThrow()),
						"Remove such characters.");
			}
		}
	}

	private static List<ByteString> respell(List<ByteString> texts) {
		return texts.stream().map(OnnxTexts::respell).toList();
	}

	private static ByteString respell(ByteString text) {
		if (!text.isValidUtf8() || !isSpeltOtherwise(text)) {
			return text;
		}
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		text.toStringUtf8()
			.chars()
			.forEach(unit -> bytes.writeBytes((unit == 0) ? new byte[] { (byte) 0xC0, (byte) 0x80 }
					: Character.isSurrogate((char) unit)
							? new byte[] { (byte) 0xED, (byte) (0x80 | ((unit >> 6) & 0x3F)),
									(byte) (0x80 | (unit & 0x3F)) }
							: Character.toString(unit).getBytes(StandardCharsets.UTF_8)));
		return ByteString.copyFrom(bytes.toByteArray());
	}

	private static boolean isSpeltOtherwise(ByteString text) {
		return text.toStringUtf8().chars().anyMatch(unit -> unit == 0 || Character.isSurrogate((char) unit));
	}

}
