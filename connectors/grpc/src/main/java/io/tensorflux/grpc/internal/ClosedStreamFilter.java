package io.tensorflux.grpc.internal;

import java.util.List;
import java.util.logging.Filter;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;

import io.tensorflux.protocol.internal.ClientErrors;

/**
 * Lowers one of gRPC's warnings to the debug level. gRPC gives it, with a stack trace,
 * whenever a client disconnects before it has read all its replies.
 */
final class ClosedStreamFilter implements Filter {

	/** The JDK would forget a logger that nobody holds, and its filter with it. */
	private static final List<Logger> LOGGERS = Stream.of("", "io.grpc.netty.shaded.")
		.map(prefix -> Logger.getLogger(prefix + "io.grpc.netty.NettyServerHandler"))
		.toList();

	private ClosedStreamFilter() {
	}

	/** A filter of the application's own stays. */
	static void install() {
		LOGGERS.stream()
			.filter(logger -> logger.getFilter() == null)
			.forEach(logger -> logger.setFilter(new ClosedStreamFilter()));
	}

	@Override
	public boolean isLoggable(LogRecord entry) {
		Throwable failure = entry.getThrown();
		if (failure == null || !"Stream closed before write could take place".equals(failure.getMessage())) {
			return true;
		}
		ClientErrors.disconnected(failure);
		return false;
	}

}
