package io.tensorflux.web.internal;

import io.tensorflux.serving.spi.batch.OutputCheck;
import io.tensorflux.spi.OutputSize;

/** Limits one answer, and charges for its tensors before they are copied to the heap. */
public final class AnswerMemory implements OutputCheck {

	private final WebOptions options;

	private final MemoryBudget.Account account;

	private long charged;

	private boolean released;

	public AnswerMemory(WebOptions options, MemoryBudget.Account account) {
		this.options = options;
		this.account = account;
	}

	@Override
	public synchronized void check(OutputSize size) {
		requireWithinLimit(size.bytes(), this.options);
		try {
			if (!this.released) {
				this.account.charge(size.heapBytes() - this.charged);
				this.charged = size.heapBytes();
			}
		}
		catch (RefusedException refusal) {
			throw refusal.mayPass() ? refusal
					: new RefusedException(413, "The answer needs " + size.heapBytes()
							+ " bytes of memory, and with its request that is more than the limit of "
							+ this.account.limit() + " bytes. So tensorflux.web.max-response-size cannot be reached.",
							"Ask for less at once, or raise the heap or tensorflux.web.max-bytes-in-flight.");
		}
	}

	/** Gives the memory back before the request ends, as each line of a stream does. */
	synchronized void release() {
		this.account.adjust(-this.charged);
		this.charged = 0;
		this.released = true;
	}

	static void requireWithinLimit(long bytes, WebOptions options) {
		if (bytes > options.maxResponseSize()) {
			throw new RefusedException(413,
					"The answer is larger than the limit of " + options.maxResponseSize() + " bytes.",
					"Ask for less at once, or raise tensorflux.web.max-response-size.");
		}
	}

}
