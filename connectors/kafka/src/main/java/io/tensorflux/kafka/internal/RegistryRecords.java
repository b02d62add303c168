package io.tensorflux.kafka.internal;

import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.net.http.HttpTimeoutException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import javax.net.ssl.SSLException;

import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.support.KafkaUtils;
import org.springframework.kafka.support.serializer.SerializationUtils;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Recognises the records that were written through a schema registry, and has the
 * application's own deserialiser read them. It is made at the first such record, so it
 * need not suit a pipeline that meets none.
 */
final class RegistryRecords {

	private static final Set<String> SCHEMA_HEADERS = Set.of("__value_schema_id", "apicurio.value.globalId",
			"apicurio.value.contentId", "apicurio.value.contentHash", "apicurio.value.artifactId");

	/** These tell of a registry that is away or refuses us, and not of a bad record. */
	private static final List<Class<?>> OUTAGES = List.of(SocketException.class, InterruptedIOException.class,
			UnknownHostException.class, SSLException.class, HttpTimeoutException.class, RetriableException.class,
			AuthenticationException.class, AuthorizationException.class);

	private static final String FRAMED = "The record has the framing of a Schema Registry";

	private static final String NO_DESERIALIZER = FRAMED
			+ ", so it is neither JSON nor a tf.Example. Set spring.kafka.consumer.value-deserializer to the registry's deserialiser.";

	private static final int WITH_ID = 5;

	private static final int WITH_GUID = 17;

	private static final byte GLUE = 3;

	private final Supplier<Deserializer<?>> deserializers;

	private volatile @Nullable Deserializer<?> deserializer;

	RegistryRecords(Supplier<Deserializer<?>> deserializers) {
		this.deserializers = deserializers;
	}

	/**
	 * Returns a value for {@link RecordValues}: bytes, a JSON tree, or
	 * {@link Unreadable}. It throws if the fault is not the record's.
	 */
	Object value(ConsumerRecord<byte[], byte[]> record) {
		return isFramed(record) ? deserialize(record) : record.value();
	}

	void close() {
		Optional.ofNullable(this.deserializer).ifPresent(Deserializer::close);
		this.deserializer = null;
	}

	/**
	 * Confluent and Apicurio start with a zero and an id, and Confluent and AWS Glue with
	 * a 1 or a 3 and a GUID. No JSON or example starts so. If the id is in a header, the
	 * value may still be plain JSON.
	 */
	private static boolean isFramed(ConsumerRecord<byte[], byte[]> record) {
		byte[] value = record.value();
		if ((value.length >= WITH_ID && value[0] == 0)
				|| (value.length >= WITH_GUID && (value[0] == 1 || value[0] == GLUE))) {
			return true;
		}
		for (Header header : record.headers()) {
			if (SCHEMA_HEADERS.contains(header.key())) {
				return !isJsonRow(value);
			}
		}
		return false;
	}

	/** A bare number does not count, since a short Avro record can look like one. */
	private static boolean isJsonRow(byte[] value) {
		return value.length > 0 && (value[0] == '{' || value[0] == '[') && RecordValues.isWellFormed(value);
	}

	/** A deserialiser need not be safe for several threads. */
	private synchronized Object deserialize(ConsumerRecord<byte[], byte[]> record) {
		Deserializer<?> reader = Objects.requireNonNullElseGet(this.deserializer, this.deserializers);
		this.deserializer = reader;
		// Some deserialisers change the headers, which a dead letter must keep.
		Headers headers = new RecordHeaders(record.headers().toArray())
			.remove(KafkaUtils.VALUE_DESERIALIZER_EXCEPTION_HEADER);
		try {
			Object made = reader.deserialize(record.topic(), headers, record.value());
			// Spring's ErrorHandlingDeserializer leaves its failure in a header.
			Header caught = headers.lastHeader(KafkaUtils.VALUE_DESERIALIZER_EXCEPTION_HEADER);
			if (caught != null) {
				throw Objects.requireNonNull(SerializationUtils
					.byteArrayToDeserializationException(new LogAccessor(Pipeline.class), caught));
			}
			return row(Objects.requireNonNull(made, "It gave null."), record.value());
		}
		catch (RuntimeException failure) {
			Throwable root = ExceptionUtils.getRootCause(failure);
			String kind = root.getClass().getSimpleName();
			if (ExceptionUtils.stream(failure)
				.anyMatch(cause -> OUTAGES.stream().anyMatch(type -> type.isInstance(cause)))) {
				throw new TfException(StatusCode.UNAVAILABLE, "The deserialiser cannot use its registry: " + kind + ".",
						"Check the registry's address and credentials.");
			}
			String logged = FRAMED + ", and the deserialiser " + reader.getClass().getSimpleName()
					+ " gives no row for it: " + kind + ".";
			return new Unreadable(logged + " " + Objects.toString(root.getMessage(), ""), logged);
		}
	}

	/** Spring Boot's default deserialiser, for strings, only gives the value back. */
	private static Object row(Object made, byte[] value) {
		if (made instanceof byte[] bytes) {
			return Arrays.equals(bytes, value) ? new Unreadable(NO_DESERIALIZER, NO_DESERIALIZER) : bytes;
		}
		if (made instanceof String text) {
			if (text.equals(new String(value, StandardCharsets.UTF_8))) {
				return new Unreadable(NO_DESERIALIZER, NO_DESERIALIZER);
			}
			if (isJsonRow(text.getBytes(StandardCharsets.UTF_8))) {
				return ObjectRows.parse(text);
			}
		}
		return ObjectRows.tree(made);
	}

	/**
	 * A value that no model could take.
	 *
	 * @param logged the reason without anything that may quote the record
	 */
	record Unreadable(String reason, String logged) {
	}

}
