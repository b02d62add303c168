package io.tensorflux.kafka.internal;

/** A topic takes no records now, for a reason that may pass. */
final class TopicException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	final String topic;

	TopicException(String topic, String problem) {
		super(problem);
		this.topic = topic;
	}

}
