package io.tensorflux.web.internal;

import java.io.IOException;
import java.io.InputStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.codecs.spi.JsonBody;

/**
 * Cuts a stream into lines, skipping blank ones. It blocks, and waits while memory is
 * short.
 */
final class LineReader {

	private final byte[] buffer = new byte[16 << 10];

	private final InputStream in;

	private final WebOptions options;

	private final MemoryBudget.Account account;

	private int position;

	private int end;

	private long number;

	LineReader(InputStream in, WebOptions options, MemoryBudget.Account account) {
		this.in = in;
		this.options = options;
		this.account = account;
	}

	/** Returns null at the end. */
	@Nullable Line next() throws IOException, InterruptedException {
		while (fill()) {
			this.account.awaitRoom();
			Line line = new Line(++this.number);
			for (boolean ended = false; !ended && fill();) {
				int from = this.position;
				int to = from;
				while (to < this.end && this.buffer[to] != '\n') {
					to++;
				}
				line.append(from, to - from);
				ended = to < this.end;
				this.position = ended ? to + 1 : to;
			}
			if (!line.isBlank()) {
				return line;
			}
			line.release();
		}
		return null;
	}

	private boolean fill() throws IOException {
		while (this.position == this.end) {
			this.position = 0;
			this.end = this.in.read(this.buffer);
		}
		return this.end >= 0;
	}

	/**
	 * One line, and the memory that it has been charged. It passes from thread to thread,
	 * and is never shared.
	 */
	final class Line {

		final long number;

		final AnswerMemory answerMemory = new AnswerMemory(LineReader.this.options, LineReader.this.account);

		private final Bytes bytes = new Bytes("The line", -1, LineReader.this.options, this::charge);

		private long charged;

		private @Nullable RefusedException refusal;

		Line(long number) {
			this.number = number;
		}

		/** Throws if the line was past a limit. */
		JsonBody json() {
			if (this.refusal != null) {
				throw this.refusal;
			}
			return this.bytes.json();
		}

		void release() {
			this.answerMemory.release();
			LineReader.this.account.adjust(-this.charged);
			this.charged = 0;
		}

		private void charge(long count) {
			LineReader.this.account.chargeWithin(count, LineReader.this.options.timeout());
			this.charged += count;
		}

		private void append(int from, int count) {
			try {
				if (this.refusal == null) {
					this.bytes.extend(count).put(LineReader.this.buffer, from, count);
				}
			}
			catch (RefusedException refused) {
				this.refusal = refused;
				this.bytes.discard();
			}
		}

		private boolean isBlank() {
			int index = JsonBody.markLength(this.bytes.array, this.bytes.length);
			while (index < this.bytes.length && Character.isWhitespace(this.bytes.array[index])) {
				index++;
			}
			return index == this.bytes.length && this.refusal == null;
		}

	}

}
