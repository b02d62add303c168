package io.tensorflux.codecs.spi;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.databind.JacksonSerializable;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.jsontype.TypeSerializer;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.internal.JsonBytes;
import io.tensorflux.spi.InputSpecs;

/**
 * A caller's JSON, with the limits on reading it. Whatever is wrong with it is an
 * {@link InvalidInputException} whose fix is the given {@code usage}. A method that takes
 * a parser reads the value at that parser, which must come from this body.
 */
public interface JsonBody {

	/** What is charged for a string beside its bytes, over all of its copies. */
	int STRING_OVERHEAD = 64;

	/** Wraps bytes, with the default limits. */
	static JsonBody of(byte[] bytes) {
		return of(bytes, bytes.length, JsonLimits.DEFAULTS, size -> {
		});
	}

	/**
	 * Wraps the first bytes of an array, without copying them.
	 * @param allocating is told of the bytes that reading is about to allocate, and may
	 * throw. A negative number gives bytes back.
	 */
	static JsonBody of(byte[] bytes, int length, JsonLimits limits, LongConsumer allocating) {
		return new JsonBytes(bytes, length, limits, allocating, Missing.REFUSED);
	}

	JsonLimits limits();

	LongConsumer allocating();

	/** Returns the same bytes, with that meaning for a null among a tensor's values. */
	JsonBody withMissing(Missing meaning);

	/** Gives the reader a parser at the first token, if there is one. */
	<T extends @Nullable Object> T read(String usage, Function<JsonParser, T> reader);

	/** As {@link #read}, for a body that must be one object. */
	<T extends @Nullable Object> T readObject(String usage, Function<JsonParser, T> reader);

	/** Reads TF Serving's predict request, for the signature that it names. */
	PredictJson.Request readPredict(Function<String, InputSpecs> signatures);

	/** Reads a classify or regress request as a batch of {@code tf.Example}s. */
	PredictJson.Request readExamples();

	/** Reads what {@link PredictJson#write} wrote. */
	Tensors readReply(List<TensorSpec> outputs);

	/**
	 * Reads one row in UTF-8 as a batch of one. An input without rows gets no axis.
	 */
	Tensors readRow(InputSpecs inputs);

	/** Returns the whole body, which must be UTF-8. */
	String toText() throws CharacterCodingException;

	/** Reads nested arrays of plain values. Their nesting gives the shape. */
	Tensor tensor(JsonParser json, TensorSpec input);

	/** Reads a name or another short string. An error starts with {@code what}. */
	String text(JsonParser json, String what);

	/** Returns the value as a body of its own, to be read when more is known. */
	JsonBody part(JsonParser json);

	/**
	 * Passes on each key of an object, with the parser at its value. What the reader
	 * leaves alone is skipped.
	 */
	static void properties(JsonParser json, Consumer<String> reader) {
		for (String key = json.nextName(); key != null; key = json.nextName()) {
			json.nextToken();
			reader.accept(key);
			json.skipChildren();
		}
	}

	/** Returns what is wrong with some JSON, without Jackson's locations and settings. */
	static String reason(JacksonException malformed) {
		return String.valueOf(malformed.getOriginalMessage())
			.replaceAll("\\s*\\((start marker at|for \\w+ starting at).*|, from `.*`", "");
	}

	static void write(OutputStream out, Consumer<JsonGenerator> value) {
		try (JsonGenerator json = JsonLimits.DEFAULTS.factory().createGenerator(ObjectWriteContext.empty(), out)) {
			value.accept(json);
		}
	}

	static byte[] toBytes(Consumer<JsonGenerator> value) {
		ByteArrayOutputStream out = new ByteArrayOutputStream();
		write(out, value);
		return out.toByteArray();
	}

	/** A value that writes itself, also within a tree that a Jackson mapper writes. */
	@FunctionalInterface
	interface Part extends JacksonSerializable {

		void write(JsonGenerator json);

		@Override
		default void serialize(JsonGenerator json, SerializationContext context) {
			write(json);
		}

		@Override
		default void serializeWithType(JsonGenerator json, SerializationContext context, TypeSerializer types) {
			write(json);
		}

	}

}
