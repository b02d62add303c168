package io.tensorflux.internal.graph;

/** Names one op of a program, by its function and its name there. */
public record OpPlace(String function, String op) {

	/** Stands for the main function, which has no name. */
	public static final String MAIN = "";

	@Override
	public String toString() {
		return this.function + ":" + this.op;
	}

}
