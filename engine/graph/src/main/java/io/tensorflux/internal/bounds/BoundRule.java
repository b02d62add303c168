package io.tensorflux.internal.bounds;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * Tells how much memory an op is about to take, and refuses inputs that TensorFlow does
 * not survive. The same rule runs in a call, and at load on what is known by then.
 *
 * @param bytes may assume well-formed inputs, since it fails the call if it reads past
 * the end of one
 */
record BoundRule(Kind kind, ToDoubleFunction<BoundedCall> bytes) {

	private static final Table TABLE = new Table();

	static @Nullable BoundRule find(String type) {
		return TABLE.rules.get(type);
	}

	/** Says what can prove a check needless. */
	enum Kind {

		/**
		 * The result grows with the values, and the kernel refuses those that are too
		 * small. So it is enough to know how large they can be.
		 */
		GROWS,

		/** Only the values themselves tell. */
		READS,

		/**
		 * The op is common, and safe with what a model computes from shapes. Only a value
		 * that the caller gives is checked.
		 */
		TRUSTS,

		/**
		 * The size is only the most that the op may hold, and authors write a huge one to
		 * mean all that there is. Only a size that the caller gives is checked.
		 */
		BUFFERS,

		/** The result is sized by the shapes of two inputs. */
		COMBINES,

		/**
		 * The result is a few times an input, which matters only if a loop repeats it, or
		 * if that input is one string that is joined to many.
		 */
		DOUBLES

	}

	static final class Table {

		private final Map<String, BoundRule> rules = new HashMap<>();

		private Table() {
			DenseBounds.addTo(this);
			ShapeProductBounds.addTo(this);
			SparseBounds.addTo(this);
			ListBounds.addTo(this);
			DecoderBounds.addTo(this);
			SignalBounds.addTo(this);
			DatasetBounds.addTo(this);
			IndexBounds.addTo(this);
		}

		/** The types have white space between them. */
		void add(Kind kind, String types, ToDoubleFunction<BoundedCall> bytes) {
			Stream.of(types.split("\\s+")).forEach(type -> this.rules.put(type, new BoundRule(kind, bytes)));
		}

		/**
		 * Adds a rule for ops whose results are small, but whose kernels trust a value.
		 */
		void require(Kind kind, String types, Consumer<BoundedCall> conditions) {
			add(kind, types, op -> {
				conditions.accept(op);
				return 0;
			});
		}

	}

}
