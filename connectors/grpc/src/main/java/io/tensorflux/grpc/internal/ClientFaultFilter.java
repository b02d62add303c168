package io.tensorflux.grpc.internal;

import java.util.List;
import java.util.logging.Filter;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;

import io.grpc.StatusRuntimeException;

import io.tensorflux.protocol.internal.ClientErrors;

/**
 * Lowers two of gRPC's warnings to the debug level. gRPC gives them, with a stack trace,
 * whenever a client disconnects before it has read all its replies, or sends a message
 * that is too large or badly framed.
 */
final class ClientFaultFilter implements Filter {

	/** The JDK would forget a logger that nobody holds, and its filter with it. */
	private static final List<Logger> LOGGERS = Stream.of("", "io.grpc.netty.shaded.")
		.flatMap(prefix -> Stream.of("Handler", "Stream").map((prefix + "io.grpc.netty.NettyServer")::concat))
		.map(Logger::getLogger)
		.toList();

	private ClientFaultFilter() {
	}

	/** A filter of the application's own stays. */
	static void install() {
		LOGGERS.stream()
			.filter(logger -> logger.getFilter() == null)
			.forEach(logger -> logger.setFilter(new ClientFaultFilter()));
	}

	@Override
	public boolean isLoggable(LogRecord entry) {
		Throwable failure = entry.getThrown();
		if (failure == null || !(failure instanceof StatusRuntimeException
				|| "Stream closed before write could take place".equals(failure.getMessage()))) {
			return true;
		}
		ClientErrors.disconnected(failure);
		return false;
	}

}
