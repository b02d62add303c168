package io.tensorflux.internal.graph;

/** One output of an op. */
public record Port(String op, int index) {

	/** Reads {@code op} or {@code op:index}. */
	public static Port parse(String name) {
		int colon = name.lastIndexOf(':');
		return (colon < 0) ? new Port(name, 0)
				: new Port(name.substring(0, colon), Integer.parseInt(name.substring(colon + 1)));
	}

	@Override
	public String toString() {
		return this.op + ":" + this.index;
	}
}
